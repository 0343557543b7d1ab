"""What the host did: its sampled stacks, with perf events and without."""

import contextlib
import json
import os
import shutil
import sqlite3
import sys
import tempfile
from pathlib import Path

import pytest

import host_checks as checks
from harness import BUILD_DIR, Profile, require

BOUND = BUILD_DIR / "tests/bin/opencl_bound"
UNDISTURBED = BUILD_DIR / "tests/bin/host_undisturbed"
TUNER = """\
import _ctypes, ctypes, pathlib, time
code, data = pathlib.Path("original.so").read_bytes(), bytes(1 << 22)
for trial in range(100):
    with open("plugin.so", "wb") as plugin:
        time.sleep(0.004)
        plugin.write(code)
    library = ctypes.CDLL("./plugin.so")
    for _ in range(5):
        library.lzma_crc64(data, ctypes.c_size_t(len(data)), ctypes.c_uint64(0))
    _ctypes.dlclose(library._handle)
print("done")
"""
SCRIPT = """\
import threading, time
def crunch():
    while time.process_time() < 0.4: sum(range(20000))
def träumen():
    time.sleep(0.4)
thread = threading.Thread(target=träumen)
thread.start()
crunch()
thread.join()
"""


def limits(profile):
    return [each["code"] for each in profile.report["host"]["limits"]]


def alter(path, statement):
    with contextlib.closing(sqlite3.connect(path)) as database:
        database.executescript(statement)


def check_threads_and_child(profile):
    host = profile.report["host"]
    assert checks.seconds_in(host, "compute_in_thread", "computing") > 0.1
    assert checks.seconds_in(host, "compute_in_child", "computing") > 0.1
    assert checks.seconds_in(host, "block_in_turns", "sleeping") > 0.05
    assert checks.seconds_in(host, "epoll_wait", "io") > 0.02
    for stack in checks.stacks_in(host, "compute_in_child"):
        assert "main" in checks.names(host, stack)
    # The program computes for 0.57 s.
    cpu_seconds = host["cpu"]["cores"] * profile.report["run"]["wall_ns"] / 1e9
    assert cpu_seconds == pytest.approx(0.57, abs=0.2)


@pytest.mark.parametrize("refused", [None, "perf"])
def test_idle_time_goes_to_the_functions_that_caused_it(warpglass, refused):
    profile = checks.profile(warpglass, BOUND, "host_work", refused=refused)
    checks.check_host_work(profile)
    host = profile.report["host"]
    computing = checks.stacks_in(host, "prepare_input")
    has_perf = "no_perf_events" not in limits(profile)
    assert not (refused and has_perf)
    assert any(not each["inferred"] for each in computing) == has_perf
    assert ("perf events were refused" in profile.stderr) != has_perf
    # Kernels run on threads of PoCL's, and never while the device is idle.
    kernels = checks.stacks_in(host, "_pocl_kernel_spin")
    assert sum(k["idle_ns"] for k in kernels if not k["inferred"]) < 0.03e9
    by_name = {host["frames"][each["frame"]]["name"]: each for each in host["functions"]}
    assert by_name["main"]["idle_ns"] > 0.9 * checks.feeders_idle_ns(host["stacks"])
    assert by_name["(anonymous namespace)::await_input()"]["state"] == "sleeping"
    assert by_name["(anonymous namespace)::prepare_input()"]["state"] == "computing"
    text = warpglass.command("report", profile.path, "--all").stdout
    assert "The host, while the device was idle" in text
    assert "in the steady state." in " ".join(text.split())


@pytest.mark.parametrize("refused", [None, "perf"])
def test_the_program_gets_no_signal_and_no_eintr(warpglass, refused):
    options = ["--sample-rate", "1000"]
    profile = checks.profile(warpglass, UNDISTURBED, refused=refused, options=options)
    assert profile.stdout == warpglass.plain(UNDISTURBED).stdout
    assert profile.stdout.endswith("signals: 0, interruptions: 0, child: 0\n")
    check_threads_and_child(profile)


