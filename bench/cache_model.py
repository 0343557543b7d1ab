"""The error of cachelineprof's cache model against Nsight Compute's counters."""

from statistics import median

from support import machine, ncu
from support.examples import bare_name, forms
from support.setup import Failure, Setup, run
from support.table import Row, Table

SECTOR_BYTES = 32


def _l2(*operations: str) -> list[str]:
    return [f"lts__t_sectors_srcunit_tex_op_{each}.sum" for each in (*operations, "atom", "red")]


# Each of our columns, and the counters of sectors whose sum it models.
TRAFFIC = {
    "L2 reads": ("l2_read_bytes", _l2("read")),
    "L2 writes": ("l2_written_bytes", _l2("write")),
    "DRAM reads": ("dram_read_bytes", ["dram__sectors_read.sum"]),
    "DRAM writes": ("dram_written_bytes", ["dram__sectors_write.sum"]),
}
METRICS = sorted({metric for _, metrics in TRAFFIC.values() for metric in metrics})


def measure(setup: Setup) -> Table:
    hardware, program, log = machine.gpu_name(), ncu.find(setup), setup.scratch / "ncu.csv"
    rows: list[Row] = []
    errors: dict[str, list[float]] = {heading: [] for heading in TRAFFIC}
    for form in forms(setup, "cuda"):
        command = form.command(repeats=1)
        run([program, *ncu.options(METRICS, "raw", log), *command])
        counters = ncu.raw_page(log, METRICS)
        profile = setup.profile(["-t", "cachelineprof", "--launches", "1"], command)
        for kernel in profile.report["kernels"]:
            traffic = kernel["tools"].get("cachelineprof", {}).get("traffic")
            if not traffic:
                raise Failure(f"no traffic for {kernel['name']}: {kernel['skip_reason']}")
            row = form.row(bare_name(kernel))
            for heading, (column, metrics) in TRAFFIC.items():
                theirs = SECTOR_BYTES * sum(counters[kernel["mangled_name"]][m] for m in metrics)
                row[f"{heading}, model / ncu (MB)"] = (
                    f"{traffic[column] / 1e6:.2f} / {theirs / 1e6:.2f}"
                )
                # Below this, the kernel's own code and constants outweigh its data.
                if theirs >= 1e6:
                    errors[heading].append(100 * abs(traffic[column] / theirs - 1))
            rows.append(row)
    table = Table("The cache model with its default sample, against Nsight Compute", hardware, rows)
    for heading, each in errors.items():
        if each:
            table.summary[f"{heading}, median error (%)"] = median(each)
            table.summary[f"{heading}, largest error (%)"] = max(each)
    table.notes = [
        "Errors are taken where Nsight Compute counted 1 MB or more.",
        "The model writes L2 back at the end of a launch, and the counters stop before that.",
    ]
    return table
