"""OpenCL programs that end, fork, queue and wait in the ways that break profilers."""

import pytest

from agent_support import (
    BUMP_BYTES,
    COUNT_ALL,
    FAULTS,
    TRACE,
    assert_bumps,
    mock,
    tally,
    timeline,
)
from fault_checks import ProcessFaults, launches_by, profile_under_tsan
from report_checks import (
    HOSTILE_NAMES,
    assert_hostile_names_stay_text,
    assert_overlap_is_counted_once_and_drawn_apart,
)


class TestProcess(ProcessFaults):
    api = "opencl"
    program = FAULTS

    @pytest.fixture
    def agent(self, warpglass):
        return warpglass


@pytest.mark.parametrize("way", ["finish", "event", "read", "poll", "other-queue"])
def test_exit_without_handlers_after_any_wait_loses_nothing(warpglass, runtime, way):
    profile = warpglass.profile(FAULTS, "end", way, "_exit", check=False)
    assert profile.returncode == 7
    assert_bumps(profile, launches=16, counted=3)


def test_exit_from_a_signal_handler(warpglass):
    profile = warpglass.profile(FAULTS, "exit-in-handler", env=mock(), options=TRACE, check=False)
    assert profile.returncode == 5
    assert profile.report["commands"]["completed"] >= 20
    assert profile.report["processes"][0]["end_ns"] is not None


@pytest.mark.parametrize("ending", ["exit", "kill"])
def test_commands_that_nobody_waits_for_or_that_never_start(warpglass, runtime, ending):
    profile = warpglass.profile(FAULTS, "abandon", ending, check=ending == "exit")
    states = {state: count for state, count in profile.report["commands"].items() if count}
    assert states == {"completed": 5, "incomplete": 3}
    assert profile.kernel("bump")["instrumented_launches"] == 2


def test_a_child_goes_on_with_its_parents_queue(warpglass):
    profile = warpglass.profile(FAULTS, "inherit", env=mock(), options=TRACE)
    assert launches_by(warpglass, profile, "pid") == [7, 10]
    assert_bumps(profile, launches=17, counted=0)


def test_eight_threads_lose_nothing(warpglass, runtime):
    profile = warpglass.profile(FAULTS, "threads", 1000)
    assert profile.stdout == "8000 launches\n"
    assert_bumps(profile, launches=8000, counted=7)
    calls = timeline(warpglass, profile, "call")
    threads = [call["thread"] for call in calls if call["name"] == "clEnqueueNDRangeKernel"]
    assert [threads.count(thread) for thread in set(threads)] == [1000] * 8


@pytest.mark.parametrize("launches", ["sampled", "1-4000"])
def test_eight_threads_are_clean_under_thread_sanitizer(warpglass, launches):
    settings = {"env": mock(il="SPIR-V_1.2"), "options": ["--launches", launches]}
    profile = profile_under_tsan(warpglass, "opencl", FAULTS, "threads", 2500, **settings)
    kernel = profile.kernel("bump")
    assert (kernel["launches"], kernel["untimed_launches"]) == (20_000, 0)
    assert kernel["instrumented_timing"]["samples"] >= 8


@pytest.mark.parametrize("order", ["in-order", "out-of-order"])
def test_ten_thousand_gated_launches(warpglass, runtime, order):
    assert_bumps(warpglass.profile(FAULTS, "gated", order, 10_000), launches=10_000, counted=7)


@pytest.mark.parametrize("order", ["in-order", "out-of-order"])
def test_a_backlog_costs_no_more_for_each_enqueue(warpglass, order):
    profile = warpglass.profile(FAULTS, "gated", order, 50_000, env=mock(tally="1"), options=TRACE)
    assert_bumps(profile, launches=50_000, counted=0)
    assert tally(profile)["status_queries"] <= 3 * 50_000


@pytest.mark.parametrize("order", ["in-order", "out-of-order"])
def test_a_backlog_that_empties_the_pool_costs_no_more_for_each_enqueue(warpglass, order):
    env = mock(tally="1", il="SPIR-V_1.2")
    profile = warpglass.profile(FAULTS, "gated", order, 25_000, env=env, options=COUNT_ALL)
    assert tally(profile)["originals"] > 1000
    assert tally(profile)["status_queries"] <= 15 * 25_000


