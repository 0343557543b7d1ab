"""The examples are right, and Warpglass counts them without changing a bit of their output."""

import re
import shutil

import pytest

from harness import BUILD_DIR, ROOT, require

EXAMPLES = sorted(path.stem for path in ROOT.glob("examples/*/*.cl"))
MATRICES = {"mandelbrot", "matmul", "stencil", "strided", "tiny_launches", "transpose"}


def command(name, form):
    """The sizes fill no whole number of groups, so the bounds checks matter."""
    size = 37 if name in MATRICES else 4999
    return [BUILD_DIR / "examples/opencl" / name, form, "--size", size, "--repeat", 2]


@pytest.fixture
def oclgrind():
    require(shutil.which("oclgrind"), "Oclgrind (run scripts/install test)")
    return "oclgrind"


@pytest.mark.parametrize("form", ["slow", "fixed"])
@pytest.mark.parametrize("name", EXAMPLES)
def test_counting_changes_no_output(warpglass, runtime, name, form):
    program = command(name, form)
    if (runtime.name, name) == ("intel", "matmul"):
        # Intel's compiler rounds the remainder of an unrolled loop differently from its body, as
        # the language allows, and need not unroll a twin alike. This size leaves no remainder,
        # also with the 16 lanes of AVX-512.
        program += ["--size", 48]
    plain = warpglass.plain(*program)
    profile = warpglass.profile(*program, options=["--launches", "all"])

    assert re.fullmatch(r".*: checksum [0-9a-f]{16}\n", plain.stdout)
    assert profile.stdout == plain.stdout
    assert profile.kernels
    for kernel in profile.kernels:
        assert kernel["skip_reason"] is None
        assert kernel["instrumented_launches"] == kernel["launches"]
        assert kernel["counts"]["global_store_bytes"] or name == "reduction"
        hottest = max(kernel["lines"], key=lambda line: line["lane_instructions"])
        assert hottest["file"].endswith(f"examples/{name}/{name}.cl")


def test_lines_are_those_of_the_kernel_file(warpglass):
    source = (ROOT / "examples/matmul/matmul.cl").read_text().splitlines()
    lines = warpglass.profile(*command("matmul", "slow")).kernel("matmul_naive")["lines"]
    hottest = max(lines, key=lambda line: line["lane_instructions"])
    assert "sum += a[" in source[hottest["line"] - 1]


@pytest.mark.parametrize("name", EXAMPLES)
def test_kernels_have_no_race_or_stray_access(warpglass, oclgrind, name):
    for form in ("slow", "fixed"):
        run = warpglass.plain(oclgrind, "--data-races", *command(name, form), "--repeat", 1)
        assert run.stderr == ""


def test_a_wrong_answer_is_a_failure(warpglass, oclgrind):
    right = warpglass.plain(oclgrind, *command("reduction", "fixed"))
    broken = [oclgrind, "--build-options", "-Datomic_add=atomic_sub"]
    wrong = warpglass.plain(*broken, *command("reduction", "fixed"), check=False)
    assert wrong.returncode == 1
    assert "but the host computed" in wrong.stderr
    assert wrong.stdout != right.stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["quick"], "unknown argument 'quick'"),
        (["--size"], "--size takes a whole number"),
        (["--size", "40000"], "from 1 to 32768, not '40000'"),
        (["--repeat", "2x"], "not '2x'"),
    ],
)
def test_a_wrong_command_line_is_named(warpglass, arguments, message):
    run = warpglass.plain(*command("matmul", "slow"), *arguments, check=False)
    assert run.returncode == 2
    assert message in run.stderr
