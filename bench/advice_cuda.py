"""The first advice's estimated speed-up against the measured one, on an NVIDIA GPU."""

import re
from collections.abc import Iterator
from statistics import median

from support import machine
from support.examples import FAULTS, programs
from support.setup import Command, Failure, Setup, run
from support.table import Row, Table

REPEATS = 12


def repeat_ns(output: str) -> float:
    times = re.findall(r"time: repeat=\d+ wall_ns=(\d+)", output)
    if not times:
        raise Failure(f"the program timed no repeat:\n{output[-2000:]}")
    return median(map(int, times))


def compare(setup: Setup, name: str, program: Command) -> Row:
    """Both speed-ups are those of one repeat of the program's work, with its wait."""

    def command(form: str) -> Command:
        return [*program, form, "--repeat", str(REPEATS), "--time-repeats"]

    slow, fixed = (repeat_ns(run(command(form))) for form in ("slow", "fixed"))
    report = setup.profile([], command("slow")).report
    first = next(iter(report["advice"]), None)
    estimated = 1.0
    if first and first["estimated_kernel_speedup"]:
        estimated = slow / max(slow - first["estimated_saving_ns"] / REPEATS, slow / 100)
    elif first:
        # Recording adds to these savings, so they are set against the recorded time.
        estimated = first["estimated_steady_speedup"]
    return {
        "Program": name,
        "First advice": first["rule"] if first else "none",
        "Slow (µs)": slow / 1000,
        "Fixed (µs)": fixed / 1000,
        "Measured": slow / fixed,
        "Estimated": estimated,
        "Estimated / measured": estimated * fixed / slow,
    }


def fault_rows(setup: Setup) -> Iterator[Row]:
    program = setup.build / "tests/bin/cuda_faults"
    if program.exists() and not setup.examples:
        yield from (compare(setup, f"test {name}", [program, name]) for name in FAULTS)


def within_two(rows: list[Row]) -> int:
    return sum(0.5 <= float(row["Estimated / measured"]) <= 2 for row in rows)


def measure(setup: Setup) -> Table:
    hardware = machine.gpu_name()
    examples = [compare(setup, program.name, [program]) for program in programs(setup, "cuda")]
    faults = list(fault_rows(setup))
    table = Table("Advice on CUDA: the speed-up of a repeat", hardware, examples + faults)
    for name, rows in (("examples", examples), ("tests", faults)):
        if rows:
            table.notes.append(f"Within a factor of two: {within_two(rows)} of {len(rows)} {name}")
    return table
