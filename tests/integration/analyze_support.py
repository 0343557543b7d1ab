"""What the tests of `warpglass analyze` share."""

import json
import os
import shutil

from harness import DATA_DIR, ROOT, require

PROGRAMS = ROOT / "tests/programs/analyze"
FORMS = PROGRAMS / "forms.cl"
CUDA = f"{os.environ['PATH']}:/usr/local/cuda/bin:{DATA_DIR}/cuda/bin"
AMD_CLANG = [
    "clang-19",
    "-x",
    "cl",
    "-target",
    "amdgcn-amd-amdhsa",
    "-O3",
    f"--rocm-device-lib-path={DATA_DIR}/rocm/lib/amdgcn/bitcode",
]


def require_compilers():
    for program in ("clang-19", "ocloc", "iga64", "glslangValidator", "nvcc", "cuobjdump"):
        require(shutil.which(program, path=CUDA), f"{program} (run scripts/install analyze)")


def cuda_program(name):
    return shutil.which(name, path=CUDA)


def analyze(warpglass, *words):
    return json.loads(warpglass.command("analyze", *words, "--format", "json").stdout)["kernels"]


def refusal(warpglass, *words, status=2):
    run = warpglass.command("analyze", *words, check=False)
    assert run.returncode == status, run.stderr
    return run.stderr


def line_of(label):
    lines = FORMS.read_text().splitlines()
    return 1 + next(i for i, line in enumerate(lines) if line.endswith(f"// <{label}>"))
