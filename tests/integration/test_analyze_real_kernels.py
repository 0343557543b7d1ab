"""For piglit's kernels, our figures equal those that the compilers themselves print."""

import re
from pathlib import Path
from unittest.mock import ANY

import pytest

from analyze_support import AMD_CLANG, FORMS, analyze, cuda_program, require_compilers
from harness import require

NAMES = [
    "local-memory",
    "pyrit-wpa-psk",
    "i32-stack-array",
    "multiple-stack-objects",
    "switch-case",
    "for-loop",
    "calls-workitem-id",
    "bswap",
]


@pytest.fixture(scope="module")
def sources():
    require_compilers()
    folders = list(Path("/usr/lib").glob("*/piglit/tests/cl/program/execute"))
    require(folders, "piglit (run scripts/install test)")
    # None of piglit's spills.
    return [*([folders[0] / f"{name}.cl"] for name in NAMES), [FORMS, "-DVALUES=300"]]


def amd_figures(warpglass, source):
    remarks = [
        "-mcpu=gfx906",
        "-Rpass-analysis=kernel-resource-usage",
        "-gline-tables-only",
        "-c",
        "-o",
        "/dev/null",
    ]
    found = {}
    for part in warpglass.plain(*AMD_CLANG, *remarks, *source).stderr.split("Function Name: ")[1:]:
        said = {name: int(value) for name, value in re.findall(r"remark: +(.*): (\d+)", part)}
        found[part.split()[0]] = (
            said["VGPRs"],
            4 * said["VGPRs Spill"],
            said["ScratchSize [bytes/lane]"],
            said.get("LDS Size [bytes/block]"),
        )
    return found


def nvidia_figures(warpglass, source):
    library = ["-Xclang", "-mlink-builtin-bitcode", "-Xclang", "/usr/lib/clc/nvptx64--nvidiacl.bc"]
    warpglass.plain(
        "clang-19",
        "-target",
        "nvptx64--nvidiacl",
        "-march=sm_70",
        "-S",
        "-O3",
        *library,
        *source,
        "-o",
        "k.ptx",
    )
    found = {}
    for part in warpglass.plain(cuda_program("ptxas"), "-v", "-arch=sm_90", "k.ptx").stderr.split(
        "entry function '"
    )[1:]:
        used = re.search(r"Used .*", part)[0]
        numbers = [
            re.search(rf"(\d+) {what}", text)
            for what, text in (
                ("registers", used),
                ("bytes spill stores", part),
                ("bytes stack", part),
                ("bytes smem", used),
            )
        ]
        found[part.split("'")[0]] = tuple(int(number[1]) if number else 0 for number in numbers)
    return found


def intel_figures(warpglass, source):
    """From the header of the listing that the compiler's back end dumps."""
    dump = warpglass.folder / f"dump-{source[0].stem}"
    dump.mkdir()
    env = {"IGC_ShaderDumpEnable": "1", "IGC_DumpToCustomDir": str(dump)}
    warpglass.plain(
        "ocloc",
        "-file",
        source[0],
        "-device",
        "acm-g10",
        "--format",
        "zebin",
        "-options",
        " ".join(["-g", *source[1:]]),
        env=env,
    )
    found = {}
    described = next(dump.glob("*.progbin")).read_bytes().decode("latin-1").split("  - name: ")
    for path in sorted(dump.glob("*.asm")):
        head = path.read_text()[:4000]
        name = re.match(r"//.kernel (\S+)", head)[1]
        own = next((part for part in described if part.split()[0] == name), "")
        patterns = (
            (r"numGRF=(\d+)", head),
            (r"\.spill size (\d+)", head),
            (r"slm_size: +(\d+)", own),
        )
        registers, spills, shared = (int((re.search(*each) or "00")[1]) for each in patterns)
        found[name] = (registers, spills, ANY, shared)
    return found


@pytest.mark.parametrize(
    ("target", "oracle"),
    [("gfx906", amd_figures), ("sm_90", nvidia_figures), ("a770", intel_figures)],
)
def test_figures_equal_the_compilers(warpglass, sources, target, oracle):
    compared = []
    for source in sources:
        theirs = oracle(warpglass, source)
        for kernel in analyze(warpglass, *source, "-t", target):
            ours = tuple(
                kernel[field]
                for field in ("registers", "spill_bytes", "scratch_bytes", "shared_bytes")
            )
            assert ours == theirs[kernel["name"]], kernel["name"]
            assert (
                kernel["instructions"] > 0 and kernel["peak_live_registers"] <= kernel["registers"]
            )
            compared += [ours]
    assert len(compared) >= 30 + 7 and all(map(any, zip(*compared, strict=True)))
