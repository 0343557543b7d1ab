"""OpenCL kernels on NVIDIA's platform get native counts, of the very code that the driver runs."""

import ctypes
import functools
import json
import re
import shutil
import sqlite3
import struct
import sys
from dataclasses import dataclass

import pytest

from agent_support import ANSWERS, COMMANDS, COUNT_ALL, FAULTS, TRACE, assert_bumps, timeline
from harness import BUILD_DIR, Profile, Warpglass, require
from opencl_nvidia_jobs import CROWDED, GROUPS, NCU_LAUNCHES, OPTIONS, earlier_jobs, write_header
from test_against_ncu import METRICS, NCU, ncu_counts
from test_opencl_counts import CLOSED_FORMS, PROGRAMS, totals

DRIVER = "libnvidia-opencl.so.1"


def on_nvidia(folder, cache):
    """Sees only NVIDIA's platform, whose cache of compiled code starts empty."""
    try:
        ctypes.CDLL(DRIVER)
    except OSError:
        pytest.skip("NVIDIA's OpenCL driver is not installed")
    (folder / "vendors").mkdir()
    (folder / "vendors/nvidia.icd").write_text(DRIVER)
    env = {"OCL_ICD_VENDORS": f"{folder}/vendors/", "CUDA_CACHE_PATH": f"{folder}/driver"}
    warpglass = Warpglass(folder, {**env, "WARPGLASS_CACHE_DIR": str(cache)})
    warpglass.env.pop("OCL_ICD_FILENAMES", None)
    return warpglass


@pytest.fixture
def warpglass(tmp_path, gpu_cache):
    return on_nvidia(tmp_path, gpu_cache)


def drivers_cubins(warpglass):
    """An entry of the driver's cache is a header with the key's length, the key and the value."""
    entries = [path.read_bytes() for path in warpglass.folder.glob("driver/*/*/*")]
    values = [entry[28 + struct.unpack_from("<Q", entry, 4)[0] :] for entry in entries]
    return {value for value in values if value.startswith(b"\x7fELF")}


def counted_cubins(profile):
    """By kernel, the cubin that its twin was made from."""
    sql = (
        "SELECT name, bytes FROM twins JOIN code ON code.id = code JOIN kernels k ON k.id = kernel"
    )
    return dict(sqlite3.connect(profile.path).execute(sql))


@dataclass
class Runs:
    """One command, without Warpglass and with every launch counted."""

    output: str
    errors: str
    cubins: set
    profile: Profile

    @staticmethod
    def of(warpglass, *command):
        plain = warpglass.plain(*command)
        cubins = drivers_cubins(warpglass)
        return Runs(
            plain.stdout, plain.stderr, cubins, warpglass.profile(*command, options=COUNT_ALL)
        )

    def assert_alike(self):
        assert self.profile.stdout.splitlines() == self.output.splitlines()
        assert self.profile.stderr.count("warning") <= self.errors.count("warning")
        counted = counted_cubins(self.profile)
        assert counted
        assert [name for name, cubin in counted.items() if cubin not in self.cubins] == []

    def printed(self, kernel):
        return [x.split() for x in self.profile.stdout.splitlines() if x.startswith(f"{kernel} ")]


@functools.cache
def run_group(group, cache):
    """A group's jobs share a process, since a context is slow to make."""
    folder = cache.with_name(f"jobs-{group}")
    folder.mkdir()
    warpglass = on_nvidia(folder, cache)

    def command(listed):
        (warpglass.folder / "jobs.json").write_text(json.dumps(listed))
        return sys.executable, PROGRAMS / "bare_job.py", "jobs.json"

    if group == "origins":
        write_header(warpglass.folder)
        warpglass.plain(*command(earlier_jobs()))
        (cubin,) = [each for each in drivers_cubins(warpglass) if b".text.from_cubin" in each]
        (warpglass.folder / "from_cubin").write_bytes(cubin)
    return Runs.of(warpglass, *command(list(GROUPS[group]())))


@pytest.fixture
def runs(request, gpu_cache):
    return run_group(request.param, gpu_cache)


def on_jobs(*groups):
    return pytest.mark.parametrize("runs", groups, indirect=True)


def assert_counted(profile, name, lines=True):
    kernel = profile.kernel(name)
    assert kernel["skip_reason"] is None, name
    assert kernel["instrumented_launches"] == kernel["launches"], name
    assert kernel["counts"]["level"] == "native"
    assert bool(kernel["lines"]) == lines, name


def text_of_lines(profile, name):
    sql = "SELECT path, text FROM files JOIN sources ON sources.id = source"
    texts = dict(sqlite3.connect(profile.path).execute(sql))
    lines = profile.kernel(name)["lines"]
    return "\n".join(texts[row["file"]].split("\n")[row["line"] - 1] for row in lines)


