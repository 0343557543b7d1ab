"""The time that `warpglass analyze` predicts from a run's trips, against that run's own."""

import json
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from support import machine
from support.examples import FAULTS, bare_name, forms
from support.setup import Command, Failure, Setup, run
from support.table import Row, Table

REPEATS = "6"


def _commands(setup: Setup) -> Iterator[tuple[str, Command]]:
    for form in forms(setup, "cuda"):
        yield f"{form.program.name} {form.name}", [form.program, form.name]
    if not setup.examples:
        faults = setup.built("tests/bin/cuda_faults")
        for name in FAULTS:
            for kind in ("slow", "fixed"):
                yield f"test {name} {kind}", [faults, name, kind]


def _rows(warpglass: Path, result: Path, program: str | Path, target: str) -> Iterator[Row]:
    for kernel in json.loads(run([warpglass, "report", result, "--format", "json"]))["kernels"]:
        name = bare_name(kernel)
        asked: Command = [program, "-t", target, "-k", name, "--trips", result]
        (ours,) = json.loads(run([warpglass, "analyze", *asked, "--format", "json"]))["kernels"]
        if not (ours["time_ns"] and kernel["timing"]):
            raise Failure(f"{name} lacks an estimate or a time")
        estimated, measured = ours["time_ns"], kernel["timing"]["median_ns"]
        yield {
            "Kernel": name,
            "Estimated (µs)": estimated / 1000,
            "Measured (µs)": measured / 1000,
            "Error (%)": 100 * abs(estimated / measured - 1),
            "Factor": max(estimated / measured, measured / estimated),
        }


def measure(setup: Setup) -> Table:
    hardware, warpglass = machine.gpu_name(), setup.built("bin/warpglass")
    rows: list[Row] = []
    for number, (title, command) in enumerate(_commands(setup)):
        result = setup.scratch / f"analyzed-{number}.wg"
        run([warpglass, "run", "--no-html", "-o", result, "--", *command, "--repeat", REPEATS])
        found = _rows(warpglass, result, command[0], hardware.partition(",")[0])
        rows += [{"Program": title, **row} for row in found]
    summary = {
        "Median error (%)": median(float(row["Error (%)"]) for row in rows),
        "Largest factor": max(float(row["Factor"]) for row in rows),
    }
    return Table("Kernels whose trips come from their own run", hardware, rows, summary=summary)
