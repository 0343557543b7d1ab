"""What all commands have in common: completions, the manual, --format and their output."""

import contextlib
import os
import pty
import re
import shutil
import subprocess

import pytest

from analyze_support import require_compilers
from harness import BUILD_DIR, ROOT, require
from result_support import refusal
from test_older_results import DATA

# What is typed after `warpglass`, and what its last word can only become.
COMPLETIONS = {
    "oc": "occupancy",
    "run --laun": "--launches",
    "run -q --ceilings ag": "again",
    "run -t cachel": "cachelineprof",
    "run -- xarg": "xargs",
    "report run --time": "--timeline",
    "report a.wg --format pe": "perfetto",
    "devices --format j": "json",
    "generate z": "zsh",
    "serve --rend": "--rend",
}
# Bash leaves files to its own default.
WITH_FILES = {
    "report some": "some.wg",
    "run -o some": "some.wg",
    "run -- cat some": "some.wg",
    "report --format=pe": "--format=perfetto",
}


def save_script(warpglass, shell, name):
    require(shutil.which(shell), shell)
    (warpglass.folder / "some.wg").touch()
    (warpglass.folder / name).write_text(warpglass.command("generate", shell).stdout)


def test_bash_completes(warpglass):
    save_script(warpglass, "bash", "script")
    # Commands are offered once for each folder on PATH that has them.
    for typed, word in {**COMPLETIONS, "report --format = pe": "perfetto"}.items():
        words = f"COMP_WORDS=(warpglass {typed}); COMP_CWORD={len(typed.split())}"
        script = f'. ./script; {words}; _warpglass; echo "${{COMPREPLY[@]}}"'
        offered = warpglass.plain("bash", "-c", script).stdout.split()
        assert set(offered or typed.split()[-1:]) == {word}, typed


def test_fish_completes(warpglass):
    save_script(warpglass, "fish", "script")
    cases = {**COMPLETIONS, **WITH_FILES}
    asks = [f"complete -C 'warpglass {typed}'; echo END" for typed in cases]
    # fish completes only programs that exist.
    env = {"HOME": str(warpglass.folder), "PATH": f"{warpglass.program.parent}:/usr/bin:/bin"}
    done = warpglass.plain(
        "fish", "--no-config", "-c", "; ".join(["source script", *asks]), env=env
    )
    assert done.stderr == ""
    for (typed, word), lines in zip(cases.items(), done.stdout.split("END\n")[:-1], strict=True):
        offered = [line.split("\t")[0] for line in lines.splitlines()]
        assert (offered or typed.split()[-1:]) == [word], typed


def test_zsh_completes(warpglass):
    save_script(warpglass, "zsh", "_warpglass")
    (warpglass.folder / ".zshrc").write_text(
        "fpath=($PWD $fpath); autoload compinit; compinit -u -D\n"
        'keep() { print -r -- "$BUFFER" >>lines; BUFFER= }; zle -N keep; bindkey -e "%" keep\n'
    )
    cases = {**COMPLETIONS, **WITH_FILES}
    env = {"HOME": str(warpglass.folder), "PATH": "/usr/bin:/bin", "TERM": "vt100"}
    ours, its = pty.openpty()
    os.write(ours, "".join(f"warpglass {typed}\t%" for typed in cases).encode() + b"exit\n")
    command = ["timeout", "--foreground", "--signal=KILL", "60", "zsh", "--no-globalrcs", "-i"]
    streams = {"stdin": its, "stdout": its, "stderr": its, "start_new_session": True}
    screen = b""
    with subprocess.Popen(command, cwd=warpglass.folder, env=env, **streams):
        os.close(its)
        with contextlib.suppress(OSError):
            while part := os.read(ours, 65536):
                screen += part
    os.close(ours)
    assert b"_arguments:" not in screen
    lines = (warpglass.folder / "lines").read_text().splitlines()
    assert [line.split()[-1].rstrip("=") for line in lines] == list(cases.values())


