"""Runs the programs of examples/ and reads the times that they print."""

import re
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

from support.setup import Command, Environment, Failure, Profile, Setup, run
from support.table import Row

# Those of tests/programs/advice that have a slow and a fixed form.
FAULTS = [
    *("too_few_groups", "tail_wave", "low_occupancy", "spills", "double_precision"),
    *("wide_integers", "integer_division", "barriers", "divergence", "structures"),
]


@dataclass(frozen=True)
class Form:
    """An example in its slow or its fixed form."""

    program: Path
    name: str

    def command(self, repeats: int, timing: str = "--time") -> Command:
        return [self.program, self.name, "--repeat", str(repeats), timing]

    def row(self, kernel: str) -> Row:
        return {"Example": f"{self.program.name} {self.name}", "Kernel": kernel}


@dataclass(frozen=True)
class Launch:
    number: int  # From 1, among all of the program's launches.
    kernel: str
    device_ns: int
    wall_ns: int


def programs(setup: Setup, api: str) -> Iterator[Path]:
    folder = setup.built(f"examples/{api}")
    for name in setup.examples or sorted(
        path.name for path in folder.iterdir() if path.is_file() and not path.suffix
    ):
        print(f"measuring {api}/{name}", file=sys.stderr)
        if not (folder / name).exists():
            raise Failure(f"there is no example {folder / name}")
        yield folder / name


def forms(setup: Setup, api: str) -> Iterator[Form]:
    return (Form(program, name) for program in programs(setup, api) for name in ("slow", "fixed"))


def warm_launches(output: str) -> list[Launch]:
    lines = re.findall(r"time: launch=(\d+) kernel=(\w+) device_ns=(\d+) wall_ns=(\d+)", output)
    if not lines:
        raise Failure(f"the program timed no launch:\n{output[-2000:]}")
    return [Launch(int(n), kernel, int(device), int(wall)) for n, kernel, device, wall in lines]


def by_kernel(launches: Iterable[Launch]) -> dict[str, list[Launch]]:
    groups: dict[str, list[Launch]] = {}
    for launch in launches:
        groups.setdefault(launch.kernel, []).append(launch)
    return groups


def median_us(nanoseconds: Iterable[float]) -> float:
    return median(nanoseconds) / 1000


def bare_name(kernel: dict[str, Any]) -> str:
    """A CUDA kernel's name may come with its parameters."""
    return str(kernel["name"]).partition("(")[0]


def reported_kernel(profile: Profile, name: str) -> dict[str, Any]:
    kernel: dict[str, Any]
    for kernel in profile.report["kernels"]:
        if bare_name(kernel) == name:
            return kernel
    raise Failure(f"the report has no kernel {name}")


def check_all_counted(profile: Profile) -> None:
    """A launch that ran unmodified would make counting look free."""
    for name, warm in by_kernel(warm_launches(profile.output)).items():
        kernel = reported_kernel(profile, name)
        counted, launches = kernel["instrumented_launches"], len(warm) + 1
        if counted != launches or not kernel["counts"]:
            reason = kernel["skip_reason"] or "no reason given"
            raise Failure(f"{counted} of the {launches} launches of {name} were counted: {reason}")


def run_counted(setup: Setup, command: Command, env: Environment | None = None) -> Profile:
    profile = setup.profile(["--launches", "all"], command, env)
    check_all_counted(profile)
    return profile


def compare_forms(setup: Setup, api: str, rounds: int, env: Environment | None = None) -> list[Row]:
    """Times whole repeats, since some faults lie between the launches."""
    rows: list[Row] = []
    for program in programs(setup, api):
        times: dict[str, list[int]] = {"slow": [], "fixed": []}
        for _ in range(setup.rounds or rounds):
            for name, samples in times.items():
                output = run(Form(program, name).command(6, "--time-repeats"), env)
                samples += map(int, re.findall(r"time: repeat=\d+ wall_ns=(\d+)", output))
        slow, fixed = median_us(times["slow"]), median_us(times["fixed"])
        rows.append(
            {
                "Example": program.name,
                "Slow (µs)": slow,
                "Fixed (µs)": fixed,
                "Slow / fixed": slow / fixed,
            }
        )
    return rows
