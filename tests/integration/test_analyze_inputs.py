"""Each kind of file that `warpglass analyze` takes, and those that it refuses."""

import json
import random
import subprocess

import pytest

from analyze_support import (
    AMD_CLANG,
    FORMS,
    PROGRAMS,
    analyze,
    cuda_program,
    refusal,
    require_compilers,
)
from harness import BUILD_DIR

SCALE = "kernel void scale(global float* x) {\n  x[get_global_id(0)] *= FACTOR;\n}\n"
IMAGE = """kernel void look(global float* x, read_only image2d_t picture, sampler_t how) {
  x[0] = read_imagef(picture, how, (float2)(x[1], 0)).x;
}
"""
TWICE = "__global__ void twice(float* x) {\n  x[threadIdx.x] *= 2;\n}\n"
ALL = "sm_90,gfx1100,a770"


@pytest.fixture(autouse=True, scope="module")
def compilers():
    require_compilers()


def figures(kernel):
    return [kernel[field] for field in ("name", "target", "registers", "instructions", "classes")]


def test_marks_line_ends_macros_and_headers(warpglass, tmp_path):
    (tmp_path / "my headers").mkdir()
    (tmp_path / "my headers/factor.h").write_text("#define FACTOR (BASE + NEAR)\n")
    (tmp_path / "near.h").write_text("#define NEAR 1\n")
    source = '#include "near.h"\n#include <factor.h>\n' + SCALE
    (tmp_path / "a kernel.CL").write_bytes(b"\xef\xbb\xbf" + source.replace("\n", "\r\n").encode())
    kernels = analyze(
        warpglass, "a kernel.CL", "-t", ALL.upper(), "-D", "BASE=2", "-I", "my headers"
    )
    assert [kernel["target"] for kernel in kernels] == ["sm_90", "gfx1100", "xe_hpg_dg2_arc"]
    for kernel in kernels:
        assert "// a kernel.CL:4: x[get_global_id(0)] *= FACTOR;\n" in kernel["isa"]


def test_compilers_errors_have_file_and_line(warpglass, tmp_path):
    (tmp_path / "k.cl").write_text(SCALE)
    assert refusal(warpglass, "k.cl", "-t", ALL).count("k.cl:2:26: error: use of undeclared") == 3
    (tmp_path / "k.comp").write_text("#version 450\nvoid main() { x = 1; }\n")
    assert "k.comp:2: " in refusal(warpglass, "k.comp", "-t", "gfx1030")
    (tmp_path / "k.ptx").write_text(".version 7.0\n.target sm_75\nnonsense;\n")
    assert "k.ptx, line 3" in refusal(warpglass, "k.ptx", "-t", "sm_90")


def test_dropped_image_reads_are_told_and_one_target_fails_alone(warpglass, tmp_path):
    (tmp_path / "k.cl").write_text(IMAGE)
    run = warpglass.command(
        "analyze",
        "k.cl",
        "-t",
        "gfx942,xe_hpc_pvc,gfx1030,a770,h100",
        "--format",
        "json",
        check=False,
    )
    warned = ["uses none" in str(each["warnings"]) for each in json.loads(run.stdout)["kernels"]]
    assert (warned, run.returncode) == ([True, True, False, False], 2)
    assert "H100: images cannot be compiled for NVIDIA" in run.stderr


