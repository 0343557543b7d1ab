"""The command line: how `run` treats a program, and what `report`, `tools` and `doctor` say."""

import contextlib
import fcntl
import json
import os
import pty
import resource
import shutil
import signal
import sqlite3
import struct
import subprocess
import sys
import termios
import time
from pathlib import Path

import pytest

from harness import BUILD_DIR, saved_files

SAXPY = (BUILD_DIR / "examples/opencl/saxpy", "fixed", "--size", "1024", "--repeat", "5")

# Prints how many signals it got within half a second of the first.
COUNT_SIGNALS = """
import signal, sys
number = int(sys.argv[1])
signal.pthread_sigmask(signal.SIG_BLOCK, [number])
print("ready", flush=True)
signal.sigwait([number])
print(1 if signal.sigtimedwait([number], 0.5) is None else 2)
sys.exit(7)
"""

CACHING = """
import pyopencl as cl
context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
source = "kernel void one(global int* x) { x[get_global_id(0)] = 1; }"
program = cl.Program(context, source).build(cache_dir="binaries")
program.one(queue, (64,), None, cl.Buffer(context, cl.mem_flags.READ_WRITE, 256)).wait()
"""


def codes(report):
    return [notice["code"] for notice in report["notices"]]


@contextlib.contextmanager
def started(warpglass, *arguments):
    """Runs `warpglass ARGUMENTS` in a group of its own, up to the program's line "ready"."""
    with subprocess.Popen(
        [warpglass.program, *map(str, arguments)],
        cwd=warpglass.folder,
        env=warpglass.env,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as process:
        try:
            assert "ready\n" in process.stdout
            yield process
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def on_terminal(warpglass, *arguments, columns=100, env=None):
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 40, columns, 0, 0))
    settings = {**warpglass.env, "TERM": "xterm", "NO_COLOR": "", "COLUMNS": "", **(env or {})}
    command = [warpglass.program, *arguments]
    output = b""
    with subprocess.Popen(
        command, cwd=warpglass.folder, env=settings, stdout=theirs, stderr=theirs
    ):
        os.close(theirs)
        with contextlib.suppress(OSError):
            while chunk := os.read(ours, 65536):
                output += chunk
    os.close(ours)
    return output.decode()


def test_the_json_keeps_its_contract(warpglass):
    profile = warpglass.profile(*SAXPY)
    assert profile.stdout == warpglass.plain(*SAXPY).stdout
    assert profile.report["schema"] == 1
    assert profile.report["notices"] == []
    (kernel,) = profile.kernels
    assert (kernel["launches"], kernel["instrumented_launches"]) == (5, 2)
    assert kernel["time_ns"] == kernel["timing"]["total_ns"] + 2 * kernel["timing"]["median_ns"]
    assert kernel["skip_reason"] is None
    counts = kernel["counts"]
    assert (counts["level"], counts["warp_instructions"]) == ("portable", None)
    assert (counts["global_load_bytes"], counts["global_store_bytes"]) == (2048 * 8, 2048 * 4)
    assert counts["flops"] == 2048 * 2
    assert kernel["lines"][0]["executions"] == 2048
    assert kernel["lines"][0]["text"] in profile.stderr
    for table, column in [("instructions", "lanes"), ("blocks", "lane_instructions")]:
        rows = kernel["tools"]["hotspots"][table]
        assert sum(row[column] for row in rows) == counts["lane_instructions"]
    assert saved_files(warpglass.folder) == {profile.path.name}


def test_a_result_holds_code_model_and_sources(warpglass):
    profile = warpglass.profile(*SAXPY)
    with contextlib.closing(sqlite3.connect(profile.path)) as database:

        def one(query):
            return database.execute(query).fetchone()[0]

        assert one("PRAGMA integrity_check") == "ok"
        assert (one("PRAGMA application_id"), one("PRAGMA user_version")) == (0x57474C53, 1)
        assert one("SELECT bytes FROM code")[:4] == struct.pack("<I", 0x07230203)
        assert one("SELECT count(*) FROM sources WHERE text LIKE '%kernel void%'") == 1
        assert one("SELECT sum(size) FROM blocks") == one("SELECT count(*) FROM instructions") > 0
        assert one("SELECT count(*) FROM commands JOIN calls ON calls.id = call WHERE kernel") == 5


