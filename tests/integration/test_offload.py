"""The verdict and the advice, on PoCL."""

import pytest

import host_checks
import offload_checks as checks
from harness import BUILD_DIR


@pytest.mark.parametrize("bound", checks.BOUNDS)
def test_the_verdict_names_the_bound(warpglass, bound):
    checks.check_bound(warpglass, "opencl", bound)


@pytest.mark.parametrize("rule", ["small_copies", "needless_waits"])
def test_a_habit_gets_its_advice(warpglass, rule):
    checks.check_rule(warpglass, "opencl", rule)


@pytest.mark.parametrize("name", checks.EXAMPLES)
def test_only_the_slow_form_gets_its_advice(warpglass, name):
    checks.check_example(warpglass, "opencl", name)


@pytest.mark.parametrize(("way", "is_repeated"), [("transfer", True), ("new_data", False)])
def test_only_copies_of_one_buffer_are_repeated(warpglass, way, is_repeated):
    profile = warpglass.profile(BUILD_DIR / "tests/bin/opencl_bound", way, options=["-t", "trace"])
    host_checks.check_repeated_copies(profile, is_repeated)
