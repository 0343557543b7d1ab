"""A counted compute shader over the plain one, on the first Vulkan device."""

from support.examples import Form, forms, median_us
from support.setup import Failure, Setup
from support.table import Row, Table

REPEATS = 9


def _rows(setup: Setup, form: Form) -> tuple[str, list[Row]]:
    command = form.command(REPEATS)
    traced = setup.profile(["-t", "trace"], command).report
    counted = setup.profile(["--launches", "all"], command).report
    plain_ns = {each["name"]: each["timing"]["median_ns"] for each in traced["kernels"]}
    rows = []
    for kernel in counted["kernels"]:
        if kernel["instrumented_launches"] != kernel["launches"] or not kernel["counts"]:
            raise Failure(f"not every launch of {kernel['name']} was counted")
        plain_us = median_us([plain_ns[kernel["name"]]])
        counted_us = median_us([kernel["instrumented_timing"]["median_ns"]])
        times = {"Plain (µs)": plain_us, "Counted (µs)": counted_us}
        rows.append(form.row(kernel["name"]) | times | {"Counted / plain": counted_us / plain_us})
    return counted["devices"][0]["name"], rows


def measure(setup: Setup) -> Table:
    found = [
        _rows(setup, form) for form in forms(setup, "vulkan") if form.program.name != "overdraw"
    ]
    rows = [row for _, rows in found for row in rows]
    title = "Counting on Vulkan: median device time of a dispatch"
    return Table(title, found[0][0], rows).summarise("Counted / plain")
