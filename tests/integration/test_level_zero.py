"""The Level Zero agent, under the real loader and its validation layer, over our test driver."""

import csv
import json
import struct
import sys
from pathlib import Path

import pytest

import harness
from agent_support import COUNT_ALL, timeline
from level_zero_support import ON_TEST_DRIVER, PROGRAMS, ocloc
from servers import launches, serving

LANES = 1024


def with_specialisation_constant(spirv):
    """Turns the number 12345 into the constant with the id 7."""
    constant, spec_constant, decorate, spec_id = 4 << 16 | 43, 4 << 16 | 50, 4 << 16 | 71, 1
    words = list(struct.unpack(f"{len(spirv) // 4}I", spirv))
    at = next(i - 3 for i, word in enumerate(words) if (words[i - 3], word) == (constant, 12345))
    words[at] = spec_constant
    first = words.index(decorate)
    words[first:first] = [decorate, words[at + 2], spec_id, 7]
    return struct.pack(f"{len(words)}I", *words)


@pytest.fixture(scope="module")
def modules(tmp_path_factory):
    folder = tmp_path_factory.mktemp("modules")
    ocloc(folder, "plain", PROGRAMS / "kernels.cl", "-device", "tgllp", "--format", "zebin")
    zebin, spirv = (folder / "plain").read_bytes(), (folder / "plain.spv").read_bytes()
    (folder / "stripped").write_bytes(zebin.replace(b".spv\0", b".xyz\0"))
    (folder / "special.spv").write_bytes(with_specialisation_constant(spirv))
    several = ["-spirv_input", "-device", "tgllp,dg1", "--format", "zebin"]
    ocloc(folder, "archive", "plain.spv", *several)
    ocloc(folder, "special", "special.spv", *several)
    return folder


class LevelZero:
    def __init__(self, warpglass, modules):
        self.warpglass, self.modules = warpglass, modules

    def command(self, *scenarios, module="plain.spv"):
        return [sys.executable, PROGRAMS / "scenarios.py", self.modules / module, *scenarios]

    def profile(self, *scenarios, module="plain.spv", **settings):
        return self.warpglass.profile(*self.command(*scenarios, module=module), **settings)

    def compare(self, *scenarios, module="plain.spv", env=None, **settings):
        """The output holds the results and every error code, also that of the leak check."""
        plain = self.warpglass.plain(*self.command(*scenarios, module=module), env=env)
        profile = self.profile(*scenarios, module=module, env=env, **settings)
        assert profile.stdout == plain.stdout
        return profile


@pytest.fixture
def ze(tmp_path, cache_dir, modules):
    intel = harness.intel_runtime().env
    env = {
        "LD_PRELOAD": intel["LD_PRELOAD"],
        "TEST_RUNTIME": Path(intel["OCL_ICD_VENDORS"]).read_text().strip(),
        "WARPGLASS_CACHE_DIR": str(cache_dir / "warpglass"),
        **ON_TEST_DRIVER,
    }
    return LevelZero(harness.Warpglass(tmp_path, env), modules)


def assert_saxpy(profile, total, counted, untimed=0, lanes=None):
    kernel = profile.kernel("saxpy")
    assert (kernel["launches"], kernel["untimed_launches"]) == (total, untimed)
    assert (kernel["instrumented_launches"], kernel["skip_reason"]) == (counted, None)
    counts, lanes = kernel["counts"], lanes or counted * LANES
    assert (counts["level"], counts["flops"]) == ("portable", 2 * lanes)
    assert (counts["global_load_bytes"], counts["global_store_bytes"]) == (8 * lanes, 4 * lanes)


def notices(profile):
    return " ".join(notice["text"] for notice in profile.report["notices"])


