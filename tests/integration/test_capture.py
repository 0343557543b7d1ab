"""`run --capture` saves all that a launch needs, and the program cannot tell."""

import re
import shutil
import signal
import sys

import pytest

from agent_support import ANSWERS
from harness import intel_runtime, pocl_runtime, require
from replay_support import (
    ALL,
    ARGUMENT_KERNELS,
    HEADERS,
    IMAGE_KERNELS,
    PROGRAMS,
    assert_all_match,
    capture,
    ints_in,
    replay,
    scenarios,
    verdicts,
    write_files,
)
from test_opencl_real_programs import mixed

EMULATOR = ("--device", "oclgrind")


def other_runtime(runtime):
    return (pocl_runtime() if runtime.name == "intel" else intel_runtime()).env


def notices(profile):
    return " ".join(notice["text"] for notice in profile.report["notices"])


def test_every_kind_of_argument_replays_on_every_device(warpglass, runtime):
    profile = capture(warpglass, *scenarios("arguments", "images"))
    kernels = ARGUMENT_KERNELS + IMAGE_KERNELS
    assert_all_match(replay(warpglass, profile.path), kernels)
    assert_all_match(replay(warpglass, profile.path, env=other_runtime(runtime)), kernels)
    assert_all_match(replay(warpglass, profile.path, *EMULATOR), kernels)
    # The buffer that the host may not read, then a part of it.
    warpglass.command("replay", profile.path, "--index", "6-7", "--extract", "out")
    for launch, first in (("launch-6", 0), ("launch-7", 1024)):
        before = ints_in(warpglass.folder / "out" / launch / "argument-0.before")
        after = ints_in(warpglass.folder / "out" / launch / "argument-0.after")
        assert before[:65] == list(range(first, first + 65))
        assert after == [value + 1 for value in before[:64]] + before[64:]


def test_gates_and_other_queues_neither_hang_nor_spoil_the_outputs(warpglass, runtime):
    profile = capture(warpglass, *scenarios("gated", "overwritten"), timeout=120)
    assert profile.stdout.count("still gated True") == 2
    assert_all_match(replay(warpglass, profile.path), ["bump"] * (2 * 41 + 2))


def test_a_launchs_event_answers_as_its_own(warpglass, runtime):
    profile = capture(warpglass, *scenarios("events"))
    assert "callback 0 4592" in profile.stdout  # CL_COMMAND_NDRANGE_KERNEL
    launches = replay(warpglass, profile.path, "--list")["launches"]
    assert [launch["launch"] for launch in launches] == [1, 2]
    assert f"took {launches[0]['captured']['time_ns']}\n" in profile.stderr
    assert "1 more never started" in notices(profile)
    assert "not captured" not in notices(profile)


@pytest.mark.parametrize("scenario", ["queues", "teardown", "errors"])
def test_answers_and_errors_are_the_drivers_own(warpglass, runtime, scenario):
    assert re.match(r"captured \d+ launch", notices(capture(warpglass, ANSWERS, scenario)))


def test_a_header_named_by_a_macro_is_found_without_clang(warpglass, runtime):
    project = warpglass.folder / "project"
    write_files(project, HEADERS)
    no_clang = {"WARPGLASS_LLVM_VERSION": "0"}
    profile = capture(warpglass, *scenarios("headers"), cwd=project, env=no_clang)
    shutil.rmtree(project)
    assert_all_match(replay(warpglass, profile.path), ["included"])


def test_headers_come_along(warpglass, runtime):
    project = warpglass.folder / "project"
    write_files(project, HEADERS | {"include/elsewhere.h": "// For another device.\n"})
    profile = capture(warpglass, *scenarios("headers", "linked"), cwd=project)
    shutil.rmtree(project)
    assert_all_match(replay(warpglass, profile.path), ["included", "linked"])
    assert_all_match(replay(warpglass, profile.path, *EMULATOR), ["included", "linked"])

    out = warpglass.folder / "out"
    warpglass.command("replay", profile.path, "--extract", out)
    assert ints_in(out / "launch-1/argument-0.after")[0] == 11111
    assert len(list(out.rglob("elsewhere.h"))) == 1
    next(out.rglob("deep.h")).write_text("#define DEEP 20\n")
    next(out.rglob("step.h")).write_text("#define STEP 4\n")
    report = replay(warpglass, profile.path, "--source", out, status=1)
    firsts = [launch["edited"]["differences"][0]["first"] for launch in report["launches"]]
    assert [(each["expected"], each["actual"]) for each in firsts] == [
        ("11111", "11121"),
        ("21", "28"),
    ]
    again = warpglass.command("replay", profile.path, "--extract", out, check=False)
    assert (again.returncode, "with other contents" in again.stderr) == (2, True)


def test_a_binary_replays_on_its_driver_or_with_its_source(warpglass, runtime):
    warpglass.plain(*scenarios("save_binary"))
    profile = capture(warpglass, *scenarios("binary"))
    assert "cached was loaded as a binary" in notices(profile)
    assert_all_match(replay(warpglass, profile.path), ["cached"])
    text = warpglass.command("replay", profile.path, *EMULATOR, check=False)
    assert (text.returncode, "--source" in text.stdout) == (2, True)
    source = "kernel void cached(global int* data) { data[get_global_id(0)] += 4; }"
    write_files(warpglass.folder, {"cached.cl": source})
    assert_all_match(
        replay(warpglass, profile.path, *EMULATOR, "--source", "cached.cl"), ["cached"]
    )


