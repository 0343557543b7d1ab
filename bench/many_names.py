"""The time and memory that reports take where every range has a name of its own."""

from exports import cost
from support import machine
from support.setup import Setup, run
from support.table import Row, Table


def _rows(setup: Setup, names: int) -> list[Row]:
    warpglass, result = setup.built("bin/warpglass"), setup.scratch / "names.wg"
    program = setup.built("bench/fake_training")
    run([warpglass, "run", "-qo", result, "--", program, "0", str(names)])
    rows: list[Row] = []
    for form in ("text", "json", "html"):
        output = setup.scratch / f"names.{form}"
        spent = cost([warpglass, "report", result, "--format", form, "-o", output])
        rows.append(
            {
                "Names": names,
                "Format": form,
                "Time (s)": spent.seconds,
                "Memory (MB)": spent.megabytes,
            }
        )
    return rows


def measure(setup: Setup) -> Table:
    rows = [row for names in (50_000, 500_000) for row in _rows(setup, names)]
    return Table("Reports of ranges that hold one launch each", machine.cpu_name(), rows)
