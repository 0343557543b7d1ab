"""What the monitor reads from each source. tests/unit/monitor has the trees that change."""

import ctypes
import os
import shutil
import tarfile
from pathlib import Path

import pytest

from harness import BUILD_DIR, require
from monitor_support import AMD_CARD, CARD, NVML, fdinfo, once, part_of, put

COLUMNS = "busy_percent memory_used_bytes power_w power_limit_w temperature_c clock_mhz"
COLUMNS += " memory_clock_mhz pcie_generation pcie_lanes throttled_by"
REAL_CARDS = {
    "amd/rx580": ("AMD RX 580", 11, 536870912, 41.045, 155, 44, 798.08, 1750, 3, 16, None),
    "amd/rx7900xtx": ("AMD gfx1100", 3, None, 68, 290, 53, 31, 1249, 4, 16, None),
    "amd/vangogh": ("AMD ", 0, None, 3.218, 15, 56, 200, 687, 3, 16, None),
    "intel/a380-i915": ("Intel Arc A380", None, None, None, 55, 55, 600, None, None, None, []),
    "intel/a380-xe": ("Intel Arc A380", None, None, None, 55, 56, 0, None, None, None, []),
    "intel/b580": ("Intel Arc B580", None, None, None, 190, 54, 0, None, None, None, []),
}


@pytest.fixture
def root(tmp_path):
    return tmp_path / "root"


@pytest.fixture(scope="module")
def real_trees(tmp_path_factory):
    if not (archive := os.environ.get("WARPGLASS_SYSFS_SNAPSHOTS")):
        pytest.skip("no trees of real cards: set WARPGLASS_SYSFS_SNAPSHOTS")
    folder = tmp_path_factory.mktemp("cards")
    with tarfile.open(Path(archive)) as trees:
        trees.extractall(folder)
    return folder


@pytest.mark.parametrize("card", REAL_CARDS)
def test_real_cards(warpglass, root, real_trees, card):
    shutil.copytree(real_trees / card, root / "sys/class/drm")
    [device] = once(warpglass)["devices"]
    name, *figures = REAL_CARDS[card]
    assert device["name"].startswith(name)
    assert [device[column] for column in COLUMNS.split()] == figures


def test_an_amd_card_and_the_machine(warpglass, root):
    put(root / CARD, AMD_CARD)
    put(root / "sys/class/drm/card0-DP-1/device", {"uevent": "DRIVER=connector"})
    put(root / "sys/class/drm/card1/device", {"uevent": "DRIVER=ast"})
    put(root / "sys/class/hwmon/hwmon1", {"name": "k10temp", "temp1_input": 48_500})
    put(root / "proc", {"meminfo": "MemTotal: 8000 kB\nMemFree: 1 kB\nMemAvailable: 6000 kB"})
    sample = once(warpglass)
    [device] = sample["devices"]
    assert (device["id"], device["name"]) == ("0000:03:00.0", "AMD RX 7900 XTX")
    figures = [42, 2_000_000_000, 180, 290, 55, 2500, None, 3, 4, None]
    assert [device[column] for column in COLUMNS.split()] == figures
    assert device["energy_j"] == pytest.approx(180 * sample["interval_ns"] / 1e9, abs=0.001)
    expected = {"cpu_temperature_c": 48.5, "host_memory_used_bytes": 2000 * 1024}
    assert part_of(sample["machine"], expected) == expected


