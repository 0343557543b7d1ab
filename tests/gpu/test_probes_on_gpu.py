"""Spans, lifetimes and records change no output, however tangled or crowded the kernel."""

import re

import pytest

from harness import BUILD_DIR
from support import libraries
from support.setup import Skip

PROGRAMS = ["shapes", "crowded", "calls", "calls_linked"]
# One kind of probe at a time first, so that a failure tells which.
PROBES = {
    "lifetimes": ["-t", "funtime"],
    "block-spans": ["-t", "latency"],
    "read-spans": ["-t", "latency", "--option", "of=reads"],
    "blocks": ["-t", "itrace", "--buffer-size", "1M"],
    "values": ["-t", "memorytrace", "--option", "values=yes", "--buffer-size", "1M"],
    "all": ["-t", "simdprof,perftrace,latency,itrace,cachelineprof", "--buffer-size", "1M"],
}
PATIENT = {"WARPGLASS_WAIT_BUDGET": "200"}  # Tests may run side by side.
# Lanes whose last operand is false skip the read, though they pass the guard.
SKIPS_LANES = re.compile(r"LDG.*, !?P\d$")


def uninstrumented(profile):
    return {k["name"]: k["skip_reason"] for k in profile.kernels if not k["instrumented_launches"]}


@pytest.mark.parametrize("options", PROBES.values(), ids=PROBES)
@pytest.mark.parametrize("program", PROGRAMS)
def test_the_output_is_identical(warpglass, program, options):
    command = BUILD_DIR / f"tests/bin/cuda_{program}"
    profile = warpglass.profile(command, options=options, env=PATIENT)
    assert profile.stdout == warpglass.plain(command).stdout
    assert profile.kernels and not uninstrumented(profile)


@pytest.mark.parametrize("program", PROGRAMS)
def test_there_is_an_address_for_each_lane_that_is_counted(warpglass, program):
    options = ["-t", "hotspots,memorytrace", "--launches", "1", "--buffer-size", "512M"]
    profile = warpglass.profile(BUILD_DIR / f"tests/bin/cuda_{program}", options=options)
    compared = 0
    for kernel in profile.kernels:
        tools = kernel["tools"]
        if tools["memorytrace"]["coverage"]["cut_records"]:
            continue
        lanes = {row["id"]: row["enabled_lanes"] for row in tools["hotspots"]["instructions"]}
        for row in tools["memorytrace"].get("accesses", []):
            if not SKIPS_LANES.search(row["text"]):
                assert row["addresses"] == lanes[row["id"]], (kernel["name"], row["text"])
                compared += 1
    assert compared > 10


def test_library_kernels_give_identical_output(warpglass):
    try:
        command = libraries.several(["gemm", "attention", "cufft"])
    except Skip as reason:
        pytest.skip(str(reason))
    options = [*PROBES["all"], "--launches", "1"]
    warpglass.command("run", *options, "--", *command, env=libraries.NO_WAITING)
    profile = warpglass.profile(*command, options=options)
    plain = libraries.digests(warpglass.plain(*command).stdout)
    assert plain and libraries.digests(profile.stdout) == plain
    assert not uninstrumented(profile)
