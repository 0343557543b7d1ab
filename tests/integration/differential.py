"""Random kernels give the same output when counted, and the counts equal their own tallies."""

import json
import os
import shutil
import sys

from harness import ROOT, require
from vulkan_checks import SCENES, complaints

PROGRAM = ROOT / "tests/programs/opencl/tallying_kernels.py"
SHADERS = ROOT / "tests/programs/vulkan/tallying_shaders.py"
KERNELS_IN_BATCH = 10
BATCHES = -(-int(os.environ.get("WARPGLASS_RANDOM_KERNELS") or 0) // KERNELS_IN_BATCH)
# The first has inlined lines that end without a location, and the second a loop ahead of a barrier.
SEEDS = sorted({0, 89, *range(BATCHES)})


def check_batch(warpglass, seed):
    check(warpglass, seed, [sys.executable, PROGRAM, seed, KERNELS_IN_BATCH])


def check_shaders(vulkan, seed):
    require(shutil.which("glslangValidator"), "glslang (run scripts/install vulkan)")
    vulkan.warpglass.env |= {**vulkan.env, "PYTHONPATH": str(PROGRAM.parent)}
    check(vulkan.warpglass, seed, [sys.executable, SHADERS, seed, KERNELS_IN_BATCH, SCENES])


def check(warpglass, seed, command):
    plain = json.loads(warpglass.plain(*command).stdout)
    profile = warpglass.profile(*command, options=["--no-html"])
    assert json.loads(profile.stdout) == plain
    assert complaints(profile) == set()
    assert len(profile.kernels) == len(plain) == KERNELS_IN_BATCH
    for name, own in plain.items():
        kernel = profile.kernel(name)
        assert kernel["instrumented_launches"] == 1, kernel["skip_reason"]
        counts, tallies = kernel["counts"], dict(own["tallies"])
        marks = sum(tallies.values())
        assert counts["global_load_bytes"] == 4 * marks > 0, name
        assert counts["global_store_bytes"] == 4 * (marks + own["lanes"]), name
        # An optimiser merges and copies lines, which leaves only those sums.
        if counts["level"] == "portable":
            stores = dict.fromkeys(tallies, 0)
            for row in kernel["tools"]["hotspots"]["instructions"]:
                if row["opcode"] == "OpStore" and row["line"] in stores:
                    stores[row["line"]] += row["lanes"]
            assert stores == tallies, name
        if counts["level"] == "portable" and seed == 0:
            runs = {line["line"]: line["executions"] for line in kernel["lines"]}
            assert {line: runs.get(line, 0) for line in tallies} == tallies, name