@pytest.mark.parametrize(
    ("options", "counted", "basis"),
    [
        (["-t", "trace"], 0, "measured"),
        (["--launches", "all"], 5, "instrumented"),
        (["--launches", "2-4", "-t", "trace,hotspots"], 3, "modelled"),
        (["--launches", "all", "--passes", "2"], 5, "measured"),
    ],
)
def test_options_choose_what_is_counted(warpglass, options, counted, basis):
    (kernel,) = warpglass.profile(*SAXPY, options=options).kernels
    assert (kernel["launches"], kernel["instrumented_launches"]) == (5, counted)
    assert (kernel["time_basis"], kernel["skip_reason"]) == (basis, None)
    assert (kernel["counts"] is None) == (counted == 0)


def test_two_passes_count_a_program_that_caches_its_binaries(warpglass):
    profile = warpglass.profile("/usr/bin/python3", "-c", CACHING, options=["--passes", "2"])
    (kernel,) = profile.kernels
    assert (kernel["launches"], kernel["time_basis"]) == (1, "measured")
    assert kernel["counts"]["global_store_bytes"] == 256


def test_several_results_add_up_and_list_their_events(warpglass):
    first, second = warpglass.profile(*SAXPY), warpglass.profile(*SAXPY)
    warpglass.command("report", first.path, second.path, "--timeline", "--format=json", "-o", "out")
    report = json.loads((warpglass.folder / "out").read_text())
    (kernel,) = report["kernels"]
    assert kernel["counts"]["flops"] == 2 * first.kernels[0]["counts"]["flops"]
    launches = [event for event in report["timeline"] if event["kind"] == "launch"]
    assert [(event["run"], event["device"]) for event in launches] == [(0, 0)] * 5 + [(1, 1)] * 5
    assert all(event["start_ns"] >= event["enqueue_ns"] for event in launches)
    assert warpglass.command("report", first.path, "--timeline").stdout.count("instrumented") == 2


@pytest.mark.parametrize(("script", "status"), [("exit 3", 3), ("kill -KILL $$", 137)])
def test_the_status_is_the_programs(warpglass, script, status):
    profile = warpglass.profile("sh", "-c", script, check=False)
    assert profile.returncode == profile.report["run"]["exit_status"] == status
    assert ("SIGKILL" if status == 137 else "status 3") in profile.stderr


def test_the_program_inherits_what_it_would_without_us(warpglass):
    def prepare():
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
        os.close(2)

    def output(*command):
        settings = {"cwd": warpglass.folder, "env": warpglass.env, "preexec_fn": prepare}
        return subprocess.check_output(command, input=b"typed", timeout=60, **settings)

    for command in [
        ("grep", "-E", "Sig(Blk|Ign)", "/proc/self/status"),
        ("ls", "/proc/self/fd"),
        ("cat",),
        ("printf", "%s|", "[a,b]", "", "--", "-o", "--help"),
    ]:
        assert output(warpglass.program, "run", "--", *command) == output(*command)
        assert output(warpglass.program, "run", *command) == output(*command)


def test_the_users_layers_stay(warpglass):
    run = warpglass.command("run", "printenv", "OPENCL_LAYERS", env={"OPENCL_LAYERS": "mine.so"})
    assert run.stdout.strip() == f"{BUILD_DIR}/lib/warpglass/libwarpglass_opencl.so:mine.so"


def test_a_cuda_injection_library_is_displaced_only_by_our_agent(warpglass, tmp_path):
    (tmp_path / "bin").mkdir()
    warpglass.program = shutil.copy(warpglass.program, tmp_path / "bin")
    command, env = ("printenv", "CUDA_INJECTION64_PATH"), {"CUDA_INJECTION64_PATH": "mine.so"}
    without = warpglass.profile(*command, env=env)
    assert without.stdout == "mine.so\n"
    assert "missing_agent" in codes(without.report)
    agent = tmp_path / "lib/warpglass/libwarpglass_cuda.so"
    agent.parent.mkdir(parents=True)
    agent.touch()
    with_agent = warpglass.profile(*command, env=env)
    assert with_agent.stdout == f"{agent}\n"
    assert "displaced_injection" in codes(with_agent.report)


