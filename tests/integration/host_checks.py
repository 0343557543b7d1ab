"""What the tests of the host's stacks share, on PoCL and on a GPU."""

import contextlib
import sqlite3

import pytest

from harness import BUILD_DIR, Profile


def profile(warpglass, *command, refused=None, options=()):
    """With `refused`, Warpglass and the program run where those system calls fail."""
    prefix = [BUILD_DIR / "tests/bin/host_refusing", refused] if refused else []
    path = warpglass.folder / "host.wg"
    words = ["run", "-t", "trace", "-o", path, *options, "--", *command]
    run = warpglass.plain(*prefix, warpglass.program, *words)
    return Profile(run.returncode, run.stdout, run.stderr, path, warpglass.report(path))


def names(host, stack):
    return [host["frames"][index]["name"] for index in stack["frames"]]


def stacks_in(host, function):
    return [each for each in host["stacks"] if any(function in n for n in names(host, each))]


def seconds_in(host, function, state):
    stacks = stacks_in(host, function)
    return sum(each["time_ns"] for each in stacks if each["state"] == state) / 1e9


def feeders_idle_ns(stacks):
    return sum(each["idle_ns"] for each in stacks if each["feeder"])


def idle_share(host, function):
    return feeders_idle_ns(stacks_in(host, function)) / feeders_idle_ns(host["stacks"])


def check_host_work(profile):
    """The device idles for 60 ms of computing and 30 ms of sleeping, ten times."""
    host = profile.report["host"]
    assert profile.report["verdict"]["bound"] == "host"
    assert idle_share(host, "prepare_input") == pytest.approx(2 / 3, abs=0.2)
    assert idle_share(host, "await_input") == pytest.approx(1 / 3, abs=0.2)
    idle_ns = profile.report["offload"]["idle_ns"]
    assert feeders_idle_ns(host["stacks"]) == pytest.approx(idle_ns, rel=0.25)
    other_thread = stacks_in(host, "keep_books")
    assert other_thread and not any(each["feeder"] for each in other_thread)
    assert "% computing in prepare_input" in profile.stderr
    assert "% sleeping in await_input" in profile.stderr


def check_repeated_copies(profile, is_repeated):
    found = [each for each in profile.report["advice"] if each["rule"] == "repeated_copies"]
    with contextlib.closing(sqlite3.connect(profile.path)) as database:
        ends = "count(DISTINCT source), count(DISTINCT destination)"
        query = f"SELECT {ends} FROM commands WHERE kind = 1 AND bytes > 1000"
        assert database.execute(query).fetchone() == (1 if is_repeated else 128, 1)
    assert ["repeat a buffer" in each["evidence"] for each in found] == [True] * is_repeated
