"""The bottleneck and the time that `warpglass analyze` predicts, against Nsight Compute."""

import json
import shutil
from statistics import median

from support import libraries, machine, ncu
from support.setup import Command, Setup, Skip, run
from support.table import Row, Table

COMPUTE = "sm__throughput.avg.pct_of_peak_sustained_elapsed"
MEMORY = "gpu__compute_memory_throughput.avg.pct_of_peak_sustained_elapsed"
TIME = "gpu__time_duration.sum"
BUSY_PERCENT = 60


def bottleneck_of(metrics: ncu.Metrics) -> str:
    if max(metrics[COMPUTE], metrics[MEMORY]) < BUSY_PERCENT:
        return "latency"
    return "compute" if metrics[COMPUTE] > metrics[MEMORY] else "memory"


def measure(setup: Setup) -> Table:
    hardware, profiler = machine.gpu_name(), ncu.find(setup)
    if not shutil.which("nvcc"):
        raise Skip("it needs nvcc on PATH")
    program, log = setup.scratch / "bottlenecks", setup.scratch / "ncu.csv"
    run(["nvcc", "-arch=native", "-lineinfo", libraries.FOLDER / "bottlenecks.cu", "-o", program])
    launches = run([profiler, *ncu.options([COMPUTE, MEMORY, TIME], "raw", log), program])
    counters = ncu.raw_page(log, [COMPUTE, MEMORY, TIME])
    analyze: Command = [
        setup.built("bin/warpglass"),
        "analyze",
        program,
        "-t",
        hardware.partition(",")[0],
    ]
    rows: list[Row] = []
    for name, lanes, group, trips in map(str.split, launches.splitlines()):
        launch = ["-k", name, "--global", lanes, "--group", group, "--trips", trips]
        (ours,) = json.loads(run([*analyze, *launch, "--format", "json"]))["kernels"]
        theirs = counters[name]
        rows.append(
            {
                "Kernel": name,
                "Predicted": ours["bottleneck"],
                "Nsight Compute": bottleneck_of(theirs),
                "Estimated (µs)": ours["time_ns"] / 1000,
                "Measured (µs)": theirs[TIME] / 1000,
                "Error (%)": 100 * abs(ours["time_ns"] / theirs[TIME] - 1),
            }
        )
    agreeing = sum(row["Predicted"] == row["Nsight Compute"] for row in rows)
    summary = {
        "Bottlenecks that agree (%)": 100 * agreeing / len(rows),
        "Median error (%)": median(float(row["Error (%)"]) for row in rows),
    }
    return Table("Kernels that the model was not tuned on", hardware, rows, summary=summary)