def test_an_immediate_list_is_timed_and_counted(ze):
    profile = ze.compare("immediate", env={"TEST_LINKED": "1", "WARPGLASS_OPENCL_PRELOAD": "1"})
    assert profile.stdout.startswith("y: 11.0 ") and profile.stdout.count("\n") == 1
    assert_saxpy(profile, 5, 2)
    assert notices(profile) == ""
    assert [(d["api"], d["name"]) for d in profile.report["devices"]] == [
        ("level_zero", "Test device")
    ]
    hottest = max(profile.kernel("saxpy")["lines"], key=lambda line: line["lane_instructions"])
    assert hottest["line"] == 3

    commands = timeline(ze.warpglass, profile, "command")
    kinds = ["copy_to_device", "fill", *["launch"] * 5, "copy_to_host"]
    assert [command["kind"] for command in commands] == kinds
    calls = timeline(ze.warpglass, profile, "call")
    appends = [c for c in calls if "Memory" in c["name"] or "Launch" in c["name"]]
    last_wait = [call for call in calls if call["name"] == "zeEventHostSynchronize"][-1]
    # The device's clock wraps on the way. Reading the two clocks together may be interrupted.
    end_ns = last_wait["start_ns"] + last_wait["duration_ns"] + 20e6
    for call, command in zip(appends, commands, strict=True):
        assert call["start_ns"] - 20e6 < command["start_ns"] < end_ns - command["duration_ns"]
    assert sum(call["name"] == "zeCommandListAppendBarrier" for call in calls) == 8


def test_a_reused_list_has_clean_runs_and_counted_ones(ze):
    profile = ze.compare("reused", options=["--launches", "4-6"])
    assert_saxpy(profile, 10, 3)
    mirror = profile.kernel("mirror")
    assert (mirror["launches"], mirror["instrumented_launches"]) == (5, 2)
    assert mirror["counts"]["global_store_bytes"] == 2 * 4 * LANES
    commands = timeline(ze.warpglass, profile, "command")
    counted = [c["instrumented"] for c in commands if c.get("name") == "saxpy"]
    assert counted == [number in (4, 5, 6) for number in range(1, 11)]


def test_runs_of_a_list_that_overlap_each_have_their_times(ze):
    assert_saxpy(ze.compare("overlapping"), 5, 2)


def test_a_list_that_is_destroyed_while_it_runs_loses_nothing(ze):
    assert_saxpy(ze.profile("left_running", options=["--launches", "1-1"]), 5, 1)


def test_the_programs_events_are_read_before_it_resets_them(ze):
    profile = ze.compare("own_events")
    assert_saxpy(profile, 6, 2)
    last = [c for c in timeline(ze.warpglass, profile, "command") if c["kind"] == "launch"][-1]
    assert f"last launch: {last['duration_ns']}\n" in profile.stderr


def test_an_event_that_the_device_resets_gives_no_old_times(ze):
    profile = ze.profile("reset_on_device", "shared_event", options=["-t", "trace"])
    commands = [c for c in timeline(ze.warpglass, profile, "command") if c["kind"] == "launch"]
    opened = [
        c for c in timeline(ze.warpglass, profile, "call") if c["name"] == "zeEventHostSignal"
    ]
    timed = [command for command in commands if command["state"] == "completed"]
    for gate, command in zip(opened, timed, strict=True):
        assert command["start_ns"] > gate["start_ns"] - 20e6
    assert profile.kernel("saxpy")["untimed_launches"] == 1
    assert "shared with another process" in notices(profile)


