"""What sampling the host's stacks adds to a program's time, with perf events and without."""

import re
import sys
from statistics import median, quantiles

from support import machine
from support.setup import Command, Failure, Profile, Setup
from support.table import Row, Table

PYTHON = """
import sys, threading
done = threading.Event()
for _ in range(int(sys.argv[1])):
    threading.Thread(target=done.wait).start()
def descend(depth):
    return descend(depth - 1) if depth else sum(i * i for i in range(20000))
for _ in range(int(sys.argv[2])):
    descend(30)
done.set()
"""
# The sampler is the one thread of Warpglass besides its first.
SHELL = """
"$@" >/dev/null || exit
for task in /proc/$PPID/task/*; do
  [ $task = /proc/$PPID/task/$PPID ] || echo sampler_ns=$(cat $task/schedstat)
done
"""


def _run(setup: Setup, command: Command, rate: int, launcher: Command) -> Profile:
    options = ["-q", "-t", "trace", "--sample-rate", str(rate)]
    words: Command = ["sh", "-c", SHELL, "sh", *command]
    return setup.profile(options, words, machine.pocl_environment(), launcher)


def _sampler_ns(profile: Profile) -> int:
    if not (found := re.search(r"sampler_ns=(\d+)", profile.output)):
        raise Failure(f"no thread was sampling:\n{profile.output[-2000:]}")
    return int(found[1])


def _row(setup: Setup, name: str, command: Command, launcher: Command) -> Row:
    _run(setup, command, 0, launcher)  # Fills the caches.
    times: dict[int, list[int]] = {0: [], 100: []}
    shares, rates = [], []
    for turn in range(max(setup.rounds or 9, 2)):
        order = (0, 100) if turn % 2 else (100, 0)
        runs = {rate: _run(setup, command, rate, launcher) for rate in order}
        for rate, profile in runs.items():
            times[rate].append(profile.report["run"]["wall_ns"])
        host = runs[100].report["host"]
        shares.append(_sampler_ns(runs[100]) / times[100][-1])
        rates.append(host["rate_hz"])
    has_perf = all(limit["code"] != "no_perf_events" for limit in host["limits"])
    low, middle, high = quantiles(a / b for a, b in zip(times[100], times[0], strict=True))
    return {
        "Program": name,
        "Perf events": "yes" if has_perf else "no",
        "Rate (Hz)": median(rates),
        "Sampled / not": f"{middle:.3f}",
        "Quartiles": f"{low:.3f} to {high:.3f}",
        "Of the fastest runs": f"{min(times[100]) / min(times[0]):.3f}",
        "The sampler's CPU time (% of a core)": 100 * median(shares),
    }


def measure(setup: Setup) -> Table:
    programs: dict[str, Command] = {
        "Python, 30 frames deep": [sys.executable, "-c", PYTHON, "0", "3000"],
        "The same, with 64 waiting threads": [sys.executable, "-c", PYTHON, "64", "3000"],
        "Python, a tenth as long": [sys.executable, "-c", PYTHON, "0", "300"],
        "Tiny launches on PoCL": [setup.built("bench/trace_opencl"), "plain", "1000000", "100"],
    }
    launchers: list[Command] = [[], [setup.built("tests/bin/host_refusing"), "perf"]]
    rows = [_row(setup, *program, each) for program in programs.items() for each in launchers]
    return Table("Runs that sample stacks, against `--sample-rate 0`", machine.cpu_name(), rows)
