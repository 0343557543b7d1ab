"""Windows, torchrun, autotuners, other profilers and ordinary users, on CUDA."""

import importlib.util
import json
import os
import re
import shutil
import sys
import tempfile
from pathlib import Path

import pytest

import servers
from harness import BUILD_DIR, ROOT, Warpglass
from servers import launches, notices, serving

SERVER = BUILD_DIR / "tests/bin/cuda_server"
PROGRAMS = ROOT / "tests/programs/cuda"
TRACE = ["-t", "trace"]


def package(name):
    spec = importlib.util.find_spec(name)
    if not spec:
        pytest.skip(f"{name} is not installed")
    return Path(spec.submodule_search_locations[0])


def packaged_cupti(name):
    found = sorted(package(name).glob("**/libcupti.so.1?"))
    if not found:
        pytest.skip(f"{name} has no CUPTI")
    return found[0]


def obeying(orders, *prefix):
    return ["sh", "-c", 'echo "$0" | "$@"', orders, *prefix, SERVER]


def named(report, part):
    kernels = [kernel for kernel in report["kernels"] if part in kernel["name"]]
    return [(kernel["launches"], kernel["instrumented_launches"]) for kernel in kernels]


def test_windows_from_another_terminal(warpglass):
    output = servers.check_windows_from_another_terminal(warpglass, SERVER)
    # Each kernel applies one step as often as its name says, so their order does not matter.
    plain = warpglass.plain(*obeying("launch first 13 launch second 2017"))
    assert plain.stdout.endswith(output)


def test_stop_waits_for_the_device(warpglass):
    servers.check_stop_waits_for_the_device(warpglass, SERVER)


MARKED = (
    "launch first 2 start start launch first 5 stop stop launch second 9 wait "
    "driver_start launch third 16 driver_stop launch second 1"
)


@pytest.mark.parametrize("options", [[], ["--passes", "2"]])
def test_the_program_marks_its_windows(warpglass, options):
    report = warpglass.profile(*obeying(MARKED), options=["--paused", *options]).report
    assert launches(report) == {"first": (5, 2), "third": (16, 3)}
    assert len(report["run"]["windows"]) == 2
    assert notices(report) == {}


def test_marks_count_only_when_asked_for(warpglass):
    report = warpglass.profile(*obeying(MARKED), options=TRACE).report
    assert launches(report) == {"first": (7, 0), "second": (10, 0), "third": (16, 0)}
    assert "--paused" in notices(report)["agent"]


def test_a_window_lasts_until_its_last_process_stops(warpglass):
    script = f"mkfifo orders; {SERVER} <orders & exec 3>orders; read a; echo $a >&3; {SERVER}"
    with serving(warpglass, ["--paused", *TRACE], "sh", "-c", script) as server:
        server.do("start", "start", "launch first 2", "stop", "launch second 3", "wait")
        server.end()
    assert launches(server.report()) == {"first": (2, 0), "second": (3, 0)}


RANK = """
import os, sys, torch, torch.distributed as distributed
distributed.init_process_group(sys.argv[1])
x = torch.ones(1 << 16, device="cuda")
with torch.cuda.nvtx.range("before"):
    x.cos()
torch.cuda.nvtx.range_push("around")
with torch.cuda.profiler.profile():
    for _ in range(4 + distributed.get_rank()):
        x.sin()
    distributed.all_reduce(x)
    distributed.barrier()
os.write(1, b"%d\\n" % x[0].item())
distributed.destroy_process_group()
"""


def torchrun(ranks):
    package("torch")
    return [
        sys.executable,
        "-m",
        "torch.distributed.run",
        "--standalone",
        "--local-addr",
        "127.0.0.1",
        f"--nproc-per-node={ranks}",
        "--no-python",
    ]


@pytest.mark.parametrize(("backend", "ranks"), [("nccl", 1), ("gloo", 2)])
def test_around_torchrun(warpglass, backend, ranks):
    command = [*torchrun(ranks), sys.executable, "-c", RANK, backend]
    profile = warpglass.profile(*command, options=["--paused"])
    assert profile.stdout.split()[-ranks:] == [str(ranks)] * ranks
    assert named(profile.report, "sin_kernel") == [(sum(range(4, 4 + ranks)), 2 * ranks)]
    assert sum(process["commands"] > 0 for process in profile.report["processes"]) == ranks
    ranges = {row["name"] for row in profile.report["ranges"]}
    assert "around" in ranges
    if ranks == 1:
        assert "before" not in ranges and not named(profile.report, "cos_kernel")


