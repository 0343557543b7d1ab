"""`warpglass devices`, and `run --device` on a machine with two."""

import json
import sys

import pytest

from harness import ROOT
from result_support import refusal

PROGRAM = [sys.executable, "-B", ROOT / "tests/programs/opencl/two_devices.py"]


@pytest.fixture
def numbers(warpglass):
    """Gives PoCL two devices that are alike, and returns their numbers."""
    warpglass.env["POCL_DEVICES"] = "pthread pthread"
    listed = json.loads(warpglass.command("devices", "--format", "json").stdout)["devices"]
    return [str(each["number"]) for each in listed if each["api"] == "opencl"]


def test_without_a_choice_each_device_is_on_its_own(warpglass, numbers):
    profile = warpglass.profile(*PROGRAM)
    places = {each["name"]: each["device"] for each in profile.report["roofline"]["kernels"]}
    assert places == {"on_first": 0, "on_second": 1}
    assert f"\n{numbers[1]}: pthread" in warpglass.command("devices").stdout


@pytest.mark.parametrize(("index", "kernel", "commands"), [(0, "on_first", 1), (1, "on_second", 2)])
def test_only_the_chosen_device_is_recorded(warpglass, numbers, index, kernel, commands):
    profile = warpglass.profile(*PROGRAM, options=["--device", numbers[index]])
    assert profile.stdout == "384\n"
    assert [(k["name"], k["instrumented_launches"]) for k in profile.kernels] == [(kernel, 1)]
    assert [device["commands"] for device in profile.report["devices"]] == [commands]
    assert [notice["code"] for notice in profile.report["notices"]] == ["other_devices"]


def test_a_choice_must_fit_one_device(warpglass, numbers):
    several = refusal(warpglass, "run", "--device", "PThread", "touch", "ran")
    assert "fits several devices" in several and f"or {numbers[1]} for pthread" in several
    assert "'99' fits no device" in refusal(warpglass, "run", "--device", "99", "touch", "ran")
    assert list(warpglass.folder.iterdir()) == []
