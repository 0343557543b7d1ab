"""The advice about kernels, on PoCL."""

import os
import sqlite3

import pytest

import advice_checks as checks


@pytest.mark.parametrize("name", [name for name in checks.EXAMPLES if name != "divergence"])
def test_the_first_advice_names_the_planted_fault(warpglass, name):
    assert checks.check_example(warpglass, "opencl", name)["modelled_for"] == "NVIDIA H100"


def test_divergence_that_follows_data_needs_modelled_warps(warpglass):
    rule, part = checks.EXAMPLES["divergence"]
    slow, fixed = (
        checks.check_suspicion(
            warpglass, (*checks.example("opencl", rule, form), "--size", 16384), rule, part
        )
        for form in ("slow", "fixed")
    )
    assert checks.check_first(slow, rule, part)["figures"]["idle_percent"] == 50
    assert "modelled for an NVIDIA H100, not for the device" in " ".join(slow.stderr.split())
    checks.check_absent(fixed, rule)


@pytest.mark.parametrize("name", checks.PORTABLE_FAULTS)
def test_a_fault_gets_its_advice(warpglass, name):
    checks.check_fault(warpglass, "opencl", name)


@pytest.mark.skipif(os.cpu_count() == 1, reason="one group fills one core")
def test_too_few_groups_hold_a_cpu_back_too(warpglass):
    assert checks.check_fault(warpglass, "opencl", "too_few_groups")["modelled_for"] is None


@pytest.mark.parametrize("name", ["gather", "histogram"])
def test_addresses_from_data_lead_to_cachelineprof(warpglass, name):
    checks.check_fault_in_data(warpglass, "opencl", name)


@pytest.mark.parametrize("name", checks.RECORDED)
def test_the_code_tells_what_addresses_would(warpglass, name):
    checks.check_against_recorded(warpglass, "opencl", name, checks.RECORDED[name])


def test_damaged_code_costs_only_its_own_advice(warpglass):
    profile = warpglass.profile(*checks.example("opencl", "saxpy", "slow"))
    whole = profile.path.read_bytes()
    for damage in (
        "UPDATE code SET bytes = x'00'",
        "UPDATE blocks SET size = 9999",
        "UPDATE blocks SET id = 0",
    ):
        profile.path.write_bytes(whole)
        with sqlite3.connect(profile.path) as database:
            database.execute(damage)
        text = " ".join(warpglass.command("report", profile.path).stdout.split())
        assert "The code of saxpy could not be checked: " in text
        assert "exact counts for" in text