def test_inside_torchrun_each_rank_has_its_result(warpglass):
    run = [warpglass.program, "run", "-o", "rank-%r.wg", "--", sys.executable, "-c", RANK, "gloo"]
    assert warpglass.plain(*torchrun(2), *run).stdout.split()[-2:] == ["2", "2"]
    for rank in range(2):
        assert named(warpglass.report(f"rank-{rank}.wg"), "sin_kernel") == [(4 + rank, 2)]


def tuner(name):
    package("triton" if name == "triton" else "torch")
    return [sys.executable, PROGRAMS / "tuners.py", name]


@pytest.mark.parametrize("name", ["triton", "cudnn"])
def test_tracing_leaves_a_tuner_its_choice(warpglass, name):
    profile = warpglass.profile(*tuner(name), options=TRACE)
    assert profile.stdout == warpglass.plain(*tuner(name)).stdout
    assert len(profile.kernels) >= 2
    assert "swayed_tuner" not in notices(profile.report)


@pytest.mark.parametrize(("name", "kernel"), [("triton", "double"), ("cudnn", ""), ("none", None)])
def test_counting_warns_of_tuners_alone(warpglass, name, kernel):
    profile = warpglass.profile(*tuner(name))
    assert any(kernel["instrumented_launches"] for kernel in profile.kernels)
    warning = notices(profile.report).get("swayed_tuner")
    assert warning is None if kernel is None else kernel in warning
    # Triton launches through the driver, where CUPTI would record our own calls as the program's.
    assert "cuStreamWriteValue32" not in {call["name"] for call in profile.report["calls"]}


@pytest.mark.parametrize(
    ("orders", "warns"),
    [
        ("time first 1 time second 1 launch second 3", True),
        ("launch second 1 time first 99", False),
    ],
)
def test_a_programs_own_tuner_is_noticed(warpglass, orders, warns):
    report = warpglass.profile(*obeying(orders)).report
    assert launches(report)["first"][1] > 0
    assert ("first, second" in notices(report).get("swayed_tuner", "")) == warns


def guest(*arguments):
    return [sys.executable, PROGRAMS / "guests.py", *arguments]


def gaps(report):
    return re.findall(r"from [\d.]+ (?:to [\d.]+ s|s on)", notices(report)["other_profiler"])


@pytest.mark.parametrize("when", ["before", "after"])
def test_torchs_profiler_works_and_we_go_on_after_it(warpglass, when):
    package("torch")
    profile = warpglass.profile(*guest("torch", when))
    assert profile.stdout.splitlines()[::2] == ["50 50 True", "50 50 True"]
    assert "warpglass" not in profile.stdout
    assert "CUPTI_ERROR" not in profile.stderr
    report = profile.report
    assert list(notices(report)) == ["other_profiler"]
    assert len(gaps(report)) == 2
    assert (named(report, "tanh"), named(report, "sqrt")) == ([(20, 3)], [(30, 3)])
    assert len(report["kernels"]) == (3 if when == "after" else 2)
    calls = {call["name"]: call["count"] for call in report["calls"]}
    assert calls["cudaLaunchKernel"] == sum(kernel["launches"] for kernel in report["kernels"])
    check_launches_follow_their_calls(warpglass, profile)


def check_launches_follow_their_calls(warpglass, profile):
    """The guest's clock must not linger in our times."""
    text = warpglass.command("report", profile.path, "--format", "json", "--timeline").stdout
    commands = [event for event in json.loads(text)["timeline"] if event["type"] == "command"]
    assert commands
    assert all(0 <= each["start_ns"] - each["enqueue_ns"] < 20e9 for each in commands)


def test_jaxs_profiler_works(warpglass):
    package("jax")
    env = {"XLA_PYTHON_CLIENT_PREALLOCATE": "false"}
    profile = warpglass.profile(*guest("jax"), env=env)
    assert profile.stdout == "50\n"
    assert len(gaps(profile.report)) == 1
    assert named(profile.report, "cosine") == [(20, 3)]