@pytest.mark.parametrize(
    "driver, clock, stem",
    [
        ("i915", "../gt_act_freq_mhz", "../gt/gt0/throttle_reason_"),
        ("xe", "tile0/gt0/freq0/act_freq", "tile0/gt0/freq0/throttle/reason_"),
    ],
)
def test_intels_clocks_and_the_link_of_the_slot(warpglass, root, driver, clock, stem):
    port = root / "sys/devices/port"
    (root / CARD).parent.mkdir(parents=True)
    (root / CARD).symlink_to(port / "switch/card")
    put(port, {"current_link_speed": "16.0 GT/s PCIe", "current_link_width": 8})
    own = {"current_link_speed": "2.5 GT/s PCIe", "current_link_width": 1}
    put(port / "switch/card", {"uevent": f"DRIVER={driver}", **own})
    status = stem.replace("/reason_", "/") + "status"
    files = {clock: 2050, status: 1, f"{stem}pl2": 1, f"{stem}prochot": 1, f"{stem}vr_tdc": 0}
    put((root / CARD).parent, {os.path.normpath(f"device/{n}"): v for n, v in files.items()})
    [device] = once(warpglass)["devices"]
    expected = {"clock_mhz": 2050, "throttled_by": ["power", "thermal"], "pcie_lanes": 8}
    assert part_of(device, expected) == expected
    assert "needs Level Zero" in device["unavailable"]["cores_stalled_percent"]


def gpu_metrics(version, declaration, values):
    """Lays out `NAME[:BITS][*COUNT]` fields as C does. Those without a value are all ones."""
    fields = [("header", ctypes.c_uint8 * 4)]
    for word in declaration.split():
        name, _, count = word.partition("*")
        name, _, bits = name.partition(":")
        fields.append((name, getattr(ctypes, f"c_uint{bits or 16}") * int(count or 1)))
    layout = type("Table", (ctypes.Structure,), {"_fields_": fields})
    table = layout.from_buffer_copy(b"\xff" * ctypes.sizeof(layout))
    table.header[:] = [ctypes.sizeof(layout), 0, *version]
    for name, value in values.items():
        getattr(table, name)[0] = value
    return bytes(table)


@pytest.mark.parametrize(
    "version, declaration, values, expected",
    [
        (
            (1, 3),
            "edge others*5 gfx umc mm power energy:64 time:64 averages*7 gfxclk socclk uclk video*4"
            " status:32 fan width speed pad sums:32*2 hbm*4 firmware:64 volts*4 throttle:64",
            {"edge": 50, "gfx": 90, "mm": 4, "power": 200, "gfxclk": 2300, "uclk": 1000}
            | {"width": 8, "speed": 160, "throttle": 1 | 1 << 36},
            [90, None, 200, None, 50, 2300, 1000, 4, 8, ["power", "thermal"]],
        ),
        (
            (1, 5),
            "hotspot others*2 power gfx umc vcn*4",
            {"hotspot": 60, "power": 650, "gfx": 100},
            [100, None, 650, None, 60, *[None] * 5],
        ),
        (
            (2, 2),
            "gfx others*11 activity*2 time:64 powers*12 averages*6 gfxclk socclk uclk clocks*13"
            " status:32 fan pad*3 throttle:64",
            {"gfx": 4550, "gfxclk": 1600, "throttle": 0},
            [None, None, None, None, 45.5, 1600, None, None, None, []],
        ),
        ((3, 0), "gfx others*18 busy", {"busy": 33}, [33, *[None] * 9]),
        ((1, 3), "edge others*5", {}, [None] * 10),
        ((9, 9), "edge", {"edge": 50}, [None] * 10),
    ],
)
def test_gpu_metrics(warpglass, root, version, declaration, values, expected):
    table = gpu_metrics(version, declaration, values)
    put(root / CARD, {"uevent": "DRIVER=amdgpu", "gpu_metrics": table})
    [device] = once(warpglass)["devices"]
    assert [device[column] for column in COLUMNS.split()] == expected


