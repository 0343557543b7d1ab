"""Level Zero programs that end, fork, queue and wait in the ways that break profilers."""

import json

import pytest

import harness
from agent_support import COUNT_ALL, TRACE, assert_bumps, timeline
from fault_checks import ProcessFaults, launches_by, profile_under_tsan
from level_zero_support import ON_TEST_DRIVER, PROGRAMS, ocloc
from report_checks import (
    HOSTILE_NAMES,
    assert_hostile_names_stay_text,
    assert_overlap_is_counted_once_and_drawn_apart,
    end_of,
    launches_of,
)

FAULTS = harness.BUILD_DIR / "tests/bin/level_zero_faults"
WAITS = ["event", "fence", "queue", "other-list", "synchronous-list", "synchronous-queue"]
POLLS = ["poll-event", "poll-fence", "poll-times"]


@pytest.fixture(scope="module")
def module(tmp_path_factory):
    folder = tmp_path_factory.mktemp("module")
    ocloc(folder, "bump", PROGRAMS / "bump.cl", "-device", "tgllp", "-spv_only")
    return folder / "bump.spv"


@pytest.fixture
def agent(tmp_path, cache_dir, module):
    env = {"TEST_MODULE": str(module), "WARPGLASS_CACHE_DIR": str(cache_dir / "warpglass")}
    return harness.Warpglass(tmp_path, {**env, **ON_TEST_DRIVER})


def states_of(profile):
    return {state: count for state, count in profile.report["commands"].items() if count}


def run_gated(agent, kind, count, options):
    """Also gives what the program's thread had asked of the driver when it opened the gate."""
    profile = agent.profile(FAULTS, "gated", kind, count, env={"TEST_TALLY": "1"}, options=options)
    tally, launches = profile.stdout.splitlines()
    assert launches == f"{count} launches"
    return profile, json.loads(tally)


class TestProcess(ProcessFaults):
    api = "level_zero"
    program = FAULTS


def test_threads_that_start_together_share_one_device(agent):
    profile = agent.profile(FAULTS, "streams", 50, options=TRACE)
    assert [device["name"] for device in profile.report["devices"]] == ["Test device"]
    assert launches_by(agent, profile, "queue") == [50] * 8


def test_threads_that_share_a_list_are_clean_under_thread_sanitizer(agent):
    env = {"TSAN_OPTIONS": "ignore_noninstrumented_modules=1"}
    profile = profile_under_tsan(agent, "level_zero", FAULTS, "share", env=env)
    assert launches_by(agent, profile, "queue") == [100] * 4 + [400]
    kernel = profile.kernel("bump")
    assert (kernel["launches"], kernel["untimed_launches"]) == (800, 0)


@pytest.mark.parametrize("way", WAITS + POLLS)
def test_exit_without_handlers_after_any_wait_loses_nothing(agent, way):
    profile = agent.profile(FAULTS, "end", way, check=False)
    assert profile.returncode == 7
    assert_bumps(profile, launches=16, counted=3)


@pytest.mark.parametrize("ending", ["exit", "kill"])
def test_commands_that_nobody_waits_for_or_that_never_start(agent, ending):
    profile = agent.profile(FAULTS, "abandon", ending, check=ending == "exit")
    assert states_of(profile) == {"completed": 5, "incomplete": 3}
    assert profile.kernel("bump")["instrumented_launches"] == 2


def test_a_child_leaves_its_parents_commands_alone(agent):
    profile = agent.profile(FAULTS, "inherit")
    assert profile.stdout == "7 launches\n"
    assert launches_by(agent, profile, "pid") == [7]
    assert_bumps(profile, launches=7, counted=2)


@pytest.mark.parametrize("kind", ["appends", "one-list"])
def test_ten_thousand_gated_launches(agent, kind):
    profile, tally = run_gated(agent, kind, 10_000, options=())
    assert_bumps(profile, launches=10_000, counted=7)
    assert tally["waits"] == 0
    assert tally["queries"] <= 10_000


