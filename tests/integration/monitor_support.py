"""Trees for `--sysroot`, the mocks of vendors' libraries, and a program that obeys its input."""

import contextlib
import json
import subprocess
import time

from harness import BUILD_DIR, TIMEOUT_SECONDS

CARD = "sys/class/drm/card0/device"
GAME = BUILD_DIR / "tests/bin/fake_game"
NVML = {"WARPGLASS_NVML_LIBRARY": str(BUILD_DIR / "tests/lib/libmock_nvml.so")}
AMD_CARD = {
    "uevent": "DRIVER=amdgpu\nPCI_ID=1002:744C\nPCI_SLOT_NAME=0000:03:00.0",
    "revision": "0xc8",
    "gpu_busy_percent": 42,
    "mem_busy_percent": 7,
    "mem_info_vram_used": 2_000_000_000,
    "mem_info_vram_total": 24_000_000_000,
    "current_link_speed": "16.0 GT/s PCIe",
    "current_link_width": 16,
    "pp_dpm_pcie": "0: 2.5GT/s, x1 78Mhz\n1: 8.0GT/s, x4 156Mhz *",
    "hwmon/hwmon4/power1_average": 180_000_000,
    "hwmon/hwmon4/power1_cap": 290_000_000,
    "hwmon/hwmon4/temp1_input": 71_000,
    "hwmon/hwmon4/temp1_label": "junction",
    "hwmon/hwmon4/temp2_input": 55_000,
    "hwmon/hwmon4/temp2_label": "edge",
    "hwmon/hwmon4/freq1_input": 2_500_000_000,
    "hwmon/hwmon4/freq1_label": "sclk",
}


def put(folder, files):
    """Each file appears whole, as a monitor may be reading."""
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_name(".draft")
        draft.write_bytes(content if isinstance(content, bytes) else f"{content}\n".encode())
        draft.rename(path)


def fdinfo(driver, client, lines, slot="0000:03:00.0"):
    head = f"pos:\t0\nflags:\t02100002\ndrm-driver:\t{driver}\ndrm-client-id:\t{client}\n"
    return f"{head}drm-pdev:\t{slot}\n{lines}"


def once(warpglass, **settings):
    """A sample of the folder `root`. Each metric that is null must have a reason."""
    (warpglass.folder / "root/sys").mkdir(parents=True, exist_ok=True)
    words = ["--once", "--interval", 0.11, "--format", "json", "--sysroot", "root"]
    sample = json.loads(warpglass.command("monitor", *words, **settings).stdout)
    for part in [sample["machine"], *sample["devices"]]:
        nulls = {name for name, value in part.items() if value is None}
        assert nulls - {"driver", "processes_note"} == set(part["unavailable"])
        assert all(part["unavailable"].values())
    return sample


def part_of(whole, expected):
    return {name: whole[name] for name in expected}


def eventually(ask):
    """Returns the first answer that is true."""
    deadline = time.monotonic() + TIMEOUT_SECONDS / 5
    while not (answer := ask()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return answer


@contextlib.contextmanager
def playing(warpglass, *words, env=None):
    """Runs `warpglass WORDS -- fake_game`, and gives a function that has the game do a line."""
    with subprocess.Popen(
        [warpglass.program, *map(str, words), "--", GAME],
        cwd=warpglass.folder,
        env={**warpglass.env, "TMPDIR": str(warpglass.folder), **(env or {})},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as process:

        def play(line):
            process.stdin.write(line + "\n")
            process.stdin.flush()
            assert process.stdout.readline() == "ok\n"

        yield play
    assert process.returncode == 0