@on_jobs(*GROUPS)
def test_outputs_errors_binaries_and_machine_code_are_the_same(runs):
    runs.assert_alike()
    assert [caveat["code"] for caveat in runs.profile.report["caveats"]] == ["slower"]
    assert [process["api"] for process in runs.profile.report["processes"]] == ["opencl"]


@on_jobs("forms")
def test_counts_equal_closed_forms(runs):
    assert "lane five read" in runs.profile.stdout
    expected = {each["kernel"]: [4 * i, 4 * o, flops] for each, i, o, flops in CLOSED_FORMS}
    expected["vectors"] = [12 * 1024, 12 * 1024, 6 * 1024]  # The unused fourth elements are gone.
    found = {name: list(totals(runs.profile, name)) for name in expected}
    found["cube"][2] = expected["cube"][2]  # A division takes several operations.
    assert found == expected
    for name in expected:
        assert_counted(runs.profile, name)


@on_jobs("forms")
def test_counts_equal_nsight_computes_for_the_same_ptx_under_cuda(warpglass, runs):
    require(shutil.which(NCU), "Nsight Compute")
    names = [each["kernel"] for each in NCU_LAUNCHES]
    (warpglass.folder / "launches.json").write_text(json.dumps(NCU_LAUNCHES))
    ours = {
        name: {
            row["address"]: tuple(row[column] for column in METRICS.values())
            for row in runs.profile.kernel(name)["tools"]["hotspots"]["instructions"]
            if row["warps"]
        }
        for name in names
    }
    ptx = runs.profile.path.with_name("closed_forms.ptx")
    command = [sys.executable, PROGRAMS / "through_cuda.py", "launches.json", ptx]
    assert ours == ncu_counts(warpglass, command)


@pytest.mark.parametrize("name", OPTIONS)
@on_jobs("options")
def test_build_options(runs, name):
    # Without optimisation, asking for lines changes the code.
    assert_counted(runs.profile, name, lines=name != "unoptimised")


