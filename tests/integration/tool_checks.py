"""Each tool's answers in closed form. The same checks run on a CPU and on a GPU."""

import csv
import json
import re
import sys
from collections import Counter
from dataclasses import dataclass

from harness import BUILD_DIR, ROOT

FORMS = ROOT / "tests/programs/opencl/tool_forms.cl"
LINES = {
    label[1]: number
    for number, line in enumerate(FORMS.read_text().splitlines(), 1)
    if (label := re.search(r"// <(\w+)>$", line))
}
# As in tests/programs/cuda/tool_forms.cu.
LANES, WARPS, TRIPS = 1024, 32, 1000
LAUNCHES = [
    {"kernel": "stairs", "lanes": [LANES], "group": [64], "n": LANES},
    {"kernel": "chain", "lanes": [LANES], "group": [64], "n": TRIPS},
    {"kernel": "banks", "lanes": [256], "group": [32], "n": 5},
]
STEPS = WARPS * sum(range(1, 33))  # Of all lanes of `stairs`.
CHAIN_TRIPS = LANES // 4 * (TRIPS + 3)
CHAIN_LINKS = 64
# The wavefronts of each read in `banks`, and how many it would take without conflicts.
WAVEFRONTS = {
    "broadcast": (1, 1),
    "two_way": (2, 1),
    "padded": (1, 1),
    "pairs_in_one_bank": (16, 1),
    "dense_64": (2, 2),
    "paired_64": (1, 1),
    "two_way_64": (4, 2),
    "dense_128": (4, 4),
    "paired_128": (2, 2),
    "two_way_128": (8, 4),
    "broadcast_128": (2, 2),
}


@dataclass(frozen=True)
class Device:
    """Runs the test programs of one API, each command line once."""

    warpglass: object
    api: str
    profiles: dict

    @property
    def warp_size(self):
        """Of records and clock spans. Without warps, each lane stands for one."""
        return 32 if self.api == "cuda" else 1

    def forms_command(self):
        if self.api == "cuda":
            return [BUILD_DIR / "tests/bin/cuda_tool_forms"]
        job = self.warpglass.folder / "job.json"
        job.write_text(json.dumps({"units": [{"source": FORMS.read_text()}], "launches": LAUNCHES}))
        return [sys.executable, ROOT / "tests/programs/opencl/run_job.py", job]

    def forms(self, *options):
        """By kernel, what the tools found in tool_forms.cl."""
        if options not in self.profiles:
            command = self.forms_command()
            if "plain" not in self.profiles:
                self.profiles["plain"] = self.warpglass.plain(*command)
            self.profiles[options] = self.warpglass.profile(*command, options=options)
        profile = self.profiles[options]
        assert profile.stdout == self.profiles["plain"].stdout
        return {kernel["mangled_name"]: tools_of(kernel) for kernel in profile.kernels}

    def example_command(self, name, form, size):
        return [BUILD_DIR / "examples" / self.api / name, form, "--size", size, "--repeat", 1]

    def example(self, tool, name, form, size, options=("--sample", "all")):
        """The example checks its own output."""
        command = self.example_command(name, form, size)
        (kernel,) = self.warpglass.profile(*command, options=["-t", tool, *options]).kernels
        return tools_of(kernel)[tool]

    def counted(self):
        return self.forms("-t", "hotspots,opcodeprof,simdprof,itrace,memorytrace,cachelineprof")

    def timed(self):
        return self.forms("-t", "funtime,perftrace")


def tools_of(kernel):
    assert kernel["skip_reason"] is None, kernel["name"]
    return kernel["tools"]


def pick(row, *columns):
    return tuple(row[column] for column in columns)


def on_line(rows, label):
    (row,) = [row for row in rows if row["line"] == LINES[label]]
    return row


def total(rows, column):
    return sum(row[column] for row in rows)