def test_launches_run_unmodified_once_the_pool_is_empty(warpglass):
    profile = warpglass.profile(FAULTS, "gated", "in-order", 25_000, options=COUNT_ALL)
    counted = profile.kernel("bump")["instrumented_launches"]
    assert 2000 < counted < 25_000
    assert_bumps(profile, launches=25_000, counted=counted)


def test_a_counted_launch_that_is_cancelled(warpglass, runtime):
    profile = warpglass.profile(FAULTS, "cancel")
    assert profile.stdout == "-14\n3 launches\n"
    kernel = profile.kernel("bump")
    assert (kernel["untimed_launches"], kernel["instrumented_launches"]) == (1, 1)
    assert kernel["counts"]["global_store_bytes"] == BUMP_BYTES


def test_commands_that_overtake_a_backlog(warpglass):
    commands = warpglass.profile(FAULTS, "overtake", env=mock(), options=TRACE).report["commands"]
    assert (commands["completed"], commands["incomplete"]) == (10, 1000)


@pytest.mark.parametrize("scenario", ["relay in-order", "relay out-of-order", "chain"])
def test_waits_across_queues_and_enqueues_from_callbacks(warpglass, runtime, scenario):
    profile = warpglass.profile(FAULTS, *scenario.split(), options=COUNT_ALL)
    assert profile.stdout == "100 launches\n"
    assert_bumps(profile, launches=100, counted=100)


@pytest.mark.parametrize("clock", ["offset", "drift", "wrap"])
def test_a_command_lies_between_its_enqueue_and_its_wait(warpglass, clock):
    profile = warpglass.profile(FAULTS, "launches", 100, 2000, env=mock(clock=clock), options=TRACE)
    launches = [x for x in timeline(warpglass, profile, "command") if x["kind"] == "launch"]
    waits = [x for x in timeline(warpglass, profile, "call") if x["name"] == "clFinish"]
    assert len(launches) == 100
    for launch, wait in zip(launches, waits, strict=True):
        assert launch["duration_ns"] == pytest.approx(20_000, abs=25)
        assert launch["enqueue_ns"] <= launch["start_ns"]
        assert launch["start_ns"] + launch["duration_ns"] <= wait["start_ns"] + wait["duration_ns"]


def test_a_clock_that_gives_zero_is_flagged(warpglass):
    profile = warpglass.profile(FAULTS, "launches", 10, env=mock(clock="zero"), options=TRACE)
    assert profile.report["commands"]["absurd"] == 11
    assert profile.kernel("bump")["time_ns"] is None


def test_absurd_times_stay_out_of_the_totals(warpglass):
    profile = warpglass.profile(FAULTS, "launches", 10, 100, env=mock(clock="late"), options=TRACE)
    assert profile.report["commands"]["absurd"] == 5
    assert "absurd_times" in {notice["code"] for notice in profile.report["notices"]}
    assert profile.kernel("bump")["untimed_launches"] == 5
    # The last command reads the buffer.
    assert profile.report["devices"][0]["busy_ns"] == 6 * 20_000


def test_launches_that_overlap(warpglass):
    profile = warpglass.profile(FAULTS, "gated", "out-of-order", 200, env=mock(), options=TRACE)
    assert_overlap_is_counted_once_and_drawn_apart(warpglass, profile)


def test_hostile_names(warpglass):
    profile = warpglass.profile(FAULTS, "named", *HOSTILE_NAMES, env=mock())
    assert_hostile_names_stay_text(warpglass, profile)


def test_resident_memory_stays_flat(warpglass):
    # Each round writes about 20 MB of records.
    run = warpglass.command("run", "-o", "long.wg", "--", FAULTS, "churn", env=mock())
    peaks_kib = [int(line) for line in run.stdout.split()]
    assert peaks_kib[-1] - peaks_kib[1] < 1024
    assert peaks_kib[-1] < 64 * 1024
