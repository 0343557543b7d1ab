"""CUDA programs that end, fork, queue, ask and err in the ways that break profilers."""

import pytest

from agent_checks import ALL, profile_unchanged
from agent_support import PROGRAMS, TRACE, assert_bumps, timeline
from fault_checks import ProcessFaults

FAULTS = PROGRAMS / "cuda_agent_faults"


class TestProcess(ProcessFaults):
    api = "cuda"
    program = FAULTS
    pause_before_ending_ms = 1000
    daemon_arguments = ("spare-driver",)

    @pytest.fixture
    def agent(self, warpglass):
        return warpglass


def launches_of(warpglass, profile):
    return [x for x in timeline(warpglass, profile, "command") if x["kind"] == "launch"]


@pytest.mark.parametrize("options", [[], ALL], ids=["sampled", "all"])
def test_gated_launches_do_not_block(warpglass, options):
    # With one queue for each stream, the driver has room for them all.
    env = {"CUDA_DEVICE_MAX_CONNECTIONS": "32"}
    profile = profile_unchanged(warpglass, FAULTS, "gated", 16, 625, options=options, env=env)
    assert profile.stdout == "10001 launches\n"
    counted = profile.kernel("bump")["instrumented_launches"]
    assert counted >= 7
    assert_bumps(profile, launches=10_001, counted=counted)


def test_waits_across_streams(warpglass):
    profile = profile_unchanged(warpglass, FAULTS, "relay")
    assert profile.stdout == "100 launches\n"
    assert_bumps(profile, launches=100, counted=100)


def test_queries_get_the_drivers_answers(warpglass):
    profile = profile_unchanged(warpglass, FAULTS, "queries")
    assert profile.stdout.count("argument at") == 1
    assert_bumps(profile, launches=4, counted=4)


def test_mistakes_get_the_drivers_errors(warpglass):
    profile = profile_unchanged(warpglass, FAULTS, "mistakes")
    assert ": 0\n" not in profile.stdout
    assert_bumps(profile, launches=2, counted=2)


def test_a_launch_lies_between_its_call_and_its_wait(warpglass):
    profile = warpglass.profile(FAULTS, "launches", 100, 10_000, options=TRACE)
    calls = timeline(warpglass, profile, "call")
    waits = [call for call in calls if call["name"] == "cudaStreamSynchronize"]
    for launch, wait in zip(launches_of(warpglass, profile), waits[:100], strict=True):
        assert launch["enqueue_ns"] <= launch["start_ns"]
        assert launch["start_ns"] + launch["duration_ns"] <= wait["start_ns"] + wait["duration_ns"]


def test_launches_that_overlap_are_busy_once_and_in_queues_of_their_own(warpglass):
    profile = warpglass.profile(FAULTS, "overlap", options=TRACE)
    launches = launches_of(warpglass, profile)
    assert len({launch["queue"] for launch in launches}) == 3
    spans = [(x["start_ns"], x["start_ns"] + x["duration_ns"]) for x in launches]
    starts, ends = zip(*spans, strict=True)
    assert max(starts) < min(ends)
    copies = timeline(warpglass, profile, "command")
    copying = sum(x["duration_ns"] for x in copies if x["kind"] != "launch")
    assert profile.report["devices"][0]["busy_ns"] == max(ends) - min(starts) + copying


def test_ten_kilobytes_of_templates_stay_one_name(warpglass):
    profile = profile_unchanged(warpglass, FAULTS, "templates")
    [kernel] = profile.kernels
    assert len(kernel["name"]) > 10_000 and "100000999" in kernel["name"]
    assert_bumps(profile, launches=1, counted=1, name=kernel["name"])
    assert max(map(len, profile.stderr.splitlines())) < 300