@pytest.mark.parametrize(
    "driver, lines, expected",
    [
        ("amdgpu", "drm-memory-vram:\t2048 KiB\ndrm-memory-gtt: \t512 KiB", 2 << 20),
        (
            "amdgpu",
            "drm-total-vram:\t9 MiB\ndrm-resident-vram:\t3 MiB\ndrm-shared-vram:\t1",
            3 << 20,
        ),
        ("i915", "drm-total-system0:\t1 MiB\ndrm-total-local0:\t5 MiB", 5 << 20),
        ("i915", "drm-resident-system0:\t8 KiB\ndrm-resident-stolen-system0:\t0", 8 << 10),
        (
            "xe",
            "drm-total-vram0:\t1 GiB\ndrm-total-vram1:\t4\ndrm-total-cycles-rcs:\t99",
            2**30 + 4,
        ),
        (
            "xe",
            "drm-total-vram0:\t-1\ndrm-total-gtt:\t18446744073709551615\ndrm-\ndrm-engine-:",
            None,
        ),
    ],
)
def test_memory_by_process(warpglass, root, driver, lines, expected):
    put(root / CARD, {"uevent": f"DRIVER={driver}\nPCI_SLOT_NAME=0000:03:00.0"})
    clients = {"3": fdinfo(driver, 1, lines), "4": fdinfo(driver, 1, lines), "0": "pos:\t0"}
    put(root / "proc/40/fdinfo", clients)
    put(root / "proc/40", {"comm": "game"})
    put(root / "proc/41/fdinfo", {"3": fdinfo(driver, 1, "", slot="0000:04:00.0")})
    put(root / "proc/42/fdinfo", {"3": fdinfo(driver, 2, lines)})
    for pid, target in [(41, "/dev/dri/renderD129"), (42, "socket:[5]")]:
        (root / f"proc/{pid}/fd").mkdir()
        (root / f"proc/{pid}/fd/3").symlink_to(target)
    first, second = once(warpglass)["devices"]
    [process] = first["processes"]
    assert (process["pid"], process["name"], process["memory_bytes"]) == (40, "game", expected)
    assert [each["pid"] for each in second["processes"]] == [41]


@pytest.mark.parametrize("content", [b"", b"\xff\x00junk", b"nan", b"-999999", b"9" * 19, None])
def test_malformed_files_give_reasons(warpglass, root, content):
    names = [name for name in AMD_CARD if name != "uevent" and "label" not in name]
    paths = [*(f"{CARD}/{name}" for name in names), "proc/stat", "proc/meminfo", "proc/5/fdinfo/3"]
    put(root / CARD, AMD_CARD)
    put(root, dict.fromkeys(paths, content or b""))
    for number, path in enumerate(paths if content is None else []):
        (root / path).unlink()
        (os.mkfifo if number % 2 else os.mkdir)(root / path)
    sample = once(warpglass)
    assert [sample["devices"][0][column] for column in COLUMNS.split()] == [None] * 10
    assert sample["machine"]["cpu_percent"] is None


@pytest.mark.parametrize("driver, words", [("xe", "GPU busy omits"), ("amdgpu", "engines omit")])
def test_a_sum_that_lacks_other_users_says_so(warpglass, root, driver, words):
    put(root / CARD, {"uevent": f"DRIVER={driver}"})
    (root / "proc/6").mkdir(parents=True)
    (root / "proc/6/fd").mkdir(mode=0)
    without_rights = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] * (os.getuid() == 0)
    monitor = [warpglass.program, "monitor", "--once", "--interval", 0.1, "--sysroot", root]
    text = warpglass.plain(*without_rights, *monitor).stdout
    (root / "proc/6/fd").rmdir()
    assert f"only root can look at 1 of the processes, so {words} them" in text


def test_a_sleeping_card_is_left_asleep(warpglass, root):
    put(root / CARD, {**AMD_CARD, "power/runtime_status": "suspended"})
    reasons = once(warpglass)["devices"][0]["unavailable"]
    assert "asleep" in reasons["power_w"] and "asleep" in reasons["throttled_by"]


