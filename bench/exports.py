"""The time and memory that reports, exports and `diff` take, for 1 and 10 million events."""

import os
import subprocess
import time
from statistics import median
from typing import NamedTuple

from support import machine
from support.setup import Command, Failure, Setup, run
from support.table import Row, Table

EVENTS_IN_STEP = 1527  # 500 launches, 1,001 calls and 26 ranges.


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float  # Of memory, at its peak.


def cost(command: Command) -> Cost:
    start = time.monotonic()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise Failure(f"{command} failed")
    seconds = time.monotonic() - start
    return Cost(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6)


def _rows(setup: Setup, events: int) -> list[Row]:
    warpglass, result = setup.built("bin/warpglass"), setup.scratch / "training.wg"
    steps = str(-(-events // EVENTS_IN_STEP))
    run([warpglass, "run", "-qo", result, "--", setup.built("bench/fake_training"), steps])
    report: Command = [warpglass, "report", result, "--format"]
    commands: dict[str, Command] = {
        "`gzip -1` of the result": ["gzip", "-1", "--stdout", result],
        "Text": [*report, "text"],
        "Text of the timeline": [*report, "text", "--timeline"],
        "JSON": [*report, "json"],
        "JSON with the timeline": [*report, "json", "--timeline"],
        "Perfetto": [*report, "perfetto"],
        "CSV of the timeline": [*report, "csv", "--timeline"],
        "CSV of kernels": [*report, "csv", "--table", "kernels"],
        "`diff` with itself": [warpglass, "diff", result, result],
    }
    rows: list[Row] = []
    baseline = 0.0
    for name, command in commands.items():
        costs = [cost(command) for _ in range(setup.rounds or 3)]
        seconds, cpu_seconds, megabytes = (median(figures) for figures in zip(*costs, strict=True))
        baseline = baseline or cpu_seconds
        rows.append(
            {
                "Output": name,
                "Events": events,
                "Time (s)": seconds,
                "CPU time (s)": cpu_seconds,
                "CPU time over gzip's": cpu_seconds / baseline,
                "Memory (MB)": megabytes,
            }
        )
    return rows


def measure(setup: Setup) -> Table:
    rows = [row for events in (1_000_000, 10_000_000) for row in _rows(setup, events)]
    return Table("Reports of a made-up training loop, to /dev/null", machine.cpu_name(), rows)