def test_the_manual_has_every_command_and_option(warpglass):
    docs = ROOT / "docs"
    commands = re.findall(r"^  ([a-z]+) ", warpglass.command("--help").stdout, re.MULTILINE)
    assert len(commands) > 10
    for command in commands:
        pages = [docs / "commands.md", *docs.glob(f"{command}.md")]
        text = "".join(page.read_text() for page in pages)
        assert re.search(rf"^## .*\b{command}\b", text, re.MULTILINE), command
        named = {"-h", *re.findall(r"-[-\w]+", text)}
        options = re.findall(
            r"^  (-\S+)", warpglass.command(command, "--help").stdout, re.MULTILINE
        )
        assert [each for each in options if named.isdisjoint(each.split(","))] == [], command


@pytest.mark.parametrize(
    "command",
    ["report", "diff", "replay", "analyze", "occupancy", "monitor", "devices", "explain", "tools"],
)
def test_a_misspelt_format_is_refused_alike(warpglass, command):
    assert "did you mean json? choose text" in refusal(warpglass, command, "--format", "jsn")


@pytest.mark.parametrize("words", ["monitor --list", "explain", "tools", "generate bash", "--help"])
def test_output_that_cannot_be_written_is_a_failure(warpglass, words):
    done = warpglass.plain("sh", "-c", f'"$0" {words} >/dev/full', warpglass.program, check=False)
    assert done.returncode == 2 and "No space left on device" in done.stderr


def test_replay_reads_sizes_as_the_other_commands_do(warpglass):
    assert "--group takes one to three sizes above 0, and not '4x0'" in refusal(
        warpglass, "replay", "a.wgc", "--group", "4x0"
    )


def test_analyze_does_not_overwrite_the_result_that_gives_its_trips(warpglass):
    require_compilers()
    warpglass.plain("tar", "xf", DATA / "format_1.tar.xz", "twice.wg")
    (warpglass.folder / "k.cl").write_text("kernel void k() {}")
    words = ["k.cl", "--target", "gfx1100", "--trips", "twice.wg", "-o", "twice.wg"]
    assert "would overwrite its input twice.wg" in refusal(warpglass, "analyze", *words)


@pytest.fixture
def capture(warpglass):
    warpglass.plain("tar", "xf", DATA / "format_1.tar.xz", "twice.wgc")
    return "twice.wgc"


def test_a_result_overwrites_no_input(warpglass, capture):
    (warpglass.folder / "k.cl").write_text("kernel void k() {}")
    shutil.copy("/bin/true", warpglass.folder / "program")
    for name, words in (
        (capture, ["replay", capture, "-o", capture]),
        ("k.cl", ["replay", capture, "--source", "k.cl", "-o", "./k.cl"]),
        ("program", ["run", "-o", "program", "--", "./program"]),
        ("k.cl", ["run", "-o", "k.cl", "--", "cat", "k.cl"]),
    ):
        before = (warpglass.folder / name).read_bytes()
        assert "would overwrite its input" in refusal(warpglass, *words)
        assert (warpglass.folder / name).read_bytes() == before


def test_replay_refuses_a_source_beyond_the_limit(warpglass, capture):
    warpglass.command("replay", capture, "--extract", "edited")
    (source,) = warpglass.folder.glob("edited/**/*.cl")
    os.truncate(source, (64 << 20) + 1)
    for edit in ("/dev/zero", source, "edited"):
        assert "limit of 64 MiB" in refusal(warpglass, "replay", capture, "--source", edit)


def test_report_sends_a_capture_to_replay(warpglass, capture):
    assert "`warpglass replay`" in refusal(warpglass, "report", capture)


def test_a_missing_temporary_folder_is_named_with_its_variable(warpglass):
    command = [BUILD_DIR / "examples/opencl/saxpy", "--size", 1000, "--repeat", 1]
    env = {"TMPDIR": "/no/such/folder", "WARPGLASS_CACHE_DIR": str(warpglass.folder / "cold")}
    assert "set TMPDIR" in warpglass.profile(*command, env=env).stderr
