#!/usr/bin/env python3
"""Builds the SYCL or the OpenMP example, profiles it, and checks the report.

Exits with 0 if all is right, 1 if not, and 77 if this machine cannot build or run the example.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

ROOT = Path(__file__).resolve().parents[1]
BUILD = Path(os.environ.get("WARPGLASS_BUILD_DIR") or ROOT / "build").resolve()
DATA = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share") / "warpglass"
SKIPPED = 77
NO_DEVICE = 3  # The examples' exit status.
REPEATS = 3


@dataclass(frozen=True)
class Expected:
    """One kernel. Its loads and stores are exact, unless the runtime adds some of its own."""

    name: str
    line: int
    load_bytes: int
    store_bytes: int
    is_exact: bool = True


def skip(reason: str) -> NoReturn:
    print(f"skipped: {reason}")
    sys.exit(SKIPPED)


def source_of(model: str) -> Path:
    return ROOT / "examples" / model / "statistics.cpp"


def line_of(model: str, mark: str) -> int:
    lines = source_of(model).read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if line.endswith(f"// {mark}"))


def expected_of_openmp() -> list[Expected]:
    def region(function: str, load_bytes: int, store_bytes: int, is_exact: bool) -> Expected:
        name = f"{function} [omp target, line {line_of('openmp', f'region: {function}')}]"
        line = line_of("openmp", f"work: {function}")
        return Expected(name, line, load_bytes, store_bytes, is_exact)

    size = 4 << 20
    return [region("saxpy", 2 * size, size, True), region("sum_of_squares", size, 0, False)]


def expected_of_sycl() -> list[Expected]:
    size = 4 << 16
    return [
        Expected("saxpy::lambda1", line_of("sycl", "work: saxpy"), 2 * size, size),
        Expected("SumOfSquares", line_of("sycl", "work: SumOfSquares"), size, size // 64),
    ]


def openmp_compiler(architecture: str | None) -> list[str]:
    llvm = Path("/usr/lib/llvm-19")
    needed = ("bin/clang++", "bin/clang-linker-wrapper", "lib/libomptarget.so")
    if not all((llvm / part).exists() for part in needed):
        skip("clang 19 with OpenMP offload is missing (run scripts/install openmp)")
    toolkit = DATA / "cuda-12"
    if not (toolkit / "bin/ptxas").exists():
        skip("CUDA 12's ptxas is missing (run scripts/install openmp)")
    os.environ["PATH"] = f"{toolkit}/bin:{os.environ['PATH']}"
    if not architecture:
        found = subprocess.run([llvm / "bin/nvptx-arch"], capture_output=True, text=True).stdout
        architecture = found.split()[0] if found else skip("there is no NVIDIA GPU")
    offload = [
        "-fopenmp",
        f"--offload-arch={architecture}",
        "-foffload-lto",
        f"--cuda-path={toolkit}",
    ]
    return [f"{llvm}/bin/clang++", *offload, "-gline-tables-only", f"-Wl,-rpath,{llvm}/lib"]


def sycl_compiler() -> list[str]:
    prefix = DATA / "dpcpp"
    if (prefix / "bin/icpx").exists():
        os.environ["OCL_ICD_VENDORS"] = str(prefix / "etc/OpenCL/vendors")
        return [f"{prefix}/bin/icpx", "-fsycl", "-g", f"-Wl,-rpath,{prefix}/lib"]
    compiler = shutil.which("icpx") or skip("DPC++ is missing (run scripts/install sycl)")
    return [compiler, "-fsycl", "-g"]


def faults_of(kernels: list[dict[str, Any]], expected: Expected) -> list[str]:
    kernel = next((each for each in kernels if each["name"] == expected.name), None)
    if not kernel:
        return [f"is not among {[each['name'] for each in kernels]}"]
    if not kernel["counts"]:
        return [f"was not counted: {kernel['skip_reason']}"]
    faults = []
    if kernel["launches"] != REPEATS or not kernel["time_ns"]:
        faults.append(f"has {kernel['launches']} launches in {kernel['time_ns']} ns")
    for key, least in (("load", expected.load_bytes), ("store", expected.store_bytes)):
        total = kernel["counts"][f"global_{key}_bytes"]
        # A reduction's code has generic pointers, which may or may not lead to global memory.
        if total is None and not expected.is_exact and kernel["counts"][f"generic_{key}_bytes"]:
            continue
        seen = (total or 0) / kernel["instrumented_launches"]
        print(f"{expected.name}: {seen:.0f} bytes of {key}s in a launch; its source has {least}")
        if seen < least or (expected.is_exact and seen != least):
            faults.append(f"has the wrong bytes of {key}s")
    ours = [line for line in kernel["lines"] if line["file"].endswith("statistics.cpp")]
    if not any(line["line"] == expected.line and line["lane_instructions"] for line in ours):
        faults.append(f"has no count for line {expected.line}")
    return faults


def check(program: Path, result: Path, expected: list[Expected]) -> list[str]:
    plain = subprocess.run([program], capture_output=True, text=True)
    if plain.returncode == NO_DEVICE:
        skip(plain.stderr.strip())
    if plain.returncode != 0:
        return [f"the example fails by itself: {plain.stdout}{plain.stderr}"]
    warpglass = BUILD / "bin/warpglass"
    run = subprocess.run(
        [warpglass, "run", "-o", result, "--", program], stdout=subprocess.PIPE, text=True
    )
    if (run.returncode, run.stdout) != (0, plain.stdout):
        return [f"under Warpglass, the example exits with {run.returncode} and says {run.stdout}"]
    report = json.loads(subprocess.check_output([warpglass, "report", result, "--format", "json"]))
    return [f"{one.name} {why}" for one in expected for why in faults_of(report["kernels"], one)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", choices=("openmp", "sycl"))
    parser.add_argument("--arch", help="OpenMP: build for this GPU, such as sm_90")
    parser.add_argument("--program", type=Path, help="profile this build of the example")
    parser.add_argument("--keep", type=Path, help="leave the program and result in this folder")
    options = parser.parse_args()
    if not (BUILD / "bin/warpglass").exists():
        parser.error(f"{BUILD}/bin/warpglass is missing; run scripts/demo to build it")
    is_sycl = options.model == "sycl"
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        program = (options.program or folder / options.model).resolve()
        if not options.program:
            compiler = sycl_compiler() if is_sycl else openmp_compiler(options.arch)
            build = [*compiler, "-O2", str(source_of(options.model))]
            if subprocess.run([*build, "-o", str(program)]).returncode != 0:
                return 1
        result = folder / f"{options.model}.wg"
        result.unlink(missing_ok=True)
        faults = check(program, result, expected_of_sycl() if is_sycl else expected_of_openmp())
    print("\n".join(f"failed: {fault}" for fault in faults) or "passed")
    return int(bool(faults))


if __name__ == "__main__":
    sys.exit(main())
