"""What the monitor, and the samples of power under `run`, cost a CUDA program."""

import os
import signal
import subprocess
import time
from statistics import mean, median, quantiles

from support import machine
from support.setup import Command, Setup, timed_run
from support.table import Row, Table

LOADS = {"copy": "Copy kernels of 1 ms", "tiny": "Empty kernels"}
TURN_SECONDS = 0.95  # Time for one sample.
Times = dict[bool, list[float]]  # Of each round, with what is measured and without.


def _slices(output: str) -> list[tuple[float, float]]:
    """When each ended, and its launches a second. The first is a warm-up."""
    rows = [line.split() for line in output.splitlines() if line.startswith("slice")]
    return [(float(row[1]), float(row[2])) for row in rows[1:]]


def _seconds_a_launch(slices: list[tuple[float, float]]) -> float:
    return mean(1 / rate for _, rate in slices)


def _beside(setup: Setup, load: str, rounds: int) -> Times:
    """The times of a launch without the monitor and with it. One program runs throughout."""
    program: Command = [setup.built("tests/bin/cuda_steady"), load, "3600"]
    monitor: Command = [setup.built("bin/warpglass"), "monitor", "--format", "json"]
    turns: list[tuple[bool, float]] = []
    with (
        subprocess.Popen(program, stdout=subprocess.PIPE, text=True) as steady,
        subprocess.Popen(monitor, stdout=subprocess.PIPE) as watcher,
    ):
        assert steady.stdout and watcher.stdout
        steady.stdout.readline()
        watcher.stdout.readline()
        for is_watched in [False, True] * rounds:
            watcher.send_signal(signal.SIGCONT if is_watched else signal.SIGSTOP)
            turns.append((is_watched, time.monotonic()))
            time.sleep(TURN_SECONDS)
        watcher.kill()
        steady.kill()
        slices = _slices(steady.stdout.read())
    times: Times = {False: [], True: []}
    for is_watched, start in turns:
        inside = [each for each in slices if start < each[0] <= start + TURN_SECONDS]
        times[is_watched].append(_seconds_a_launch(inside))
    return times


def _row(name: str, load: str, times: Times) -> Row:
    low, middle, high = quantiles(a / b for a, b in zip(times[True], times[False], strict=True))
    return {
        "Way": name,
        "Program": LOADS[load],
        "Time of a launch, as a ratio": f"{middle:.3f}",
        "Quartiles": f"{low:.3f} to {high:.3f}",
    }


def _take_turns(without: Command, measured: Command, rounds: int) -> tuple[Times, Times]:
    """The times of a launch, and of the whole command."""
    launch: Times = {False: [], True: []}
    whole: Times = {False: [], True: []}
    for is_measured in [False, True] * rounds:
        output, seconds = timed_run(measured if is_measured else without)
        launch[is_measured].append(_seconds_a_launch(_slices(output)))
        whole[is_measured].append(seconds)
    return launch, whole


def measure(setup: Setup) -> Table:
    hardware = machine.gpu_name()
    warpglass, steady = setup.built("bin/warpglass"), setup.built("tests/bin/cuda_steady")
    trace: Command = [warpglass, "run", "-q", "-t", "trace", "-o", setup.scratch / "steady.wg"]
    rounds = max(setup.rounds or 5, 2)
    rows, summary = [], {}
    for load, title in LOADS.items():
        program: Command = [steady, load, "0.5"]
        rows.append(_row("`monitor` beside it", load, _beside(setup, load, 2 * rounds)))
        under, _ = _take_turns(program, [warpglass, "monitor", "-o", os.devnull, *program], rounds)
        rows.append(_row("`monitor -- PROGRAM`", load, under))
        launch, whole = _take_turns([*trace, "--no-sensors", *program], [*trace, *program], rounds)
        rows.append(_row("`run`, against `run --no-sensors`", load, launch))
        summary[f"{title}, the whole `run` (s)"] = median(whole[True])
        summary[f"{title}, with `--no-sensors` (s)"] = median(whole[False])
    return Table("A program's time under the monitor", hardware, rows, summary)