@pytest.mark.parametrize("kind", ["appends", "reruns", "busy"])
def test_a_backlog_costs_no_more_for_each_command(agent, kind):
    profile, tally = run_gated(agent, kind, 10_000, options=COUNT_ALL)
    assert tally["waits"] == 0
    assert tally["queries"] <= 30 * 10_000
    kernel = profile.kernel("bump")
    assert (kernel["launches"], kernel["instrumented_launches"]) == (10_000, 256)
    # Only a copy of a running list has times of its own.
    assert kernel["untimed_launches"] == (10_000 - 256 if kind == "reruns" else 0)


def test_launches_that_record_wait_in_vain_only_once(agent):
    profile, tally = run_gated(agent, "appends", 20, options=["-t", "memorytrace", *COUNT_ALL])
    assert tally["waits"] == 1
    kernel = profile.kernel("bump")
    assert (kernel["launches"], kernel["instrumented_launches"]) == (20, 2)


def test_waits_across_lists_and_queues(agent):
    profile = agent.profile(FAULTS, "relay", options=COUNT_ALL)
    assert profile.stdout == "100 launches\n"
    assert_bumps(profile, launches=100, counted=100)


@pytest.mark.parametrize(
    ("scenario", "launches", "last_line"),
    [("answers", 8, "8 launches"), ("errors", 2, "101 launches")],
)
def test_answers_and_errors_are_the_drivers_own(agent, scenario, launches, last_line):
    plain = agent.plain(FAULTS, scenario).stdout.splitlines()
    profile = agent.profile(FAULTS, scenario, options=["--launches", f"1-{launches}"])
    assert profile.stdout.splitlines() == plain
    assert plain[-1] == last_line
    assert scenario != "errors" or not [line for line in plain if line.endswith("-> 0")]
    assert_bumps(profile, launches=launches, counted=launches)
    assert not [notice for notice in profile.report["notices"] if "missing" in notice["text"]]


@pytest.mark.parametrize("clock", ["offset", "drift", "wrap", "unreadable"])
def test_a_command_lies_between_its_append_and_the_next(agent, clock):
    # The run outlasts a turn of the clock that wraps.
    env = {"TEST_CLOCK": clock, "TEST_LAUNCH_US": "2000"}
    profile = agent.profile(FAULTS, "launches", 60, 2000, env=env, options=TRACE)
    assert states_of(profile) == {"completed": 60}
    resets = [x for x in timeline(agent, profile, "call") if x["name"] == "zeEventHostReset"]
    for launch, after_wait in zip(launches_of(agent, profile), resets, strict=True):
        assert launch["duration_ns"] >= 0.98 * 2e6
        assert launch["enqueue_ns"] <= launch["start_ns"]
        assert end_of(launch) <= after_wait["start_ns"]


@pytest.mark.parametrize("clock", ["zero", "backwards"])
def test_absurd_times_are_flagged_and_left_out(agent, clock):
    env = {"TEST_CLOCK": clock, "TEST_LAUNCH_US": "100"}
    profile = agent.profile(FAULTS, "launches", 10, env=env, options=TRACE)
    assert states_of(profile) == {"completed": 5, "absurd": 5}
    assert "absurd_times" in {notice["code"] for notice in profile.report["notices"]}
    sound = [x["duration_ns"] for x in launches_of(agent, profile) if x["state"] == "completed"]
    assert min(sound) >= 100_000
    assert profile.report["devices"][0]["busy_ns"] <= sum(sound)
    assert profile.kernel("bump")["untimed_launches"] == 5


def test_launches_that_overlap(agent):
    env = {"TEST_TOGETHER": "3", "TEST_LAUNCH_US": "30000"}
    profile = agent.profile(FAULTS, "together", 3, env=env, options=TRACE)
    assert_overlap_is_counted_once_and_drawn_apart(agent, profile)


def test_hostile_names(agent):
    assert_hostile_names_stay_text(agent, agent.profile(FAULTS, "named", *HOSTILE_NAMES))
