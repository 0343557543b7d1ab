"""The monitor, and the samples of `run`, under known loads. `pytest -s` shows the figures."""

import json
import subprocess
from statistics import mean, median

import pytest

from harness import BUILD_DIR

STEADY = BUILD_DIR / "tests/bin/cuda_steady"
SMI = "power.draw,memory.used,memory.total,clocks.sm,clocks.mem,temperature.gpu,power.limit"


def slices(output):
    """The program's median launches and bytes a second."""
    rows = [line.split() for line in output.splitlines() if line.startswith("slice")]
    return [median(float(row[column]) for row in rows) for column in (2, 3)]


def ask_smi(warpglass):
    words = ["nvidia-smi", f"--query-gpu={SMI}", "--format=csv,noheader,nounits", "--id=0"]
    return [float(cell) for cell in warpglass.plain(*words).stdout.split(",")]


def test_figures_agree_with_nvidia_smi_and_with_a_copy_kernel(warpglass):
    with subprocess.Popen([STEADY, "copy", "60"], stdout=subprocess.PIPE, text=True) as load:
        try:
            warm_up = [load.stdout.readline() for _ in range(30)]
            before = ask_smi(warpglass)
            lines = warpglass.command("monitor", "--format", "json", "--count", 2).stdout
            after = ask_smi(warpglass)
        finally:
            load.terminate()
        _, moved = slices("".join(warm_up) + load.stdout.read())
    first, gpu = (json.loads(line)["devices"][0] for line in lines.splitlines())
    power, used, total, clock, memory_clock, degrees, limit = map(
        mean, zip(before, after, strict=True)
    )
    print(f"\nnvidia-smi: {before} {after}\nthe kernel: {moved:.4g} B/s\nthe monitor: {gpu}")

    assert gpu["power_w"] == pytest.approx(power, rel=0.05)
    assert gpu["energy_j"] - first["energy_j"] == pytest.approx(power, rel=0.15)
    assert gpu["memory_used_bytes"] / 2**20 == pytest.approx(used, abs=2)
    assert gpu["memory_total_bytes"] / 2**20 == pytest.approx(total, abs=2)
    assert gpu["clock_mhz"] == pytest.approx(clock, rel=0.05)
    assert (gpu["memory_clock_mhz"], gpu["power_limit_w"]) == (memory_clock, limit)
    assert gpu["temperature_c"] == pytest.approx(degrees, abs=3)
    assert gpu["dram_bytes_per_s"] == pytest.approx(moved, rel=0.1)
    assert gpu["busy_percent"] > 95 and gpu["cores_active_percent"] > 90
    assert gpu["tensor_percent"] < 1
    [process] = gpu["processes"]
    assert process["busy_percent"] > 90
    assert 4 * 2**30 <= process["memory_bytes"] <= gpu["memory_used_bytes"]


def test_a_programs_live_figures_are_its_own(warpglass, tmp_path):
    done = warpglass.command("monitor", "-o", "live.jsonl", "--interval", 0.5, STEADY, "copy", 2.5)
    launches, _ = slices(done.stdout)
    samples = map(json.loads, (tmp_path / "live.jsonl").read_text().splitlines())
    steady = [each["program"] for each in samples if each["program"]["kernels"]][1:-1]
    print(f"\nthe program: {launches} launches a second\nthe monitor: {steady}")

    assert median(each["launches_per_s"] for each in steady) == pytest.approx(launches, rel=0.05)
    assert median(each["kernel_percent"] for each in steady) == pytest.approx(100, abs=5)
    assert {each["kernels"][0]["name"] for each in steady} == {"copy"}


def test_run_gives_energy_and_the_traffic_of_a_kernel_that_repeats(warpglass):
    profile = warpglass.profile(STEADY, "copy", 2, options=["-t", "trace"])
    _, moved = slices(profile.stdout)
    [gpu] = [each for each in profile.report["energy"] if each["used"] and each["id"] != "cpu"]
    activity = profile.kernel("copy")["activity"]
    print(f"\n{profile.stderr}\nthe kernel: {moved:.4g} B/s\n{activity}\n{gpu}")

    assert activity["dram_bytes_per_s"] == pytest.approx(moved, rel=0.1)
    assert activity["cores_active"] > 0.9
    # The counter of energy and the sensor of power are apart.
    assert gpu["mean_power_w"] == pytest.approx(gpu["activity"]["power_w"], rel=0.15)
    assert gpu["mean_power_w"] < activity["power_w"] <= gpu["peak_power_w"]
    assert f"{gpu['name']} used" in profile.stderr


def test_run_gives_the_activity_of_one_long_launch(warpglass):
    profile = warpglass.profile(STEADY, "spin", 0.1, options=["-t", "trace"])
    activity = profile.kernel("spin")["activity"]
    print(f"\n{activity}")

    # Half of the cores each hold half of the warps that they can.
    assert activity["cores_active"] == pytest.approx(0.5, abs=0.05)
    assert activity["occupancy"] == pytest.approx(0.25, abs=0.03)
    assert activity["dram_bytes_per_s"] < 1e10
