"""What each tool costs a kernel. One run gives both sides: its last launches are instrumented."""

from statistics import median

from support.examples import Form, bare_name, forms
from support.setup import Environment, Failure, Setup
from support.table import Row, Table

TOOLS = ["funtime", "perftrace", "latency", "cachelineprof"]
REPEATS, INSTRUMENTED = 9, "6-9"


def _ratios(setup: Setup, form: Form, tool: str, env: Environment | None) -> dict[str, float]:
    options = ["-t", tool, "--launches", INSTRUMENTED]
    ratios = {}
    for kernel in setup.profile(options, form.command(REPEATS), env).report["kernels"]:
        name = bare_name(kernel)
        # A launch that ran unmodified would make the tool look free.
        if not (kernel["timing"] and kernel["instrumented_timing"] and kernel["tools"].get(tool)):
            raise Failure(f"{tool} did not measure {name}: {kernel['skip_reason']}")
        ratios[name] = kernel["instrumented_timing"]["median_ns"] / kernel["timing"]["median_ns"]
    return ratios


def measure(setup: Setup, api: str, hardware: str, env: Environment | None = None) -> Table:
    rows: list[Row] = []
    for form in forms(setup, api):
        rounds = range(setup.rounds or 1)
        runs = {tool: [_ratios(setup, form, tool, env) for _ in rounds] for tool in TOOLS}
        for kernel in runs[TOOLS[0]][0]:
            ratios: Row = {tool: median(each[kernel] for each in runs[tool]) for tool in TOOLS}
            rows.append(form.row(kernel) | ratios)
    table = Table(
        "A kernel's median device time under each tool, over the plain one", hardware, rows
    )
    for tool in TOOLS:
        table.summarise(tool)
    return table