def test_a_twin_has_the_constants_and_the_offset(ze):
    profile = ze.compare("offset", "specialised", module="special.spv")
    assert_saxpy(profile, 1, 1, lanes=LANES // 2)
    flops = [k["counts"]["flops"] for k in profile.kernels if k["name"] == "repeat"]
    assert sorted(flops) == [3 * LANES, 5 * LANES]


@pytest.mark.parametrize("module", ["plain", "archive"])
def test_a_zebin_is_counted_by_its_spirv(ze, module):
    assert_saxpy(ze.profile("abrupt", module=module), 1, 1)


@pytest.mark.parametrize(
    ("scenario", "module", "env", "reason"),
    [
        ("immediate", "stripped", {}, "holds no SPIR-V"),
        ("immediate", "special", {}, "values of its specialisation constants"),
        ("immediate", "plain.spv", {"TEST_REFUSE_TWINS": "1"}, "refused to build"),
        ("indirect", "plain.spv", {}, "indirect"),
        ("unknown_command", "plain.spv", {}, "cannot repeat"),
        ("unseen_appends", "plain.spv", {}, "cannot repeat"),
        ("graphs", "plain.spv", {}, "in a graph"),
    ],
)
def test_a_kernel_that_cannot_be_counted_is_timed(ze, scenario, module, env, reason):
    profile = ze.profile(scenario, module=module, env=env)
    assert profile.stdout.startswith("y: 11.0 " if scenario == "immediate" else "y: 3.0 ")
    assert profile.stdout.count("\n") == 1
    kernel = profile.kernel("saxpy")
    assert reason in kernel["skip_reason"]
    assert (kernel["counts"], kernel["untimed_launches"]) == (None, 0)


def test_records_come_from_both_kinds_of_list(ze):
    options = ["-t", "memorytrace", "--filter", "saxpy", "--launches", "4-7"]
    profile = ze.compare("immediate", "reused", options=options)
    traces = profile.kernel("saxpy")["tools"]["memorytrace"]["traces"]
    assert [trace["addresses"] for trace in traces] == [3 * LANES] * 4
    exported = ze.warpglass.command("report", traces[-1]["path"], "--format", "csv").stdout
    rows = csv.DictReader(exported.splitlines())
    stores = sorted(int(row["address"]) for row in rows if row["kind"] == "store")
    assert stores == list(range(stores[0], stores[0] + 4 * LANES, 4))


def test_mistakes_get_the_drivers_own_answers(ze):
    profile = ze.compare("mistakes", "immediate", env={"TEST_LINKED": "1"})
    assert profile.stdout.count(": 0x") >= 7
    assert_saxpy(profile, 5, 2)


def test_a_lost_device_ends_with_a_whole_report(ze):
    profile = ze.profile("immediate", env={"TEST_LOSE_AT": "3"}, options=COUNT_ALL)
    kernel = profile.kernel("saxpy")
    assert (kernel["launches"], kernel["untimed_launches"]) == (5, 3)
    assert kernel["counts"]["flops"] == 2 * 2 * LANES
    assert "the device was lost" in notices(profile)


def test_a_loss_that_only_waits_tell_of_does_not_hang_the_program(ze):
    env = {"TEST_LOSE_AT": "3", "TEST_QUIET_LOSS": "1"}
    profile = ze.profile("immediate", env=env, options=COUNT_ALL, timeout=60)
    kernel = profile.kernel("saxpy")
    assert (kernel["launches"], kernel["untimed_launches"]) == (5, 3)


def test_only_a_window_is_recorded(ze):
    with serving(ze.warpglass, ["--paused"], *ze.command("serve")) as server:
        server.do("run", "run")
        server.switch("start")
        server.do("run", "run", "run", "run")
        server.switch("stop")
        server.do("run")
        assert server.end().startswith("y: 15.0 ")
    assert launches(server.report()) == {"saxpy": (4, 2)}


def test_its_device_is_listed_and_can_be_chosen(ze):
    listed = json.loads(ze.warpglass.command("devices", "--format", "json").stdout)["devices"]
    assert [each["name"] for each in listed if each["api"] == "level_zero"] == ["Test device"]
    profile = ze.profile("immediate", options=["--device", "test device", "-t", "trace"])
    assert profile.kernels
    assert "--device" not in notices(profile)


def test_another_device_is_left_out(ze):
    command = ["env", "WARPGLASS_DEVICE=GPU-other", *ze.command("immediate", "reused")]
    profile = ze.warpglass.profile(*command)
    assert profile.kernels == []
    assert "--device" in notices(profile)


def test_nothing_is_preloaded_when_told_so(ze):
    script = "import json, os; print(json.dumps(dict(os.environ)))"
    profile = ze.warpglass.profile(sys.executable, "-c", script, env={"WARPGLASS_LEVEL_ZERO": "0"})
    variables = json.loads(profile.stdout)
    assert "ZE_ENABLE_TRACING_LAYER" not in variables and "zero" not in variables["LD_PRELOAD"]
