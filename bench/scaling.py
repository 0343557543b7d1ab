"""Our own CPU time and peak memory at a usual size, and at ten times that."""

import os
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from support import grown_modules, machine
from support.grown_modules import Shape
from support.setup import Command, Failure, Setup, Skip, run
from support.table import Row, Table

FACTOR = 10
RECORDS = 1_000_000
SITES = 1000


@dataclass(frozen=True)
class Growth:
    what: str
    usual: int
    shape: Callable[[int], Shape]


KERNELS = Growth("kernels in the module", 100, lambda n: Shape(kernels=n))
BLOCKS = Growth("blocks in the kernel", 500, lambda n: Shape(branches=n // 2))
DEPTH = Growth("levels of loops", 10, lambda n: Shape(branches=2, nests=5, depth=n))
CALLEES = Growth("functions in the kernel", 200, lambda n: Shape(callees=n))
MODULES = {
    "kernel": ("Twin of a SPIR-V kernel", [KERNELS, BLOCKS, DEPTH, CALLEES]),
    "shader": ("Twin of a shader", [KERNELS, BLOCKS, DEPTH]),
    "cubin": ("Twin from a cubin", [KERNELS, BLOCKS, DEPTH, CALLEES]),
}


@dataclass(frozen=True)
class Cost:
    seconds: float
    kib: int
    result: int


def _program(name: str) -> str:
    data = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share")
    toolkit = os.environ.get("CUDA_HOME") or "/usr/local/cuda"
    found = shutil.which(name, path=f"{os.environ['PATH']}:{toolkit}/bin:{data}/warpglass/cuda/bin")
    if not found:
        raise Skip(f"{name} is not installed (run scripts/install build cuda)")
    return found


def _module(setup: Setup, kind: str, shape: Shape) -> Path:
    text = setup.scratch / "module.txt"
    module = setup.scratch / f"{kind}-{abs(hash(shape))}"
    if kind == "cubin":
        text.write_text(grown_modules.ptx(shape))
        # Optimising takes minutes at the larger sizes, and would remove the branches.
        options = ["-O0", "-arch=sm_90"]
        # Functions that are compiled separately each have sections of their own.
        run([_program("ptxas"), *options, *(["-c"] if shape.callees else []), text, "-o", module])
    else:
        text.write_text(grown_modules.spirv(shape, is_shader=kind == "shader"))
        run([_program("spirv-as"), "--target-env", "spv1.3", text, "-o", module])
    return module


def _cost(setup: Setup, *words: str | Path) -> Cost:
    """Other work on the machine only adds time, so the least of the rounds counts."""
    command: Command = [setup.built("bench/scaling_steps"), *words]
    lines = [run(command).split() for _ in range(setup.rounds or 1)]
    return min((Cost(float(a), int(b), int(c)) for a, b, c in lines), key=lambda c: c.seconds)


def _row(step: str, size: str, costs: list[Cost]) -> Row:
    usual, large = costs
    return {
        "Step": step,
        "Usual size": size,
        "CPU (ms)": 1000 * usual.seconds,
        "At ten times (ms)": 1000 * large.seconds,
        "Time ratio": large.seconds / usual.seconds,
        "Memory (MiB)": round(usual.kib / 1024),
        "At ten times (MiB)": round(large.kib / 1024),
    }


def _module_rows(setup: Setup, kind: str, step: str, growth: Growth) -> list[Row]:
    modules = [_module(setup, kind, growth.shape(growth.usual * times)) for times in (1, FACTOR)]
    size = f"{growth.usual:,} {growth.what}"
    rows = [_row(step, size, [_cost(setup, kind, module) for module in modules])]
    if growth in (BLOCKS, DEPTH) and kind != "cubin":
        costs = [_cost(setup, "validate", module) for module in modules]
        rows.append(_row("Of that, SPIRV-Tools' validator", size, costs))
    if growth is not KERNELS and kind != "shader":
        costs = [_cost(setup, "solve", f"{module}.twin") for module in modules]
        rows.append(_row("Solving its counts", size, costs))
    if growth is KERNELS and kind == "cubin":
        costs = [_cost(setup, "decode", module) for module in modules]
        rows.append(_row("Decoding all, for `analyze`", size, costs))
    return rows


def _trace_rows(setup: Setup, size: str, larger_sites: int) -> list[Row]:
    writing, reading = [], []
    for records, sites in ((RECORDS, SITES), (RECORDS * FACTOR, larger_sites)):
        folder = setup.scratch / "traces"
        writing.append(_cost(setup, "write", folder, str(records), str(sites)))
        reading.append(_cost(setup, "read", next(folder.glob("*/*.wgtrace"))))
        if reading[-1].result != records:
            raise Failure(f"{reading[-1].result} of {records} records came back")
        shutil.rmtree(folder)
    return [_row("Writing a trace", size, writing), _row("Reading it", size, reading)]


def measure(setup: Setup) -> Table:
    rows: list[Row] = []
    for kind, (step, growths) in MODULES.items():
        for growth in growths:
            rows += _module_rows(setup, kind, step, growth)
    rows += _trace_rows(setup, f"{RECORDS:,} records", SITES)
    rows += _trace_rows(setup, f"{RECORDS:,} records of {SITES:,} sites", SITES * FACTOR)
    return Table("Growth of time and memory", machine.cpu_name(), rows)