def test_spirv_replays_also_where_only_spir_is_taken(warpglass):
    source = "kernel void portable(global int* data) { data[get_global_id(0)] += 6; }"
    write_files(warpglass.folder, {"kernel.cl": source})
    require(shutil.which("llvm-spirv-15"), "llvm-spirv-15")
    flags = "-c -target spir64 -emit-llvm -O2 -cl-std=CL1.2 -Xclang -finclude-default-header"
    warpglass.plain("clang-15", *flags.split(), "kernel.cl", "-o", "kernel.bc")
    warpglass.plain("llvm-spirv-15", "kernel.bc", "-o", "kernel.spv")
    intel = intel_runtime().env
    profile = capture(warpglass, *scenarios("spirv"), env=intel)
    assert_all_match(replay(warpglass, profile.path, env=intel), ["portable"])
    assert_all_match(replay(warpglass, profile.path), ["portable"])


def test_pointers_in_shared_virtual_memory_move_with_it(warpglass, runtime):
    profile = capture(warpglass, *scenarios("svm"))
    assert_all_match(replay(warpglass, profile.path), ["inside", "follow"])
    report = replay(warpglass, profile.path, *EMULATOR, status=2)
    assert verdicts(report) == [("inside", "exact"), ("follow", "failed")]
    assert "holds pointers" in report["launches"][1]["original"]["failure"]["cause"]


def test_unified_memory_is_captured_and_the_hosts_own_is_refused(warpglass):
    profile = capture(warpglass, *scenarios("unified"), env=intel_runtime().env)
    assert "inside was not captured: it takes a pointer to the host's own" in notices(profile)
    assert_all_match(replay(warpglass, profile.path), ["inside", "held"])
    warpglass.command("replay", profile.path, "--extract", "out")
    assert ints_in(warpglass.folder / "out/launch-2/memory-0.after")[:2] == [4, 5]


def test_a_kernel_that_crashes_the_program_can_be_examined(warpglass):
    profile = warpglass.profile(
        *scenarios("simple", "crash"), options=["--capture", *ALL], check=False
    )
    assert profile.report["runs"][0]["signal"] == signal.SIGSEGV
    text = warpglass.command("replay", profile.path, "--runs", "0", check=False)
    assert text.returncode == 2
    assert "crashed with SIGSEGV" in text.stdout
    assert "6 launches matched exactly, 1 failed" in text.stdout
    (launch,) = replay(warpglass, profile.path, "--filter", "wild", *EMULATOR)["launches"]
    assert launch["outputs"] == "unchecked"
    assert re.search(r"Invalid write.*At line 2\b", launch["original"]["printed"], re.DOTALL)


def test_a_capture_outlives_warpglass(warpglass):
    command = scenarios("simple", "kill_parent")
    run = warpglass.command("run", "--capture", "-o", "lost.wg", "--", *command, check=False)
    assert run.returncode == -signal.SIGKILL
    assert "recovers it" in warpglass.command("replay", "lost.wgc", check=False).stderr
    warpglass.report("lost.wg")
    assert_all_match(replay(warpglass, "lost.wgc"), ["bump", "bump", "scale"])


def test_launches_are_chosen_and_equal_contents_stored_once(warpglass):
    def chosen(*options):
        profile = warpglass.profile(*scenarios("simple"), options=["--capture", *options])
        launches = replay(warpglass, profile.path, "--list")["launches"]
        return profile, [(each["kernel"], each["launch"]) for each in launches]

    profile, launches = chosen()
    assert launches == [("bump", 1), ("bump", 4), ("scale", 1)]
    assert all(kernel["instrumented_launches"] == 0 for kernel in profile.kernels)
    profile, launches = chosen("--filter", "b*", "--launches", "2-3", "-t", "hotspots")
    assert launches == [("bump", 2), ("bump", 3)]
    assert profile.kernel("bump")["counts"]["global_store_bytes"] == 2 * 256
    assert_all_match(replay(warpglass, profile.path), ["bump", "bump"])
    # A zstd frame for the index, and one for each state of the buffer.
    assert profile.path.with_suffix(".wgc").read_bytes().count(b"\x28\xb5\x2f\xfd") == 1 + 3

    nothing = warpglass.profile(*scenarios("simple"), options=["--capture", "--filter", "none"])
    assert "no launch was captured" in notices(nothing)
    assert "bump and scale" in notices(nothing)
    assert not nothing.path.with_suffix(".wgc").exists()


def test_a_launch_that_has_no_room_runs_uncaptured(warpglass):
    limited = ("sh", "-c", 'ulimit -f 8000; exec "$@"', "sh", *scenarios("overwritten", "simple"))
    profile = capture(warpglass, *limited, options=())
    assert "bump was not captured: there is too little room" in notices(profile)
    assert_all_match(replay(warpglass, profile.path), ["bump", "bump", "scale"])


FFMPEG = "ffmpeg -v error -init_hw_device opencl=cl -filter_hw_device cl -filter_complex"
REAL_PROGRAMS = {
    "ffmpeg": (
        *FFMPEG.split(),
        mixed("overlay_opencl=16:8,unsharp_opencl,avgblur_opencl=3"),
        "-f",
        "md5",
        "-",
    ),
    "pyopencl": (sys.executable, PROGRAMS / "scan.py"),
    "clblast": ("clblast_test_xaxpy", "-q"),
}


@pytest.mark.parametrize("name", REAL_PROGRAMS)
def test_real_programs(warpglass, name):
    command = REAL_PROGRAMS[name]
    require(shutil.which(command[0]), command[0])
    profile = warpglass.profile(*command, options=["--capture"], env={"PYOPENCL_NO_CACHE": "1"})
    assert "not captured" not in notices(profile)
    report = replay(warpglass, profile.path)
    assert {each["kernel"] for each in report["launches"]} == {k["name"] for k in profile.kernels}
    assert report["outputs"] == "exact"
