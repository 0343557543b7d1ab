"""The monitor's CPU time and memory with 500 processes on the machine, beside nvtop's."""

import contextlib
import fcntl
import os
import re
import select
import shutil
import struct
import subprocess
import termios
import time
from collections.abc import Iterator
from pathlib import Path

from support import machine
from support.setup import Command, Failure, Setup
from support.table import Row, Table

SLEEPERS, WAKERS = 450, 50
SETTLING_SECONDS = 4


@contextlib.contextmanager
def _running(command: Command, terminal: int = subprocess.DEVNULL) -> Iterator[int]:
    env = {**os.environ, "TERM": "xterm", "LANG": "C.UTF-8"}
    with subprocess.Popen(command, stdin=terminal, stdout=terminal, env=env) as process:
        try:
            yield process.pid
            if process.poll() is not None:
                raise Failure(f"{command[0]} ended early with {process.returncode}")
        finally:
            process.kill()


def _cpu_seconds(pid: int) -> float:
    return time.clock_gettime(~pid << 3 | 2)  # What clock_getcpuclockid gives.


def _resident_kb(pid: int) -> int:
    return int(re.findall(r"VmRSS:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0])


def _drain(terminals: list[int], seconds: float) -> None:
    end = time.monotonic() + seconds
    while (left := end - time.monotonic()) > 0:
        for terminal in select.select(terminals, [], [], left)[0]:
            os.read(terminal, 65536)


def _with_amd_card(setup: Setup) -> Path:
    """This machine's /proc and a card that has fdinfo, so that every process is looked at."""
    root = setup.scratch / "amd"
    (root / "sys/class/drm/card0/device").mkdir(parents=True)
    (root / "sys/class/drm/card0/device/uevent").write_text("DRIVER=amdgpu\n")
    (root / "proc").symlink_to("/proc")
    return root


def measure(setup: Setup) -> Table:
    monitor: Command = [setup.built("bin/warpglass"), "monitor"]
    commands: dict[str, Command] = {
        "The dashboard": monitor,
        "JSON Lines": [*monitor, "--format", "json"],
        "The dashboard, looking for fdinfo": [*monitor, "--sysroot", _with_amd_card(setup)],
    }
    has_gpu = shutil.which("nvidia-smi") is not None
    if has_gpu and shutil.which(setup.nvtop):
        commands["nvtop"] = [setup.nvtop, "--delay", "10"]
    seconds = 5 * (setup.rounds or 6)
    with contextlib.ExitStack() as stack:
        waker = ["tail", "-f", "-s", "0.1", f"--pid={os.getpid()}", "/dev/null"]
        for command in [["sleep", "1h"]] * SLEEPERS + [waker] * WAKERS:
            stack.enter_context(_running(command))
        if has_gpu:
            stack.enter_context(_running([setup.built("tests/bin/cuda_steady"), "copy", "3600"]))
        pids, terminals = {}, []
        for name, words in commands.items():
            ours, theirs = os.openpty()
            for end in (ours, theirs):
                stack.callback(os.close, end)
            fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 40, 120, 0, 0))
            pids[name] = stack.enter_context(_running(words, theirs))
            terminals.append(ours)
            _drain(terminals, 0.23)  # So that they do not ask the driver at the same moment.
        _drain(terminals, SETTLING_SECONDS)
        before = {name: (_cpu_seconds(pid), _resident_kb(pid)) for name, pid in pids.items()}
        _drain(terminals, seconds)
        rows: list[Row] = [
            {
                "Monitor": name,
                "CPU (% of a core)": 100 * (_cpu_seconds(pid) - before[name][0]) / seconds,
                "Memory (MB)": _resident_kb(pid) / 1000,
                "Its growth (kB)": _resident_kb(pid) - before[name][1],
            }
            for name, pid in pids.items()
        ]
    note = f"Over {seconds} s. {WAKERS} of the processes wake ten times a second."
    hardware = machine.gpu_name() if has_gpu else machine.cpu_name()
    return Table("One sample a second, with 500 processes", hardware, rows, notes=[note])