@pytest.mark.parametrize("lanes", [1000, 1009])
@on_jobs("shapes")
def test_a_group_size_left_to_the_driver(runs, lanes):
    group = int(float(runs.printed(f"lanes_{lanes}")[0][2]))
    first = runs.profile.kernel(f"lanes_{lanes}")["tools"]["hotspots"]["instructions"][0]
    assert (first["lanes"], first["warps"]) == (lanes, lanes // group * -(-group // 32))


@pytest.mark.parametrize("name", [*CROWDED, "required"])
@on_jobs("shapes")
def test_kernels_are_counted_beside_launches_that_fail(runs, name):
    assert any(words[-1] == "-54" for words in runs.printed(name))
    assert runs.profile.kernel(name)["instrumented_launches"] >= 2


@on_jobs("state")
def test_images_samplers_constants_and_local_memory(runs):
    assert_counted(runs.profile, "everything")
    assert totals(runs.profile, "everything")[1] == 4000


@pytest.mark.parametrize("way", ["built", "linked"])
@on_jobs("state")
def test_only_kernels_that_reach_a_variable_are_skipped(runs, way):
    assert "variable calls" in runs.profile.kernel(f"remembers_{way}")["skip_reason"]
    assert_counted(runs.profile, f"forgets_{way}")


@pytest.mark.parametrize("name", ["linked", "includes", "includes_from_afar"])
@on_jobs("origins")
def test_other_units_and_headers_have_lines(runs, name):
    assert totals(runs.profile, name) == (4000, 4000, 1000)
    text = text_of_lines(runs.profile, name)
    assert "in[i] * SCALE" in text and "if (i < n)" in text
    assert ("i % 7" in text) == (name == "linked")


@pytest.mark.parametrize("name", ["from_ptx", "from_ptx_with_lines", "from_cubin"])
@on_jobs("origins")
def test_programs_from_binaries(runs, name):
    assert_counted(runs.profile, name, lines=name.endswith("lines"))
    assert totals(runs.profile, name) == (4000, 4000, 1000)


# Each kernel's global bytes loaded and stored in one launch, for a size of n.
EXAMPLES = {
    "copies": lambda n: {"settle": (4 * n, 4 * n)},
    "divergence": lambda n: {"move_particles": (8 * n, 4 * n)},
    "mandelbrot": lambda n: dict.fromkeys(["mandelbrot", "mandelbrot_hypot"], (0, 4 * n * n)),
    "matmul": lambda n: {
        "matmul_naive": (8 * n**3, 4 * n * n),
        "matmul_tiled": (8 * n * n * -(-n // 16), 4 * n * n),
    },
    "reduction": lambda n: dict.fromkeys(["sum_atomic", "sum_tree"], (4 * n, 0)),
    "saxpy": lambda n: {"saxpy": (8 * n, 4 * n)},
    "stencil": lambda n: {
        "blur_square": (4 * 81 * n * n, 4 * n * n),
        **dict.fromkeys(["blur_rows", "blur_columns"], (4 * 9 * n * n, 4 * n * n)),
    },
    "strided": lambda n: dict.fromkeys(["add_by_columns", "add_by_rows"], (8 * n * n, 4 * n * n)),
    "tiny_launches": lambda n: {
        "scale_one_row": (4 * n, 4 * n),
        "scale_all_rows": (8 * n * n, 4 * n * n),
    },
    "transpose": lambda n: dict.fromkeys(
        ["transpose_conflicts", "transpose_padded"], (4 * n * n, 4 * n * n)
    ),
}


@pytest.mark.parametrize("form", ["slow", "fixed"])
@pytest.mark.parametrize("name", EXAMPLES)
def test_an_example(warpglass, name, form):
    size = 333
    example = BUILD_DIR / "examples/opencl" / name
    both = Runs.of(warpglass, example, form, "--size", size, "--repeat", 2)
    both.assert_alike()
    profile = both.profile
    for kernel in profile.kernels:
        assert_counted(profile, kernel["name"])
        expected = [kernel["launches"] * x for x in EXAMPLES[name](size)[kernel["name"]]]
        assert list(totals(profile, kernel["name"])[:2]) == expected
        assert all(row["file"].endswith(f"{name}/{name}.cl") for row in kernel["lines"])


CLPEAK_KERNELS = {
    "global-bandwidth": 10,
    "compute-sp": 5,
    "compute-dp": 5,
    "compute-integer": 5,
    "compute-intfast": 5,
    "kernel-latency": 1,
}


@pytest.mark.parametrize("part", CLPEAK_KERNELS)
def test_clpeak(warpglass, part):
    require(shutil.which("clpeak"), "clpeak")
    profile = warpglass.profile("clpeak", f"--{part}")
    assert len(profile.kernels) == CLPEAK_KERNELS[part]
    for kernel in profile.kernels:
        assert kernel["instrumented_launches"] and kernel["lines"], kernel["skip_reason"]
    assert set(counted_cubins(profile).values()) <= drivers_cubins(warpglass)


@pytest.mark.parametrize("scenario", ["queues", "references", "teardown"])
def test_answers_and_errors_are_the_drivers_own(warpglass, scenario):
    Runs.of(warpglass, ANSWERS, scenario).assert_alike()


@pytest.mark.parametrize("scenario", ["buffers", "images", "svm"])
def test_each_command_has_its_kind_size_and_time(warpglass, scenario):
    profile = warpglass.profile(COMMANDS, scenario, options=TRACE)
    calls = {call["call"]: call for call in timeline(warpglass, profile, "call")}
    commands = sorted(timeline(warpglass, profile, "command"), key=lambda x: x["enqueue_ns"])
    recorded = [f"{calls[x['call']]['name']} {x['kind']} {x['bytes']}" for x in commands]
    assert recorded == profile.stdout.splitlines()
    assert [command for command in commands if command["state"] != "completed"] == []


def test_times_are_those_of_the_programs_own_events(warpglass):
    example = BUILD_DIR / "examples/opencl/saxpy"
    profile = warpglass.profile(example, "fixed", "--size", 1 << 22, "--time", options=TRACE)
    launches = [x for x in timeline(warpglass, profile, "command") if x["kind"] == "launch"]
    theirs = [int(time) for time in re.findall(r"device_ns=(\d+)", profile.stderr)]
    assert [x["duration_ns"] for x in launches[1:]] == theirs != []
    waits = [x for x in timeline(warpglass, profile, "call") if x["kind"] == "wait"]
    for each in launches:
        wait = next(x for x in waits if x["start_ns"] > each["enqueue_ns"])
        slack = 100_000
        assert (
            each["enqueue_ns"] <= each["start_ns"] <= wait["start_ns"] + wait["duration_ns"] + slack
        )


@pytest.mark.parametrize(
    ("scenario", "launches", "counted"),
    [
        ("threads 1000", 8000, 7),
        ("end event _exit", 16, 3),
        ("gated in-order 1000", 1000, 5),
        ("gated out-of-order 1000", 1000, 5),
    ],
)
def test_threads_abrupt_ends_and_gates(warpglass, scenario, launches, counted):
    assert_bumps(warpglass.profile(FAULTS, *scenario.split(), check=False), launches, counted)


def test_commands_that_never_start(warpglass):
    commands = warpglass.profile(FAULTS, "abandon", "exit").report["commands"]
    assert {state: n for state, n in commands.items() if n} == {"completed": 5, "incomplete": 3}


def test_doctor(warpglass):
    assert "(NVIDIA CUDA): times and counts" in warpglass.command("doctor").stdout