@pytest.mark.parametrize("owner", ["nvidia", "triton"])
def test_a_guest_of_either_cuda_borrows_cupti(warpglass, owner):
    profile = warpglass.profile(*guest(packaged_cupti(owner), "after"))
    assert profile.stdout == "50 True\n"
    assert [copy["count"] for copy in profile.report["copies"]] == [3 + 4]
    assert list(notices(profile.report)) == ["other_profiler"]
    check_launches_follow_their_calls(warpglass, profile)


def test_a_profiler_that_came_first_keeps_cupti(warpglass):
    profile = warpglass.profile(*guest(packaged_cupti("nvidia"), "subscribed"))
    assert profile.stdout == "50 True\n"
    assert list(notices(profile.report)) == ["other_profiler"]
    assert gaps(profile.report)[0].endswith("s on")


def test_a_profiler_that_we_could_not_see_is_told_of(warpglass):
    profile = warpglass.profile(*guest(packaged_cupti("nvidia"), "before"))
    assert [copy["count"] for copy in profile.report["copies"]] == [50 + 4]
    assert "before the CUDA driver started" in notices(profile.report)["agent"]


def test_we_load_the_cupti_that_the_program_will(warpglass):
    program = (
        "import ctypes; ctypes.CDLL('libcuda.so.1').cuInit(0)\n"
        "print(*{line.split()[-1] for line in open('/proc/self/maps') if 'libcupti' in line})"
    )
    profile = warpglass.profile(sys.executable, "-c", program)
    assert Path(profile.stdout.strip()) == packaged_cupti("nvidia").resolve()


def test_cuda_12s_cupti_traces_and_counts(warpglass):
    cupti = packaged_cupti("triton")
    if cupti.suffix != ".12":
        pytest.skip("Triton's CUPTI is not CUDA 12's")
    profile = warpglass.profile(*obeying("launch first 5", "env", f"LD_PRELOAD={cupti}"))
    assert launches(profile.report) == {"first": (5, 2)}
    assert notices(profile.report) == {}


@pytest.mark.parametrize("place", ["inside", "around"])
@pytest.mark.parametrize(
    ("tool", "sign"),
    [("ncu --metrics launch__grid_size", "launch__grid_size"), ("compute-sanitizer", "0 errors")],
)
def test_nvidias_tools_keep_working(warpglass, tool, sign, place):
    if not shutil.which(tool.split()[0]):
        pytest.skip(f"{tool.split()[0]} is not installed")
    ours, theirs = [warpglass.program, "run", "-o", "a.wg", "--"], tool.split()
    tools = ours + theirs if place == "inside" else theirs + ours
    assert sign in warpglass.plain(*tools, *obeying("launch first 1")).stdout
    assert list(notices(warpglass.report("a.wg"))) == ["vendor_tool"]


@pytest.mark.usefixtures("gpu_cache")
def test_an_ordinary_user_counts_starts_and_stops():
    if os.geteuid() != 0:
        pytest.skip("the other tests run as an ordinary user already")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for part in ["bin", "lib", "tests/bin/cuda_server"]:
            (folder / part).parent.mkdir(parents=True, exist_ok=True)
            (shutil.copytree if "/" not in part else shutil.copy)(BUILD_DIR / part, folder / part)
        shutil.chown(folder, "nobody")
        warpglass = Warpglass(folder, {"HOME": "/nonexistent"})
        warpglass.program = folder / "as-nobody"
        drop = "setpriv --reuid=nobody --regid=nogroup --clear-groups --inh-caps=-all"
        warpglass.program.write_text(f'#!/bin/sh\nexec {drop} {folder}/bin/warpglass "$@"\n')
        warpglass.program.chmod(0o755)
        with serving(warpglass, ["--paused"], folder / "tests/bin/cuda_server") as server:
            server.do("launch first 2")
            warpglass.command("start")
            server.do("launch first 5")
            warpglass.command("stop", "--all")
            assert launches(server.report()) == {"first": (5, 2)}
            assert server.path.owner() == "nobody"
