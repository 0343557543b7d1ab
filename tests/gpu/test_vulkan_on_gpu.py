"""The Vulkan layer on the GPU's own driver."""

import pytest

import differential
import vulkan_checks as checks
from harness import ROOT

EXAMPLES = sorted({path.parent.name for path in ROOT.glob("examples/*/*.comp")})


@pytest.fixture
def vulkan(warpglass):
    if not checks.SCENES.exists():
        pytest.skip("the Vulkan programs are not built (run scripts/install vulkan)")
    return checks.Vulkan(warpglass, {})


@pytest.mark.parametrize("scene", checks.CLOSED_FORMS)
def test_counts_equal_closed_forms(vulkan, scene):
    profile = checks.check_closed_form(vulkan, scene)
    assert "NVIDIA" in profile.report["devices"][0]["name"]


def test_times_are_on_the_hosts_clock(vulkan):
    checks.check_times_lie_between_submit_and_wait(vulkan)


def test_work_that_waits_across_all_kinds_of_queue(vulkan):
    # Each queue has its own calibration.
    checks.check_relay(vulkan, slack_ns=100_000)


def test_one_command_buffer_on_two_queues(vulkan):
    checks.check_shared_command_buffer(vulkan)


@pytest.mark.parametrize("way", ["fence", "semaphore"])
def test_exit_without_handlers_after_a_wait_loses_nothing(vulkan, way):
    checks.check_sudden_end(vulkan, way)


def test_tools_that_record(vulkan):
    checks.check_records(vulkan)


def test_tools_that_read_the_clock(vulkan):
    checks.check_clocks(vulkan)


@pytest.mark.parametrize("form", ["slow", "fixed"])
@pytest.mark.parametrize("name", EXAMPLES)
def test_examples_are_counted(vulkan, name, form):
    checks.check_example(vulkan, name, form)


def test_hidden_fragments_are_not_counted(vulkan):
    checks.check_overdraw(vulkan)


def test_the_driver_tells_its_registers(vulkan):
    for kernel in vulkan.scene("once", "quad").kernels:
        figures = {each["name"]: each["value"] for each in kernel["driver_statistics"]}
        assert 0 < figures["Register Count"] < 256
        assert figures["Local Memory Size"] == 0


@pytest.mark.parametrize("seed", differential.SEEDS)
def test_random_shaders_equal_their_own_tallies(vulkan, seed):
    differential.check_shaders(vulkan, seed)