@pytest.mark.parametrize("send", [os.kill, os.killpg])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_reaches_the_program_once(warpglass, send, number):
    program = (sys.executable, "-c", COUNT_SIGNALS, int(number))
    with started(warpglass, "run", "-o", "a.wg", "--", *program) as process:
        send(process.pid, number)
        assert process.wait(60) == 7
        assert process.stdout.read() == "1\n"
    assert warpglass.report("a.wg")["run"]["exit_status"] == 7


def test_a_child_that_outlives_the_program_is_followed(warpglass):
    script = '(sleep 0.5; "$@") &'
    profile = warpglass.profile("sh", "-c", script, "sh", *SAXPY, options=["--linger", "200"])
    assert profile.kernels[0]["instrumented_launches"] == 2
    assert profile.report["notices"] == []


def test_a_daemon_is_reported_and_left_running(warpglass):
    script = "setsid sleep 200 >/dev/null 2>&1 & echo $!"
    profile = warpglass.profile("sh", "-c", script, options=["--linger", "0.5"], timeout=100)
    os.kill(int(profile.stdout), signal.SIGKILL)
    assert f"sleep (pid {profile.stdout.strip()}) outlived" in profile.stderr


def test_report_recovers_a_killed_run_and_spares_the_old_result_until_then(warpglass, tmp_path):
    old = warpglass.profile("true", options=["-q"]).path.rename(tmp_path / "a.wg").read_bytes()
    program = ("sh", "-c", '"$@"; echo ready; read line', "sh", *SAXPY)
    with started(warpglass, "run", "-o", "a.wg", "--", *program) as process:
        assert (tmp_path / "a.wg.spool").stat().st_mode & 0o777 == 0o700
        assert "still writing" in warpglass.command("run", "-o", "a.wg", "true", check=False).stderr
        assert warpglass.report("a.wg")["run"]["command"] == "true"
        process.kill()
        process.wait()
        assert warpglass.report("a.wg")["kernels"][0]["launches"] == 5
        assert (tmp_path / "a.wg").read_bytes() == old
    deadline = time.monotonic() + 60
    while (tmp_path / "a.wg.spool").exists() and time.monotonic() < deadline:
        warpglass.report("a.wg.spool")
    assert saved_files(tmp_path) == {"a.wg"}
    report = warpglass.report("a.wg")
    assert report["kernels"][0]["counts"]["flops"] == 4096
    assert (codes(report), report["run"]["exit_status"]) == (["recovered"], None)


def test_a_result_that_cannot_be_written_is_kept_as_spools(warpglass):
    program = ("sh", "-c", '"$@"; echo ready; read line; exit 5', "sh", *SAXPY)
    with started(warpglass, "run", "-o", "a.wg", "--", *program) as process:
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (20000, 20000))
        process.stdin.close()
        assert process.wait(60) == 5
    assert os.listdir(warpglass.folder) == ["a.wg.spool"]
    report = warpglass.report("a.wg")
    assert (report["run"]["exit_status"], report["kernels"][0]["counts"]["flops"]) == (5, 4096)


def test_names_of_results(warpglass):
    warpglass.command("run", "/bin/true")
    warpglass.command("run", "/bin/true")
    run = warpglass.command("run", "-qo", "%r-%p-%%", "sh", "-c", "echo $PPID", env={"RANK": "12"})
    assert run.stderr == ""
    assert saved_files(warpglass.folder) == {"true.wg", "true-2.wg", f"12-{int(run.stdout)}-%"}


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        ("run no-such-program", 127, "no-such-program was not found"),
        ("run /etc/passwd", 126, "/etc/passwd: Permission denied"),
        ("run /etc", 126, "/etc: it is a folder"),
        ("run", 2, "no program"),
        ("run -o missing/a.wg touch ran", 2, "folder missing does not exist"),
        ("run -o . touch ran", 2, "is a folder"),
        ("run -o a%q touch ran", 2, "placeholder"),
        ("run -t hotspot touch ran", 2, "'hotspot'"),
        ("run --launches 5-2 touch ran", 2, "'5-2'"),
        ("run --passes 3 touch ran", 2, "--passes"),
        ("run --passes 2 -t trace touch ran", 2, "second pass"),
        ("run --frobnicate -- touch ran", 2, "--frobnicate"),
        ("report", 2, "no result"),
        ("report missing.wg", 2, "missing.wg"),
        ("report a.wg --format xml", 2, "'xml'"),
        ("frobnicate", 2, "frobnicate"),
        ("./program --size 3", 2, "no command named './program'"),
    ],
)
def test_bad_input_names_its_cause_and_remedy(warpglass, arguments, status, cause):
    run = warpglass.command(*arguments.split(), check=False)
    assert (run.returncode, run.stdout) == (status, "")
    assert cause in run.stderr
    assert "remedy: " in run.stderr
    assert os.listdir(warpglass.folder) == []


