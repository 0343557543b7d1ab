"""Every instruction's counts equal Nsight Compute's, and counting changes no output."""

import csv
import os
import re
import shutil

import pytest

import random_kernels
from harness import BUILD_DIR, ROOT

NCU = os.environ.get("WARPGLASS_NCU") or "ncu"
# Nsight Compute's metrics, and our columns that must equal them.
METRICS = {
    "inst_executed": "warps",
    "thread_inst_executed": "lanes",
    "thread_inst_executed_true": "enabled_lanes",
}
# How often a warp asks for an mbarrier's phase, or for registers, depends on the other warps.
POLLS = re.compile(r"\b(SYNCS\.PHASECHK|USETMAXREG\.TRY_ALLOC)")
ONLY_WAITS = {"BRA", "NANOSLEEP", "NOP", "WARPSYNC", "YIELD"}
EXAMPLES = sorted(path.parent.name for path in ROOT.glob("examples/*/*.cu"))
FORMS = {
    f"{name}-{form}": [BUILD_DIR / "examples/cuda" / name, form, "--repeat", "2"]
    for name in EXAMPLES
    for form in ("slow", "fixed")
}
each_example = pytest.mark.parametrize("command", FORMS.values(), ids=FORMS)


def ncu_counts(warpglass, command):
    """By kernel and address, the counts of each kernel's first launch, where they are not zero."""
    log = warpglass.folder / "ncu.csv"
    warpglass.plain(
        *[NCU, "--metrics", ",".join(METRICS), "--kernel-id", ":::1", "--clock-control", "none"],
        *["--kernel-name-base", "mangled"],  # Else one launch stands for all of a template.
        *["--page", "source", "--csv", "--print-kernel-base", "mangled", "--log-file", log],
        *command,
    )
    kernels = {}
    for row in csv.reader(log.read_text().splitlines()):
        if row[:1] == ["Kernel Name"]:
            counts = kernels[row[1]] = {}
            start = None
        elif row[:1] == ["Address"]:
            columns = [row.index(metric) for metric in METRICS]
        elif row and re.fullmatch("0x[0-9a-f]+", row[0]):
            start = start or int(row[0], 16)
            values = tuple(int(row[column].replace(",", "")) for column in columns)
            if any(values):
                counts[int(row[0], 16) - start] = values
    return kernels


def both_counts(warpglass, command):
    if not shutil.which(NCU):
        pytest.skip("Nsight Compute is not installed (WARPGLASS_NCU can name it)")
    expected = ncu_counts(warpglass, command)
    assert expected and all(expected.values())
    return warpglass.profile(*command, options=["--launches", "1"]), expected


def outside_wait_loops(rows):
    """Leaves out each block that polls, and in such kernels those that only jump or sleep."""
    waiting = {row["block"] for row in rows if POLLS.search(row["text"])}
    if not waiting:
        return rows
    working = {row["block"] for row in rows if row["opcode"] not in ONLY_WAITS}
    return [row for row in rows if row["block"] in working - waiting]


def compare_counts(warpglass, command):
    """By kernel, each instruction's text with our counts and Nsight Compute's."""
    profile, expected = both_counts(warpglass, command)
    assert {k["mangled_name"]: k["skip_reason"] for k in profile.kernels} == dict.fromkeys(expected)
    pairs = {}
    for kernel in profile.kernels:
        theirs = expected[kernel["mangled_name"]]
        rows = kernel["tools"]["hotspots"]["instructions"]
        assert theirs.keys() <= {row["address"] for row in rows}
        pairs[kernel["name"]] = [
            (
                f"{row['address']:#x} {row['text']}",
                tuple(row[column] for column in METRICS.values()),
                theirs.get(row["address"], (0, 0, 0)),
            )
            for row in outside_wait_loops(rows)
        ]
    return pairs


def check_output(warpglass, command):
    profile = warpglass.profile(*command, options=["--launches", "all"])
    assert profile.stdout == warpglass.plain(*command).stdout
    assert profile.kernels
    for kernel in profile.kernels:
        assert kernel["instrumented_launches"] == kernel["launches"], kernel["skip_reason"]


def check_tangled_code(warpglass, command):
    """Lane counts must be equal. Whether two parts of a warp reach a meeting point together is up
    to the scheduler, which any probe can sway, Nsight Compute's too; so warps get 0.5%."""
    check_output(warpglass, command)
    for name, rows in compare_counts(warpglass, command).items():
        assert [row for row in rows if row[1][1:] != row[2][1:]] == [], name
        apart = sum(abs(ours[0] - theirs[0]) for _, ours, theirs in rows)
        total = sum(theirs[0] for _, _, theirs in rows)
        print(f"{name}: {apart} of {total} warp instructions differ")
        assert apart <= total / 200, name


@each_example
def test_an_examples_counts_equal_nsight_computes(warpglass, command):
    for name, rows in compare_counts(warpglass, command).items():
        assert [row for row in rows if row[1] != row[2]] == [], name


@each_example
def test_an_examples_output_is_identical_with_every_launch_counted(warpglass, command):
    check_output(warpglass, command)


@pytest.mark.parametrize("program", ["shapes", "crowded", "calls"])
def test_each_shape_of_code(warpglass, program):
    check_tangled_code(warpglass, [BUILD_DIR / f"tests/bin/cuda_{program}"])


def lanes_by_function(kernel):
    """As Nsight Compute lists a separately compiled function: from an address of its own."""
    functions, starts = {}, {}
    for row in kernel["tools"]["hotspots"]["instructions"]:
        address = row["address"] - starts.setdefault(row["function"], row["address"])
        if row["lanes"]:
            counts = functions.setdefault(row["function"], {})
            counts[address] = (row["lanes"], row["enabled_lanes"])
    return list(functions.values())


@pytest.mark.parametrize("build", ["linked", "debug"])
def test_separately_compiled_functions(warpglass, build):
    command = [BUILD_DIR / f"tests/bin/cuda_calls_{build}"]
    check_output(warpglass, command)
    profile, expected = both_counts(warpglass, command)
    ours = [function for kernel in profile.kernels for function in lanes_by_function(kernel)]
    # It lists every kernel, but only some of their functions.
    names = [kernel["mangled_name"] for kernel in profile.kernels]
    for name in [*names, next(name for name in expected if "choose" in name)]:
        assert {address: counts[1:] for address, counts in expected[name].items()} in ours, name
    assert "called by pointer" in " ".join(notice["text"] for notice in profile.report["notices"])


def test_a_failed_assertion_reads_as_it_does_without_us(warpglass):
    command = [BUILD_DIR / "tests/bin/cuda_calls", "fail"]
    profile = warpglass.profile(*command, check=False)
    assert profile.stdout == "failed: cudaErrorAssert\n"
    assert "Assertion `i < limit` failed" in profile.stderr


@pytest.mark.parametrize("seed", [1, 2])
def test_random_kernels(warpglass, seed):
    if not shutil.which("nvcc"):
        pytest.skip("nvcc is not on PATH")
    (warpglass.folder / "random.cu").write_text(random_kernels.program(seed, kernels=24))
    warpglass.plain("nvcc", "-arch=sm_90", "random.cu", "-o", "random")
    check_tangled_code(warpglass, ["./random"])
