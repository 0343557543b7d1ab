"""Vulkan programs and drivers that do what breaks profilers."""

import json
import re
import shutil
import struct
from pathlib import Path

import pytest

import vulkan_checks as checks
from fault_checks import ProcessFaults
from harness import require
from result_support import ODD_NAME, ODD_NAME_AS_TEXT, csv_rows
from vulkan_checks import BRANCHES, SCENES, executions, on_lavapipe, states_of, with_fault

TRACE = ["-t", "trace"]


@pytest.fixture
def vulkan(warpglass):
    found = on_lavapipe(warpglass)
    # Lavapipe's threads cost a small dispatch ten times its work.
    found.env |= {"VK_INSTANCE_LAYERS": "", "LP_NUM_THREADS": "0"}
    return found


class TestProcess(ProcessFaults):
    api = "vulkan"
    program = SCENES.with_name("vulkan_process")
    kernel = "bump.comp"

    @pytest.fixture
    def agent(self, vulkan):
        vulkan.warpglass.env |= vulkan.env | with_fault("queues")
        return vulkan.warpglass


def run_alone(vulkan, scene, env=None, **settings):
    return vulkan.warpglass.profile(SCENES, scene, env=vulkan.env | (env or {}), **settings)


def tally_of(profile):
    """What the main thread had asked of the driver when it closed its first device."""
    return json.loads(re.search(r"^{.*}$", profile.stdout, re.MULTILINE)[0])


@pytest.mark.parametrize("way", checks.WAYS_TO_WAIT)
def test_exit_without_handlers_after_any_wait_loses_nothing(vulkan, way):
    checks.check_sudden_end(vulkan, way)


def test_commands_that_nobody_waits_for_or_that_never_start(vulkan):
    profile = run_alone(vulkan, "abandoned")
    # Each dispatch has a barrier.
    assert states_of(profile) == {"completed": 10, "incomplete": 6}
    assert executions(profile.kernel("branches.comp"), BRANCHES) == checks.times(BRANCHES, 2)


def test_ten_thousand_gated_submits_cost_a_few_calls_each(vulkan):
    profile = run_alone(vulkan, "gated", with_fault("tally") | {"SUBMITS": "10000"})
    assert states_of(profile) == {"completed": 20_000}
    assert executions(profile.kernel("branches.comp"), BRANCHES) == checks.times(BRANCHES, 7)
    tally = tally_of(profile)
    assert (tally["vain_waits"], tally["submits"]) == (0, 10_000)
    assert tally["vain_polls"] <= 10_000
    assert tally["allocations"] < 20


def test_gated_launches_run_unmodified_once_the_memory_for_records_is_lent(vulkan):
    options = ["-t", "memorytrace", "--launches", "all", "--buffer-size", "64M", "--sample", "all"]
    env = with_fault("tally") | {"SUBMITS": "40"}
    profile = run_alone(vulkan, "gated", env, options=options)
    kernel = profile.kernel("branches.comp")
    assert states_of(profile) == {"completed": 80}
    assert 0 < kernel["instrumented_launches"] < 30
    assert "too many counted launches were waiting" in json.dumps(kernel["notes"])
    assert tally_of(profile)["vain_waits"] == 1


def test_work_that_waits_across_all_kinds_of_queue(vulkan):
    checks.check_relay(vulkan, with_fault("queues", validated=True))


def test_one_command_buffer_on_two_queues(vulkan):
    profile = checks.check_shared_command_buffer(vulkan, with_fault("queues", "tally"))
    assert tally_of(profile)["vain_waits"] == 0


def test_launches_that_overlap_are_busy_once_and_on_their_own_tracks(vulkan):
    profile = run_alone(vulkan, "abreast", with_fault("queues", "card", "overlap"), options=TRACE)
    commands = [each for each in vulkan.timeline(profile) if each["type"] == "command"]
    first, second = (each for each in commands if each["kind"] == "launch")
    ends = [each["start_ns"] + each["duration_ns"] for each in (first, second)]
    start = min(first["start_ns"], second["start_ns"])
    assert max(first["start_ns"], second["start_ns"]) < min(ends)
    (device,) = profile.report["devices"]
    barriers_ns = sum(each["duration_ns"] for each in commands if each["kind"] == "barrier")
    assert max(ends) - start <= device["busy_ns"] <= max(ends) - start + barriers_ns
    assert device["busy_ns"] < sum(each["duration_ns"] for each in commands)

    trace = vulkan.warpglass.command("report", profile.path, "--format", "perfetto").stdout
    events = json.loads(trace)["traceEvents"]
    assert len({each["tid"] for each in events if each.get("name") == "branches.comp"}) == 2