def check_opcodeprof(device):
    chain = device.counted()["chain"]
    found = chain["opcodeprof"]
    (links,) = [row for row in found["opcodes"] if row["opcode"] in ("FFMA", "fmuladd")]
    assert pick(links, "class", "type", "width") == ("float", "f32", 1)
    assert links["static_instructions"] == CHAIN_LINKS
    assert links["lane_instructions"] == CHAIN_LINKS * CHAIN_TRIPS
    warps = CHAIN_LINKS * CHAIN_TRIPS // 32 if device.warp_size > 1 else None
    assert links["warp_instructions"] == warps
    instructions = chain["hotspots"]["instructions"]
    for table in ("code", "opcodes", "classes", "types", "widths"):
        assert total(found[table], "static_instructions") == len(instructions), table
        assert total(found[table], "lane_instructions") == total(instructions, "lanes"), table


def check_simdprof(device):
    found = device.counted()["stairs"]["simdprof"]
    step = on_line([r for r in found["instructions"] if r["opcode"] in ("LDG", "OpLoad")], "step")
    assert pick(step, "warp_instructions", "active_lane_instructions") == (32 * WARPS, STEPS)
    # A lane leaves the loop after each trip, and the last has nobody to part from.
    splitting = [pick(row, "warps", "splits") for row in found["branches"] if row["splits"]]
    assert splitting == [(32 * WARPS, 31 * WARPS)]
    assert total(device.counted()["chain"]["simdprof"]["branches"], "splits") == 0


