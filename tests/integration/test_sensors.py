"""The samples of power, clocks and activity that `run` takes."""

import contextlib
import re
import sqlite3

import pytest

from harness import BUILD_DIR
from monitor_support import AMD_CARD, CARD, GAME, NVML, eventually, playing, put
from result_support import changed, refusal

# Five samples of a tenth of a second, and launches that the rows of `work` place among them.
SAMPLED = """
DELETE FROM sensor_devices; DELETE FROM sensor_samples; DELETE FROM commands;
INSERT INTO sensor_devices VALUES (1, 'a', 'A', 'nvidia', ''), (2, 'b', 'A', 'nvidia', '');
WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 4)
  INSERT INTO sensor_samples (device, start_ns, end_ns, power_mw, busy_ppm)
  SELECT id, i * 1e8, (i + 1) * 1e8, 1000 * i, iif(id = 1, 1e6, {other_load})
  FROM n, sensor_devices;
WITH work(kernel, instrumented, start, length) AS (VALUES {work})
  INSERT INTO commands (process, queue, kind, kernel, shape, instrumented, bytes, state, status,
    start_ns, duration_ns)
  SELECT 1, 1, 0, kernel, 1, instrumented, 0, 0, 0, start * 1e6, length * 1e6 FROM work;
"""


def await_samples(folder, count):
    """Each sample makes the log longer."""
    [log] = folder.glob("a.wg.spool/*/sensors")
    for _ in range(count):
        size = log.stat().st_size
        eventually(lambda size=size: log.stat().st_size > size)


def sample_count(path):
    with contextlib.closing(sqlite3.connect(path)) as database:
        return database.execute("SELECT count(*) FROM sensor_samples WHERE device = 1").fetchone()[
            0
        ]


def test_energy_and_a_long_kernels_activity(warpglass, tmp_path):
    (tmp_path / "sys").mkdir()
    with playing(warpglass, "run", "-qo", "a.wg", "--sysroot", ".", env=NVML) as play:
        play("hold long")
        await_samples(tmp_path, 4)
        play("frames 1")
    report = warpglass.report("a.wg")
    used, idle = report["energy"]
    assert (used["name"], used["used"], idle["used"]) == ("NVIDIA Mock 0", True, False)
    assert (used["energy_j"], used["peak_power_w"]) == (30 * sample_count(tmp_path / "a.wg"), 300)
    assert used["throttled_by"] == ["power", "thermal"]
    assert idle["energy_j"] is None and "does not offer" in idle["reason"]
    long, *short = (kernel["activity"] for kernel in report["kernels"])
    assert short == [None, None] and long["cores_stalled"] is None
    assert [long["cores_active"], long["dram_bytes_per_s"]] == pytest.approx([0.8, 1.28e12])

    text = warpglass.command("report", "a.wg").stdout
    assert re.search(r"NVIDIA Mock 0 used \d+ J in the .* sampled", text) and "Mock 1" not in text
    assert re.search(r"Sampled while it ran +active +DRAM.*\n +long +80% +1.28 TB/s +300 W", text)
    assert "DRAM 1.28 TB/s" in warpglass.command("report", "a.wg", "--kernel", "long").stdout


def test_sysfs_is_sampled_too(warpglass, tmp_path):
    put(tmp_path / CARD, AMD_CARD)
    zone = tmp_path / "sys/class/powercap/intel-rapl:0"
    put(zone, {"name": "package-0", "energy_uj": 0})
    with playing(warpglass, "run", "-qo", "a.wg", "--sysroot", ".") as play:
        play("frames 1")
        await_samples(tmp_path, 1)
        put(zone, {"energy_uj": 5_000_000})
        await_samples(tmp_path, 2)
    gpu, cpu = warpglass.report("a.wg")["energy"]
    assert (gpu["used"], gpu["mean_power_w"]) == (False, pytest.approx(180))
    assert (cpu["id"], cpu["energy_j"]) == ("cpu", pytest.approx(5))


@pytest.mark.parametrize(
    "work, other_load, expected",
    [
        ("(1, 0, 50, 400)", 0, (2e8, 2.5)),
        ("(1, 0, 0, 149), (1, 0, 150, 150)", 0, (2e8, 1.5)),
        ("(1, 0, 0, 500), (2, 0, 250, 10)", 0, (2e8, 2.5)),
        ("(1, 0, 100, 150)", 0, None),
        ("(1, 1, 0, 500)", 0, None),
        ("(1, 0, 0, 500)", 1e6, None),
    ],
    ids=["long", "repeated", "disturbed", "short", "instrumented", "either_gpu"],
)
def test_a_kernel_gets_only_the_samples_that_are_its_own(warpglass, work, other_load, expected):
    warpglass.command("run", "-qo", "a.wg", "sh", "-c", f"echo frames 1 | {GAME}")
    changed(warpglass, "a.wg", "b.wg", SAMPLED.format(work=work, other_load=other_load))
    activity = warpglass.report("b.wg")["kernels"][0]["activity"]
    assert (activity and (activity["sampled_ns"], round(activity["power_w"], 6))) == expected


@pytest.mark.parametrize("fault", ["crash", "hang"])
def test_a_driver_that_fails_costs_only_samples(warpglass, tmp_path, fault):
    (tmp_path / "hang").touch()
    try:
        profile = warpglass.profile("sleep", 0.1, env={**NVML, "MOCK_FAULT": fault})
    finally:
        (tmp_path / "hang").unlink()
    assert profile.report["energy"] == []
    assert "still_running" not in [notice["code"] for notice in profile.report["notices"]]


@pytest.mark.parametrize("option", ["--no-sensors", "--paused"])
def test_nothing_is_sampled_unless_it_is_wanted(warpglass, option):
    assert warpglass.profile("sleep", 0.3, options=[option], env=NVML).report["energy"] == []


def test_bad_input(warpglass):
    assert "nowhere is not a folder" in refusal(warpglass, "run", "--sysroot", "nowhere", "true")
    warpglass.command("run", "-qo", "a.wg", BUILD_DIR / "bench/fake_training", 1)
    changed(
        warpglass, "a.wg", "b.wg", "INSERT INTO sensor_samples (start_ns, end_ns) VALUES (5, 1)"
    )
    assert "b.wg is damaged" in refusal(warpglass, "report", "b.wg")