@pytest.mark.parametrize("clock", ["offset", "apart", "drift", "wrap", "wrap,uncalibrated"])
def test_a_command_lies_between_its_submit_and_its_wait(vulkan, clock):
    env = with_fault("card", clock) | ({"SLOWLY": "1"} if clock == "drift" else {})
    checks.check_times_lie_between_submit_and_wait(vulkan, env, "fenced")


@pytest.mark.parametrize("clock", ["zero", "zero,uncalibrated"])
def test_a_clock_that_gives_zero_is_flagged(vulkan, clock):
    profile = run_alone(vulkan, "fenced", with_fault("card", clock), options=TRACE)
    assert states_of(profile) == {"absurd": 40}
    assert profile.kernel("branches.comp")["time_ns"] is None


def same_output(vulkan, *scenes):
    plain = vulkan.warpglass.plain(SCENES, *scenes, env=vulkan.env)
    profile = vulkan.warpglass.profile(SCENES, *scenes, env=vulkan.env)
    assert profile.stdout.splitlines() == plain.stdout.splitlines()
    assert profile.kernel("branches.comp")["counts"]
    return plain.stdout.splitlines()


def test_queries_get_the_drivers_answers(vulkan, tmp_path):
    header = Path("/usr/include/vulkan/vulkan_core.h")
    require(header.exists(), "Vulkan's headers")
    (tmp_path / "functions").write_text(" ".join(re.findall(r"\*PFN_(vk\w+)", header.read_text())))
    lines = same_output(vulkan, "answers", "cached")
    assert {"VK_KHR_buffer_device_address", "vkCmdDispatch", "1024 lanes"} <= set(lines)
    assert "vkGetBufferDeviceAddressKHR" not in lines


def test_what_is_null_missing_or_too_much_gets_the_drivers_error(vulkan):
    lines = same_output(vulkan, "errors")
    assert {"device extension: -7", "features: -8", "poll: 1", "wait: 2"} <= set(lines)


def with_entry_point(code, name):
    """Renames `main`."""
    old = re.search(b"\x0f\x00(..)(.{8})main\0\0\0\0", code, re.DOTALL)
    text = name + bytes(4 - len(name) % 4)
    words = struct.unpack("H", old[1])[0] - 2 + len(text) // 4
    return code[: old.start()] + struct.pack("2H", 15, words) + old[2] + text + code[old.end() :]


def test_hostile_names_stay_text(vulkan, tmp_path):
    tail = b"<vec<int>>" * 1000
    name = ODD_NAME + tail
    (tmp_path / "shaders").mkdir()
    shutil.copy(SCENES, tmp_path)
    code = (SCENES.parent / "shaders/branches.comp.spv").read_bytes()
    (tmp_path / "shaders/branches.comp.spv").write_bytes(code)
    (tmp_path / "shaders/renamed.comp.spv").write_bytes(with_entry_point(code, name))
    env = vulkan.env | {"NAME": name.decode(errors="surrogateescape")}
    warpglass = vulkan.warpglass
    profile = warpglass.profile(tmp_path / "scenes", "named", env=env, options=["--dump-isa"])

    in_json = name.decode(errors="replace")
    assert {kernel["name"] for kernel in profile.kernels} == {
        f"{in_json}.comp",
        f"branches.comp/{in_json}.comp",
    }
    assert all(kernel["counts"] for kernel in profile.kernels)
    ranges = [each["name"] for each in vulkan.timeline(profile) if each["type"] == "range"]
    assert ranges == [in_json, in_json]

    for text in (profile.stderr, warpglass.command("report", profile.path, "--timeline").stdout):
        assert all(line.isprintable() for line in text.split("\n"))
        assert "=cmd" in text

    shown = ODD_NAME_AS_TEXT + tail.decode()
    cells = {row["name"] for row in csv_rows(warpglass, profile.path, "--table", "kernels")}
    assert cells == {f"'{shown}.comp", f"branches.comp/{shown}.comp"}
    assert f"'{shown}" in {row["name"] for row in csv_rows(warpglass, profile.path, "--timeline")}

    page = warpglass.command("report", profile.path, "--format", "html").stdout
    assert "\\u003c/script>" in page
    assert " </script> " not in page and "\x1b[2J" not in page