def check_simdprof_on_examples(device):
    size = 2048
    small_groups = device.example("simdprof", "saxpy", "slow", size)["totals"]
    assert small_groups["lane_slots"] == 2 * small_groups["lane_instructions"] > 0
    mixed = device.example("simdprof", "divergence", "slow", size)["branches"]
    assert [row["splits"] for row in mixed if row["splits"]] == [size // 32]


def check_itrace(device):
    stairs = device.counted()["stairs"]
    found = stairs["itrace"]
    assert found["totals"]["warps"] == LANES // device.warp_size
    loop = max(found["blocks"], key=lambda row: row["lanes"])
    assert pick(loop, "records", "lanes") == (32 * WARPS if device.warp_size > 1 else STEPS, STEPS)
    # Counters reach the same sums by another way.
    counted = {row["id"]: row["lanes"] for row in stairs["hotspots"]["blocks"] if row["lanes"]}
    assert {row["id"]: row["lanes"] for row in found["blocks"] if row["instructions"]} == counted
    warps = found["totals"]["warps"]
    assert total(found["paths"], "warps") == warps
    paths = sorted(device.counted()["chain"]["itrace"]["paths"], key=lambda row: row["length"])
    assert [row["warps"] for row in paths] == [warps // 4 * 3, warps // 4]
    (trace,) = found["traces"]
    assert trace["records"] == found["totals"]["records"]


def check_memorytrace(device):
    found = device.counted()["stairs"]["memorytrace"]
    sums = Counter()
    for row in found["accesses"]:
        sums[row["space"], row["kind"]] += row["bytes"]
    assert sums == {("global", "load"): 4 * STEPS, ("global", "store"): 4 * LANES}
    (trace,) = found["traces"]
    assert trace["addresses"] == STEPS + LANES
    exported = device.warpglass.command("report", trace["path"], "--format", "csv").stdout
    by_lane = {}
    for row in csv.DictReader(exported.splitlines()):
        lane = 64 * int(row["group"]) + device.warp_size * int(row["warp"]) + int(row["lane"])
        if row["kind"] == "load":
            by_lane.setdefault(lane, []).append(int(row["address"]))
    start = by_lane[0][0]
    assert by_lane == {
        i: [start + 4 * (i + k * LANES) for k in range(i % 32 + 1)] for i in range(LANES)
    }


def check_funtime(device):
    found = device.timed()["chain"]["funtime"]
    warps = LANES // device.warp_size
    assert found["totals"]["warps"] == total(found["distribution"], "warps") == warps
    assert found["totals"]["cycles"] == total(found["distribution"], "cycles")
    # Nothing does a multiply-add in under a cycle, and delays only add to a time.
    least = CHAIN_LINKS * TRIPS
    assert total([r for r in found["distribution"] if r["to"] >= least], "warps") >= warps // 4
    (launch,) = found["launches"]
    assert 0 < launch["shortest"] <= launch["median"] <= launch["p99"] <= launch["longest"]
    return found


def check_perftrace(device):
    chain = device.timed()["chain"]
    found, warps = chain["perftrace"], LANES // device.warp_size
    totals = found["totals"]
    assert pick(totals, "warps", "running_cycles") == (warps, chain["funtime"]["totals"]["cycles"])
    assert totals["warp_cycles"] == totals["running_cycles"] + (totals["waiting_cycles"] or 0)
    assert total(found["timeline"], "warp_cycles") == totals["warp_cycles"]
    assert total(found["timeline"], "cycles") == totals["launch_cycles"] >= CHAIN_LINKS * TRIPS
    (trace,) = found["traces"]
    assert trace["records"] == 2 * warps
    return found


def check_latency(device):
    found = device.forms("-t", "latency")["chain"]["latency"]
    loop = on_line(found["blocks"], "links")
    assert loop["passes"] == CHAIN_TRIPS // device.warp_size
    assert total(found["lines"], "cycles") == total(found["blocks"], "cycles")
    return loop["cycles"] / loop["passes"]


def check_latency_of_reads(device):
    found = device.forms("-t", "latency", "--option", "latency.of=reads")
    step = on_line(found["stairs"]["latency"]["reads"], "step")
    assert step["passes"] == (32 * WARPS if device.warp_size > 1 else STEPS)
    first = on_line(found["chain"]["latency"]["reads"], "first")
    assert pick(first, "space", "passes") == ("global", LANES // device.warp_size)
    return step["cycles"] / step["passes"]


def check_bank_conflicts(device):
    found = device.counted()["banks"]["cachelineprof"]
    reads = {label: on_line(found["shared_accesses"], label) for label in WAVEFRONTS}
    assert {
        label: pick(row, "requests", "wavefronts", "ideal_wavefronts")
        for label, row in reads.items()
    } == {label: (8, 8 * needed, 8 * ideal) for label, (needed, ideal) in WAVEFRONTS.items()}
    assert found["shared_footprint"]["bytes"] == 4 * 32 * 33 + (8 + 16) * 32 * 3


def check_strided(device, form, size):
    found = device.example("cachelineprof", "strided", form, size)
    requests, matrix = size * size // 32, 4 * size * size
    sectors, lines, stride = (32, 32, 4 * size) if form == "slow" else (4, 1, 4)
    columns = ("requests", "sectors", "ideal_sectors", "lines", "ideal_lines", "stride")
    each = (requests, sectors * requests, 4 * requests, lines * requests, requests, stride)
    assert [pick(row, *columns) for row in found["accesses"]] == [each] * 3
    footprint = pick(found["footprint"], "bytes", "read_bytes", "written_bytes")
    assert footprint == (3 * matrix, 2 * matrix, matrix)
    # The matrices fit in L2.
    traffic = pick(found["traffic"], "l1_read_bytes", "dram_read_bytes", "dram_written_bytes")
    assert traffic == (2 * requests * sectors * 32, 2 * matrix, matrix)
    assert total(found["reuse"], "touches") == 3 * (lines - 1) * requests
    return found


def check_transpose(device, form, size):
    found = device.example("cachelineprof", "transpose", form, size)
    requests = size * size // 32
    conflicts = 31 * requests if form == "slow" else 0
    assert pick(found["shared_totals"], "requests", "conflicts") == (2 * requests, conflicts)
    strides = {pick(row, "kind", "stride") for row in found["shared_accesses"]}
    assert strides == {("store", 4), ("load", 128 if form == "slow" else 132)}
    assert pick(found["totals"], "requests", "sectors") == (2 * requests, 8 * requests)
    return found