def test_unreadable_results_name_their_cause(warpglass):
    path = warpglass.profile(*SAXPY).path
    whole = path.read_bytes()
    assert warpglass.command("report", path, "-o", path, check=False).returncode == 2
    assert path.read_bytes() == whole
    for cause, contents in [
        ("is empty", b""),
        ("is truncated", whole[:50]),
        ("is truncated", whole[:-1]),
        ("is not a Warpglass result", b"#!/bin/sh\n" * 50),
        ("is not a Warpglass result", whole[:68] + b"GPKG" + whole[72:]),
        ("newer Warpglass", whole[:60] + struct.pack(">I", 2) + whole[64:]),
        ("is damaged", whole[:8192] + b"\xff" * (len(whole) - 8192)),
    ]:
        path.write_bytes(contents)
        run = warpglass.command("report", path, check=False)
        assert (run.returncode, run.stdout) == (2, "")
        assert cause in run.stderr


def test_a_run_without_gpu_calls_gets_the_likely_causes(warpglass, tmp_path):
    assert "no_runtime" not in codes(warpglass.profile("true").report)
    profile = warpglass.profile(*SAXPY, env={"OCL_ICD_VENDORS": str(tmp_path)}, check=False)
    assert {"no_runtime", "no_gpu_calls"} <= set(codes(profile.report))
    assert "no OpenCL runtime" in profile.stderr


def test_colour_and_progress_are_for_terminals(warpglass, tmp_path):
    # A slow compiler makes sure that there is a wait to show.
    tools = tmp_path / "tools"
    tools.mkdir()
    for clang in Path("/usr/bin").glob("clang-[0-9]*"):
        (tools / clang.name).write_text(f'#!/bin/sh\nsleep 0.4\nexec {clang} "$@"\n')
        (tools / clang.name).chmod(0o755)
    env = {"PATH": f"{tools}:{os.environ['PATH']}", "WARPGLASS_CACHE_DIR": str(tmp_path / "cache")}
    shown = on_terminal(warpglass, "run", "-o", "a.wg", *SAXPY, env=env)
    assert "\r\x1b[K\x1b[2mwarpglass: instrumenting saxpy" in shown
    assert "\x1b[1mKernels" in shown
    narrow = on_terminal(warpglass, "report", "a.wg", columns=64, env={"NO_COLOR": "1"})
    assert max(map(len, narrow.splitlines())) <= 64
    assert "\x1b" not in narrow + warpglass.command("report", "a.wg").stdout


def test_doctor_tells_what_works_from_what_is_missing(warpglass, tmp_path):
    assert "OpenCL programs can be traced and counted" in warpglass.command("doctor").stdout
    no_tools = warpglass.command("doctor", env={"PATH": str(tmp_path)}).stdout
    assert "OpenCL programs can be traced, but not counted" in no_tools
    assert "scripts/install opencl" in no_tools
    no_runtime = warpglass.command("doctor", env={"OCL_ICD_VENDORS": str(tmp_path)}).stdout
    assert "OpenCL programs cannot be profiled" in no_runtime


def test_the_program_describes_itself_and_links_no_driver(warpglass):
    assert warpglass.command("--version").stdout.startswith("warpglass 0.")
    assert "-- PROGRAM" in warpglass.command("run", "--help").stdout
    libraries = warpglass.plain("ldd", warpglass.program).stdout
    assert "libOpenCL" not in libraries
    assert "libcuda" not in libraries