def test_compiled_files_equal_their_sources(warpglass, tmp_path):
    (tmp_path / "k.cl").write_text(SCALE.replace("FACTOR", "3"))
    warpglass.plain(*AMD_CLANG, "-mcpu=gfx1100", "k.cl", "-o", "k.co")
    warpglass.plain(
        "ocloc",
        "-file",
        "k.cl",
        "-device",
        "acm-g10",
        "--format",
        "zebin",
        "-output",
        "k",
        "-output_no_suffix",
    )
    zebin = "k.bin" if (tmp_path / "k.bin").exists() else "k"
    amd, intel = map(figures, analyze(warpglass, "k.cl", "-t", "gfx1100,a770"))
    assert [figures(*analyze(warpglass, name)) for name in ("k.co", zebin)] == [amd, intel]
    assert figures(*analyze(warpglass, "k.spv", "-t", "a770")) == intel
    for name, wanted in (("k.co", amd), (zebin, intel)):
        answer = json.loads(
            warpglass.command("occupancy", name, "--group", 64, "--format", "json").stdout
        )
        assert answer["registers"] == wanted[2]

    whole = {name: (tmp_path / name).read_bytes() for name in ("k.co", zebin)}
    chance = random.Random(1)
    for data in whole.values():
        (tmp_path / "cut").write_bytes(data[: len(data) // 2])
        assert "damaged" in refusal(warpglass, "cut")
        for _ in range(8):
            damaged = bytearray(data)
            for _ in range(30):
                damaged[chance.randrange(20, len(data))] = chance.randrange(256)
            (tmp_path / "damaged").write_bytes(damaged)
            assert warpglass.command("analyze", "damaged", check=False).returncode in (0, 2)


def test_cuda_as_source_ptx_cubin_and_program(warpglass, tmp_path):
    (tmp_path / "k.cu").write_text(TWICE)
    nvcc = cuda_program("nvcc")
    warpglass.plain(nvcc, "-c", "--keep", "-arch=sm_86", "k.cu")
    (source,) = analyze(warpglass, "k.cu", "-t", "RTX 3090")
    assert source["name"] == "twice(float*)" and "k.cu:2: x[threadIdx.x] *= 2;" in source["isa"]
    for words in (["k.sm_86.cubin"], ["k.ptx", "-t", "sm_86"], ["k.o"]):
        assert figures(*analyze(warpglass, *words)) == figures(source)
    older, made = analyze(warpglass, "k.o", "-t", "sm_89,sm_120")
    assert older["warnings"] == ["the code is for sm_86"] and made["isa"].startswith(
        "// twice(float*) for sm_120"
    )
    assert "no machine code for sm_75\n  remedy: choose sm_86" in refusal(
        warpglass, "k.o", "-t", "t4"
    )
    kernels = analyze(warpglass, BUILD_DIR / "examples/cuda/transpose", "-t", "h100")
    l1 = {each["name"].partition("(")[0]: each["units"]["l1"]["typical"] for each in kernels}
    assert l1["transpose_conflicts"] > 4 * l1["transpose_padded"]


def test_occupancy_compiles_source(warpglass):
    words = ("occupancy", FORMS, "-k", "tiled", "-d", "gfx906", "--format", "json")
    answer = json.loads(warpglass.command(*words).stdout)
    assert (answer["shared_bytes"], answer["group"], answer["groups_that_fit"]) == (
        12000,
        [16, 8, 1],
        5,
    )


def test_bad_input_names_its_cause(warpglass, tmp_path):
    for name, text in (
        ("notes.txt", "a"),
        ("empty.cl", ""),
        ("k.glsl", "void main() {}"),
        ("none.cl", "int f();"),
    ):
        (tmp_path / name).write_text(text)
    copy = (FORMS, "-t", "gfx1030", "-k", "copy")
    for words, cause in {
        (): "no file was given",
        ("missing.cl", "-t", "h100"): "missing.cl",
        ("notes.txt", "-t", "h100"): "does not tell its language",
        ("empty.cl", "-t", "h100"): "it is empty",
        ("none.cl", "-t", "gfx1030"): "has no kernels",
        ("k.glsl", "-t", "gfx1030"): "--stage takes",
        ("/bin/true",): "holds no kernels",
        (FORMS, "-t", "gfx110"): "did you mean",
        (PROGRAMS / "warped.frag", "-t", "h100"): "GLSL cannot be made into code for sm_90",
        (PROGRAMS / "warped.frag", "-t", "gfx942"): "runs no shaders",
        (PROGRAMS / "mirror.hlsl", "-t", "gfx1030"): "with --entry",
        (FORMS, "-t", "gfx1030", "-k", "other"): "no kernels named 'other'",
        (*copy, "--trips", "1,000"): "--trips cannot be",
        (*copy, "--trips", "none.wg"): "none.wg",
        (*copy, "--filtering", "3x"): "no filter named",
        (*copy, "--cache-hits", "120%"): "from 0 to 100",
        (*copy, "--format", "jsn"): "did you mean json",
        (*copy, "--group", "32x32"): "at most 256 lanes",
        (*copy, "--dynamic-shared", "1M"): "shared memory",
    }.items():
        assert cause in refusal(warpglass, *words), words


def test_watch_shows_what_changed(warpglass, tmp_path):
    source = tmp_path / "k.cl"
    source.write_text(SCALE.replace("FACTOR", "3"))
    words = [warpglass.program, "analyze", source, "-t", "gfx1030", "--watch"]
    with subprocess.Popen(
        ["timeout", "120", *words], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    ) as process:

        def said():
            lines = []
            while "waiting for a change" not in (line := process.stderr.readline()):
                assert line, lines
                lines.append(" ".join(line.split()))
            return "\n".join(lines)

        try:
            assert said() == ""
            source.write_text(SCALE)
            assert "k.cl:2:26: error" in said()
            source.write_text(SCALE.replace("FACTOR", "native_sin(x[0])"))
            assert "scale gfx1030 transcendental 1" in said()
        finally:
            process.terminate()


def test_a_branchs_label_is_no_part_of_its_code(warpglass, tmp_path):
    # The disassembler's <k+0x30> is as long as a word of code.
    body = "(global int* x) { for (int i = 0; i < x[0]; i++) x[i + 1] += i; }\n"
    (tmp_path / "k.cl").write_text(f"kernel void k{body}kernel void longer{body}")
    for target in ("gfx1100", "gfx90a"):
        short, longer = analyze(warpglass, "k.cl", "-t", target)
        assert short["instructions"] == longer["instructions"] > 10


def test_a_missing_compiler_is_named_with_its_package(warpglass):
    for target, package in (("a770", "intel-opencl-icd"), ("gfx1100", "clang-19")):
        run = warpglass.command("analyze", FORMS, "-t", target, env={"PATH": "/none"}, check=False)
        assert run.returncode == 2 and package in run.stderr
