"""What the monitor, and the samples of power under `run`, cost a CUDA program."""

import signal
import subprocess
import time
from statistics import mean, median

from support import machine
from support.setup import Command, Setup, run, timed_run
from support.table import Row, Table

LOADS = {"copy": "Copy kernels of 1 ms", "tiny": "Empty kernels"}
TURN_SECONDS = 0.95  # Time for one sample.


def _slices(output: str) -> list[tuple[float, float]]:
    """When each ended, and its launches a second. The first is a warm-up."""
    rows = [line.split() for line in output.splitlines() if line.startswith("slice")]
    return [(float(row[1]), float(row[2])) for row in rows[1:]]


def _seconds_a_launch(slices: list[tuple[float, float]]) -> float:
    return mean(1 / rate for _, rate in slices)


def _beside(setup: Setup, load: str, rounds: int) -> tuple[float, float]:
    """The time of a launch without the monitor and with it. One program runs throughout."""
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
    times: dict[bool, list[float]] = {False: [], True: []}
    for is_watched, start in turns:
        inside = [each for each in slices if start < each[0] <= start + TURN_SECONDS]
        times[is_watched].append(_seconds_a_launch(inside))
    return median(times[False]), median(times[True])


def _row(name: str, load: str, plain: float, measured: float) -> Row:
    return {
        "Way": name,
        "Program": LOADS[load],
        "Time of a launch, as a ratio": f"{measured / plain:.4f}",
    }


def measure(setup: Setup) -> Table:
    hardware = machine.gpu_name()
    warpglass, steady = setup.built("bin/warpglass"), setup.built("tests/bin/cuda_steady")
    rounds = setup.rounds or 5
    rows = []
    for load in LOADS:
        plain, beside = _beside(setup, load, 2 * rounds)
        under = run([warpglass, "monitor", "-o", "/dev/null", "--", steady, load, "1.2"])
        rows.append(_row("`monitor` beside it", load, plain, beside))
        rows.append(_row("`monitor -- PROGRAM`", load, plain, _seconds_a_launch(_slices(under))))

    launch: dict[bool, list[float]] = {False: [], True: []}
    whole: dict[bool, list[float]] = {False: [], True: []}
    for has_sensors in [False, True] * rounds:
        options = ["-q", "-t", "trace", *([] if has_sensors else ["--no-sensors"])]
        result = setup.scratch / "steady.wg"
        output, seconds = timed_run(
            [warpglass, "run", "-o", result, *options, steady, "copy", "0.5"]
        )
        launch[has_sensors].append(_seconds_a_launch(_slices(output)))
        whole[has_sensors].append(seconds)
    name = "`run`, against `run --no-sensors`"
    rows.append(_row(name, "copy", median(launch[False]), median(launch[True])))
    summary = {
        "The whole `run` (s)": median(whole[True]),
        "The same with `--no-sensors` (s)": median(whole[False]),
    }
    return Table("A program's time under the monitor", hardware, rows, summary)