def test_an_ordinary_user_gets_stacks(warpglass):
    as_nobody = []
    if os.geteuid() == 0:
        require(shutil.which("setpriv"), "setpriv (from util-linux)")
        as_nobody = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
    # That user may not be let into the build folder.
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o777)
        for part in ("bin", "lib"):
            shutil.copytree(BUILD_DIR / part, folder / part)
        program, path = shutil.copy(UNDISTURBED, folder), folder / "result.wg"
        command = [folder / "bin/warpglass", "run", "-t", "trace", "-o", path, "--", program]
        warpglass.plain(*as_nobody, *command, cwd=folder)
        profile = Profile(0, "", "", path, warpglass.report(path))
    assert set(limits(profile)) <= {"no_perf_events"}
    check_threads_and_child(profile)


def test_where_memory_cannot_be_read_the_report_says_what_is_missing(warpglass):
    profile = checks.profile(warpglass, BOUND, "host_work", refused="perf,memory")
    assert set(limits(profile)) == {"no_perf_events", "no_memory"}
    text = " ".join(profile.stderr.split())
    assert "% computing" in text and "% sleeping" in text
    assert "reading a process's memory was refused (Operation not permitted)" in text
    assert "SYS_PTRACE" in text


@pytest.mark.parametrize("refused", [None, "perf"])
def test_python_frames_have_their_lines(warpglass, tmp_path, refused):
    (tmp_path / "job.py").write_text(SCRIPT, encoding="utf-8")
    # The shell's child starts as a copy of the shell, and then becomes another program.
    command = ["sh", "-c", f"{sys.executable} job.py; true"]
    host = checks.profile(warpglass, *command, refused=refused).report["host"]
    lines = {(f["name"], f["line"]) for f in host["frames"] if (f["file"] or "").endswith("job.py")}
    assert {("<module>", 8), ("crunch", 3), ("träumen", 5)} <= lines
    assert checks.seconds_in(host, "crunch", "computing") > 0.1
    assert checks.seconds_in(host, "träumen", "sleeping") > 0.1


def test_the_rate_can_be_chosen(warpglass):
    assert warpglass.profile("sleep", 0.1, options=["--sample-rate", 0]).report["host"] is None
    assert (
        0
        < warpglass.profile("sleep", 0.5, options=["--sample-rate", 10]).report["host"]["rate_hz"]
        < 15
    )
    for rate in (-1, 1001):
        refusal = warpglass.command("run", f"--sample-rate={rate}", "--", "true", check=False)
        assert refusal.returncode == 2
        assert f"--sample-rate does not take {rate}" in refusal.stderr


def test_nothing_is_sampled_outside_a_window(warpglass):
    assert warpglass.profile("sleep", 0.1, options=["--paused"]).report["host"] is None


def test_results_add_up_and_damage_is_named(warpglass):
    profile = warpglass.profile("sleep", 0.2)
    both = warpglass.command(
        "report",
        profile.path,
        shutil.copy(profile.path, warpglass.folder / "copy.wg"),
        "--format",
        "json",
    )
    one, two = profile.report["host"], json.loads(both.stdout)["host"]
    assert two["frames"] == one["frames"]
    assert [each["time_ns"] for each in two["stacks"]] == [
        2 * each["time_ns"] for each in one["stacks"]
    ]

    for damage in (
        "UPDATE host_samples SET ticks = 1 << 62",
        "UPDATE host_samples SET state = 9",
        "UPDATE host_stacks SET caller = id",
        "DELETE FROM host_frames",
    ):
        path = shutil.copy(profile.path, warpglass.folder / "damaged.wg")
        alter(path, damage)
        refusal = warpglass.command("report", path, check=False)
        assert (refusal.returncode, "is damaged" in refusal.stderr) == (2, True), damage

    tables = ("ticks", "threads", "frames", "stacks", "samples", "limits")
    alter(profile.path, "".join(f"DROP TABLE host_{name};" for name in tables))
    assert warpglass.report(profile.path)["host"] is None


def test_a_library_may_be_rewritten_once_it_is_unloaded(warpglass, tmp_path):
    (tmp_path / "tuner.py").write_text(TUNER)
    shutil.copy(next(Path("/usr/lib").glob("*/liblzma.so.5")), tmp_path / "original.so")
    profile = warpglass.profile(sys.executable, "tuner.py", options=["--sample-rate", 1000])
    assert profile.stdout == "done\n" and profile.report["host"]["samples"] > 100
