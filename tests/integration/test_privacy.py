"""What a run makes is the user's alone, and what others could have made is not trusted."""

import os
import stat

import pytest

from harness import BUILD_DIR

SAXPY = (BUILD_DIR / "examples/opencl/saxpy", "fixed", "--size", "1024", "--repeat", "2")
STRANGER = 65534
OPEN_UMASK = ("sh", "-c", 'umask 000; exec "$@"', "sh")
# Runs a program, then lists the modes of all that is in the current folder while Warpglass waits.
THEN_LIST = ("sh", "-c", '"$@" >/dev/null && find . -mindepth 1 -printf "%m %y %P\\n"', "sh")

as_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can give files away")


def open_to_others(listing):
    return [line for line in listing.splitlines() if not line.split()[0].endswith("00")]


def flops(profile):
    return profile.kernel("saxpy")["counts"]["flops"]


@pytest.fixture
def cache(warpglass, tmp_path):
    """The test's own, two folders below any that exists."""
    del warpglass.env["WARPGLASS_CACHE_DIR"]
    warpglass.env["XDG_CACHE_HOME"] = str(tmp_path / "caches")
    return tmp_path / "caches/warpglass"


@pytest.fixture
def killed_run(warpglass, tmp_path):
    warpglass.command("run", "-o", "a.wg", "sh", "-c", "kill -KILL $PPID", check=False)
    return tmp_path / "a.wg.spool"


def test_spools_socket_cache_and_capture_are_private_under_any_umask(warpglass, cache, tmp_path):
    # So long a name sends the socket to a temporary folder.
    name = "r" * 110
    options = ["-o", name, "-t", "hotspots,memorytrace", "--capture", "--dump-isa"]
    command = [*OPEN_UMASK, warpglass.program, "run", *options, "--", *THEN_LIST, *SAXPY]
    listing = warpglass.plain(*command, env={"TMPDIR": "."}).stdout
    for kind in (".spool", ".twin", ".records", ".launch", ".program", ".entry", "/windows"):
        assert kind + "\n" in listing
    assert open_to_others(listing) == []
    assert stat.S_IMODE((tmp_path / f"{name}.wgc").stat().st_mode) == 0o600
    assert not list(tmp_path.glob("warpglass-*"))


def test_the_socket_is_private_wherever_it_lies(warpglass):
    show = ("sh", "-c", 'stat -c "%a %F" "$WARPGLASS_SOCKET" "${WARPGLASS_SOCKET%/*}"')
    for name in ("r", "r" * 110):
        run = warpglass.plain(*OPEN_UMASK, warpglass.program, "run", "-o", name, "--", *show)
        assert run.stdout == "600 socket\n700 directory\n"


def test_every_kind_of_damaged_entry_is_made_again(warpglass, cache):
    assert flops(warpglass.profile(*SAXPY)) == 2048
    sound = {entry: entry.read_bytes() for entry in cache.iterdir()}
    assert len(sound) >= 2, "the compiled code and the twin"
    for entry, whole in sound.items():
        entry.write_bytes(whole[:-9] + bytes([whole[-9] ^ 1]) + whole[-8:])
    assert flops(warpglass.profile(*SAXPY)) == 2048
    assert {entry: entry.read_bytes() for entry in cache.iterdir()} == sound


def test_a_cache_that_others_can_change_is_left_alone_and_named(warpglass, cache):
    cache.mkdir(parents=True)
    cache.chmod(0o777)
    profile = warpglass.profile(*SAXPY)
    assert flops(profile) == 2048
    assert list(cache.iterdir()) == []
    assert "can be changed by other users" in " ".join(profile.stderr.split())


@pytest.mark.parametrize(
    "flaw",
    [
        "can be changed by other users",
        pytest.param("belongs to another user", marks=as_root),
        pytest.param("is a link that another user made", marks=as_root),
    ],
)
def test_a_spool_folder_that_another_could_have_made_is_not_recovered(warpglass, killed_run, flaw):
    if "changed" in flaw:
        killed_run.chmod(0o777)
    else:
        if "link" in flaw:
            killed_run.symlink_to(killed_run.rename(killed_run.with_name("elsewhere")))
        os.lchown(killed_run, STRANGER, STRANGER)
    for command in ("report a.wg", "run -o a.wg true"):
        refusal = warpglass.command(*command.split(), check=False)
        assert refusal.returncode == 2
        assert f"a.wg.spool {flaw}" in " ".join(refusal.stderr.split())
    assert (killed_run / "run").exists()

    os.lchown(killed_run, os.geteuid(), -1)
    killed_run.chmod(0o700)
    assert "recovered" in [notice["code"] for notice in warpglass.report("a.wg")["notices"]]


@as_root
def test_listings_do_not_follow_another_users_link(warpglass, tmp_path):
    precious = tmp_path / "mine/notes.before.txt"
    precious.parent.mkdir()
    precious.touch()
    (tmp_path / "a.isa").symlink_to("mine")
    os.lchown(tmp_path / "a.isa", STRANGER, STRANGER)
    warpglass.command("run", "-o", "a.wg", "--dump-isa", "--", *SAXPY)
    assert list(precious.parent.iterdir()) == [precious]
    assert "isa_dump_failed" in [notice["code"] for notice in warpglass.report("a.wg")["notices"]]


@as_root
def test_serve_takes_no_token_from_another_user(warpglass, tmp_path):
    file = tmp_path / "token"
    file.write_text("a" * 32)
    file.chmod(0o600)
    os.chown(file, STRANGER, STRANGER)
    refusal = warpglass.command("serve", "--token-file", file, check=False, timeout=20)
    assert refusal.returncode == 2
    assert "belongs to another user" in " ".join(refusal.stderr.split())