def test_nvml(warpglass, root):
    put(root / CARD, {"uevent": "DRIVER=nvidia\nPCI_SLOT_NAME=0000:41:00.0"})
    put(root / "proc/101", {"comm": "train"})
    sample = once(warpglass, env=NVML)
    new, old = sample["devices"]
    assert (new["name"], new["sources"]) == ("NVIDIA Mock 0", ["sysfs", "nvml", "gpm"])
    figures = [97, 3_000_000_000, 300, 700, 61, 1755, 2500, 5, 16, ["power", "thermal"]]
    assert [new[column] for column in COLUMNS.split()] == figures
    expected = {
        "cores_active_percent": 80,
        "cores_idle_percent": 20,
        "cores_stalled_percent": None,
        "occupancy_percent": 45,
        "tensor_percent": 20,
        "dram_bytes_per_s": 2500e6 * 2 * 4096 / 8 / 2,
        "pcie_sent_bytes_per_s": 3 << 20,
    }
    assert part_of(new, expected) == expected
    by_power = pytest.approx(300 * sample["interval_ns"] / 1e9, abs=0.001)
    assert new["energy_j"] == (by_power if sample["interval_ns"] < 3.9e9 else 30)
    assert {each["name"]: each["busy_percent"] for each in new["engines"]}["decoder"] == 12
    uses = [[each[key] for key in list(each)[:4]] for each in new["processes"]]
    assert (len(uses), uses[:2]) == (200, [[101, "train", None, 90], [100, None, 1000, 0]])

    expected = {"busy_percent": 0, "throttled_by": [], "memory_used_bytes": 1_000_000}
    expected["pcie_received_bytes_per_s"] = 2000 << 10
    assert part_of(old, expected) == expected
    assert "Hopper" in old["unavailable"]["occupancy_percent"]
    assert "does not offer" in old["unavailable"]["power_w"]


@pytest.mark.parametrize(
    "env, reason",
    [
        ({**NVML, "MOCK_FAULT": "no_driver"}, "Driver Not Loaded"),
        ({**NVML, "MOCK_FAULT": "lost"}, "GPU is lost"),
        ({**NVML, "MOCK_FAULT": "sentinels"}, "value"),
        ({"WARPGLASS_NVML_LIBRARY": "/no/such.so"}, "cannot open"),
        ({}, "not used with --sysroot"),
    ],
)
def test_nvml_may_fail(warpglass, root, env, reason):
    put(root / CARD, {"uevent": "DRIVER=nvidia\nPCI_SLOT_NAME=0000:41:00.0"})
    device = once(warpglass, env=env)["devices"][0]
    for name in [*COLUMNS.split()[:-1], "occupancy_percent", "energy_j"]:
        assert reason in device["unavailable"][name]


def level_zero(warpglass, root, fault):
    mock = BUILD_DIR / "tests/lib/libmock_sysman.so"
    require(mock.exists(), "Level Zero's headers (run scripts/install build)")
    put(root / CARD, {"uevent": "DRIVER=xe\nPCI_SLOT_NAME=0000:09:00.0"})
    env = {"WARPGLASS_LEVEL_ZERO_LIBRARY": str(mock), "MOCK_FAULT": fault}
    [device] = once(warpglass, env=env)["devices"]
    return device, env


@pytest.mark.parametrize("driver", ["new_driver", "old_driver"])
def test_level_zero(warpglass, root, driver):
    device, env = level_zero(warpglass, root, driver)
    figures = [60, 2_000_000_000, 150, None, 66, 2400, None, 4, 8, ["current"]]
    assert [device[column] for column in COLUMNS.split()] == figures
    expected = {
        "name": "Intel(R) Mock Graphics",
        "cores_active_percent": 50,
        "cores_stalled_percent": 25,
        "cores_idle_percent": 25,
        "occupancy_percent": 70,
        "dram_bytes_per_s": 300e9,
        "pcie_received_bytes_per_s": 5000,
        "engines": [{"name": "compute", "busy_percent": 60}, {"name": "copy", "busy_percent": 5}],
    }
    assert part_of(device, expected) == expected
    assert [(each["pid"], each["memory_bytes"]) for each in device["processes"]] == [(77, 4096)]
    seen = warpglass.command("monitor", "--sysroot", root, "-o", "a.csv", "env", env=env).stdout
    assert "ZET_ENABLE_METRICS" not in seen and "ZES_ENABLE_SYSMAN" not in seen


@pytest.mark.parametrize(
    "fault, metric, reason",
    [
        ("no_driver", "cores_active_percent", "found no driver"),
        ("no_stream", "cores_active_percent", "paranoid"),
        ("unprivileged", "memory_used_bytes", "only to root"),
    ],
)
def test_level_zero_may_fail(warpglass, root, fault, metric, reason):
    assert reason in level_zero(warpglass, root, fault)[0]["unavailable"][metric]
