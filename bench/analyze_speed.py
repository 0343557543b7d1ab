"""Our own share of `warpglass analyze`, against the size of the kernel."""

import json
import os
import subprocess
from pathlib import Path

from support import machine
from support.setup import Command, Failure, Setup
from support.table import Row, Table

TARGETS = ["sm_90", "gfx1100", "a770"]
STEPS = [50, 200]
START = "kernel void f(int n, global float* data) {\n  int i = get_global_id(0);\n  float x = 0;\n"
# A short loop, and a stretch of arithmetic.
STEP = (
    "  for (int k = 0; k < n; k++) x = x * x + data[i + {step} * k];\n"
    + 40 * "  x = x * x + {step};\n"
)


def own_seconds(command: Command) -> float:
    """CPU time, without that of the compilers and disassemblers."""
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as child:
        os.waitid(os.P_PID, child.pid, os.WEXITED | os.WNOWAIT)
        fields = Path(f"/proc/{child.pid}/stat").read_text().rpartition(")")[2].split()
        errors = child.communicate()[1]
    if child.returncode != 0:
        raise Failure(errors)
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def measure(setup: Setup) -> Table:
    source, report = setup.scratch / "long.cl", setup.scratch / "long.json"
    rows: list[Row] = []
    for target in TARGETS:
        for steps in STEPS:
            body = "".join(STEP.format(step=step) for step in range(steps))
            source.write_text(START + body + "  data[i] = x;\n}\n")
            analyze: Command = [setup.built("bin/warpglass"), "analyze", source, "-t", target]
            seconds, with_json = (
                min(own_seconds([*analyze, "-o", output]) for _ in range(setup.rounds or 3))
                for output in (setup.scratch / "long.txt", report)
            )
            instructions = json.loads(report.read_text())["kernels"][0]["instructions"]
            rows.append(
                {
                    "Target": target,
                    "Instructions": instructions,
                    "Own time (ms)": 1000 * seconds,
                    "For 10,000 (ms)": 1e7 * seconds / instructions,
                    "As JSON (ms)": 1e7 * with_json / instructions,
                }
            )
    return Table("Analysing one kernel: the best round", machine.cpu_name(), rows)
