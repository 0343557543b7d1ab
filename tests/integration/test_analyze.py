"""`warpglass analyze` on kernels whose figures are known, for each vendor."""

import pytest

from analyze_support import FORMS, PROGRAMS, analyze, line_of, refusal, require_compilers
from harness import BUILD_DIR, Warpglass

TARGETS = ["sm_90", "gfx906", "gfx1100", "xe_hpg_dg2_arc", "gen9"]


@pytest.fixture(autouse=True, scope="module")
def compilers():
    require_compilers()


@pytest.fixture(scope="module")
def forms(tmp_path_factory):
    warpglass = Warpglass(tmp_path_factory.mktemp("forms"), {})
    given = (f"--trips=forms.cl:{line_of('unknown')}=43", f"--trips={line_of('strided')}=50")
    kernels = analyze(warpglass, FORMS, "-t", ",".join(TARGETS), *given)
    return {(kernel["name"], kernel["target"]): kernel for kernel in kernels}


def trips(kernel, label):
    loops = [loop for loop in kernel["loops"] if loop["line"] == line_of(label)]
    (basis,) = {loop["basis"] for loop in loops}
    return sum(
        loop["turns"] * (1 if basis == "constant" else loop["unrolling"]) for loop in loops
    ), basis


def run_on(kernel, label):
    return next(line["run"] for line in kernel["lines"] if line["line"] == line_of(label))


def test_each_kernel_on_each_target(forms):
    for target in TARGETS:
        check_loops(forms["loops", target])
        check_counters(forms["counters", target], forms["unrolled", target])
        check_fetches(*(forms[name, target] for name in ("copy", "indirect", "chase")))
        check_resources(forms["tiled", target], forms["crowded", target])
        check_paths(forms["either", target])
    for kernel in forms.values():
        listed = [line for line in kernel["isa"].splitlines() if line.startswith("  /*")]
        by_class = sum(each["instructions"] for each in kernel["classes"].values())
        assert kernel["instructions"] == len(listed) == by_class
        assert kernel["instructions"] == sum(block["instructions"] for block in kernel["blocks"])
        assert "  // forms.cl:" in kernel["isa"]


def check_loops(kernel):
    assert trips(kernel, "constant") == (1000, "constant"), kernel["isa"]
    assert trips(kernel, "outer") == (13, "constant"), kernel["isa"]
    assert trips(kernel, "unknown") == (43, "given"), kernel["isa"]
    assert 13 * 43 <= run_on(kernel, "unknown") < 13 * 43 * 5
    assert (kernel["bottleneck"], kernel["assumes_trips"]) == ("compute", False)
    assert kernel["alu_fetch_ratio"] > 100


def check_counters(counters, unrolled):
    assert trips(counters, "down") == (100, "constant"), counters["isa"]
    assert [loop["turns"] for loop in counters["loops"]] == [100, 50], counters["isa"]
    assert 1000 <= run_on(unrolled, "unrolled") < 5000, unrolled["isa"]
    assert not unrolled["assumes_trips"]


def check_fetches(copy, indirect, chase):
    depths = [(each["fetch_depth"], each["chases_pointers"]) for each in (copy, indirect, chase)]
    assert depths == [(1, False), (3, False), (1, True)], copy["target"]
    assert copy["bottleneck"] in ("memory", "latency")
    # Four bytes each way, and the same again twice.
    dram = [each["units"]["dram"]["typical"] for each in (copy, indirect)]
    assert dram[1] == pytest.approx(2 * dram[0])


def check_resources(tiled, crowded):
    assert tiled["shared_bytes"] == 12000
    assert tiled["group"] == ([256, 1, 1] if tiled["target"] == "sm_90" else [16, 8, 1])
    assert (
        tiled["classes"]["shared"]["instructions"] >= 2
        and tiled["classes"]["transcendental"]["instructions"] >= 1
    )
    assert tiled["classes"]["texture"]["instructions"] == tiled["spill_bytes"] == 0
    # Intel's registers have 32 bytes, and are a warp's.
    each = crowded["warp_size"] // 8 if crowded["target"] in TARGETS[3:] else 1
    live = {line["line"]: line["live_registers"] for line in crowded["lines"]}
    assert (
        24 * each
        <= live[line_of("crowded")]
        <= crowded["peak_live_registers"]
        <= crowded["registers"]
    )
    assert live[line_of("crowded")] < 80 * each
    assert crowded["assumes_trips"]


def check_paths(either):
    alu = either["units"]["alu"]
    assert (
        alu["longest"] == pytest.approx(alu["typical"], rel=0.05)
        and alu["typical"] > 10 * alu["shortest"]
    )


def test_few_warps_leave_latency_bare(warpglass):
    words = (FORMS, "-t", "h100", "-k", "chase", "--group", 32)
    (one,) = analyze(warpglass, *words, "--global", "32")
    assert (one["bottleneck"], one["limit"], one["warps_in_flight"]) == ("latency", "latency", 1)
    assert one["time_ns"] == pytest.approx(500 * 650 / 1.98, rel=0.1)
    (crowded,) = analyze(warpglass, *words, "--dynamic-shared", "100K")
    assert (crowded["warps_in_flight"], crowded["limiters"]) == (2, ["shared_memory"])


def test_the_text_explains_each_figure(warpglass):
    for targets in ("gfx1100", "gfx803,gfx906,gfx942,gfx1030,gfx1100"):
        text = warpglass.command("analyze", FORMS, "-t", targets, "-k", "crowded", "--all").stdout
        assert "above 1, arithmetic takes longer than fetching" in text
        assert (
            "~ rests on 16 assumed trips" in text
            and "gfx1100: memory. The busiest part is DRAM" in text
        )
    graph = warpglass.command(
        "analyze", FORMS, "-t", "gfx1100", "-k", "chase", "--format", "dot"
    ).stdout
    assert "a loop of 500 turns (constant)" in graph and "k0b1 -> k0b1 [style=bold]" in graph


def test_trips_come_from_a_real_run(warpglass):
    program = BUILD_DIR / "examples/opencl/matmul"
    path = warpglass.profile(program, "slow", "--size", 96, "--repeat", 1).path
    source = PROGRAMS.parents[2] / "examples/matmul/matmul.cl"
    for kernel in analyze(
        warpglass, source, "-t", "sm_90,gfx1030", "-k", "matmul_naive", "--trips", path
    ):
        assert {loop["basis"] for loop in kernel["loops"]} == {"recorded"}
        assert sum(loop["turns"] * loop["unrolling"] for loop in kernel["loops"]) == 96
        assert kernel["group"] == [16, 16, 1] and kernel["time_ns"] > 0


def test_limits_make_a_check(warpglass):
    words = (FORMS, "-t", "gfx1030", "-k", "crowded")
    warpglass.command("analyze", *words, "--no-spills", "--max-registers", 100)
    assert "and --max-registers is 20" in refusal(
        warpglass, *words, "--max-registers", 20, status=1
    )
    assert "crowded on AMD gfx1030 spills " in refusal(
        warpglass, *words, "-DVALUES=300", "--no-spills", status=1
    )


def test_shaders(warpglass):
    def classes(kernel):
        return {name: each["instructions"] for name, each in kernel["classes"].items()}

    for kernel in analyze(warpglass, PROGRAMS / "warped.frag", "-t", "gfx803,gfx1100"):
        assert (
            classes(kernel)["texture"],
            classes(kernel)["transcendental"],
            kernel["fetch_depth"],
        ) == (2, 4, 2)
        assert classes(kernel)["interpolation"] >= 4
    (filtered,) = analyze(
        warpglass, PROGRAMS / "warped.frag", "-t", "gfx1100", "--filtering", "Trilinear"
    )
    assert filtered["alu_fetch_ratio"] == pytest.approx(kernel["alu_fetch_ratio"] / 2)

    (vertex,) = analyze(warpglass, PROGRAMS / "placed.vert", "-t", "gfx900")
    assert (classes(vertex)["global_read"], classes(vertex)["transcendental"]) == (2, 2)
    (compute,) = analyze(warpglass, PROGRAMS / "mirror.hlsl", "-t", "gfx1030", "--entry", "mirror")
    assert (compute["name"], compute["group"], compute["shared_bytes"]) == (
        "mirror",
        [16, 16, 1],
        1024,
    )
    assert classes(compute)["texture"] == 1


def test_only_samples_are_filtered(warpglass, tmp_path):
    (tmp_path / "k.cl").write_text("""
        kernel void sample(read_only image2d_t from, sampler_t how, global float4* to) {
          *to = read_imagef(from, how, to[get_global_id(0)].xy);
        }
        kernel void fetch(read_only image2d_t from, global float4* to) {
          *to = read_imagef(from, (int2)(get_global_id(0), 1));
        }""")
    (tmp_path / "k.cu").write_text("""
        extern "C" __global__ void sample(cudaTextureObject_t from, float* to) {
          *to = tex2D<float>(from, threadIdx.x, 1);
        }
        extern "C" __global__ void fetch(cudaTextureObject_t from, float* to) {
          *to = tex1Dfetch<float>(from, threadIdx.x);
        }""")
    for words in (("k.cl", "-t", "gfx906,gen9"), ("k.cu", "-t", "h100")):
        filtered = analyze(warpglass, *words, "--filtering", "4x")
        for plain, kernel in zip(analyze(warpglass, *words), filtered, strict=True):
            passes = kernel["units"]["texture"]["typical"] / plain["units"]["texture"]["typical"]
            assert passes == pytest.approx({"sample": 8, "fetch": 1}[kernel["name"]])


def test_a_private_array_is_no_spill(warpglass, tmp_path):
    (tmp_path / "k.cl").write_text("""kernel void pick(global float* data, int n) {
          float own[512];
          for (int k = 0; k < 512; k++) own[k] = data[k];
          data[get_global_id(0)] = own[n + get_global_id(0)];
        }""")
    (kernel,) = analyze(warpglass, "k.cl", "-t", "xe_hpc_pvc", "--no-spills")
    assert (kernel["spill_bytes"], kernel["scratch_bytes"]) == (0, 512 * 4 * kernel["warp_size"])


def test_the_typical_path_avoids_the_slow_way_of_sin(warpglass, tmp_path):
    (tmp_path / "k.cl").write_text(
        "kernel void k(global float* x) { x[get_global_id(0)] = sin(x[get_global_id(0)]); }"
    )
    for kernel in analyze(warpglass, "k.cl", "-t", "h100,gfx906,a770"):
        assert max(kernel["blocks"], key=lambda block: block["instructions"])["runs"] == 0


def test_a_loop_that_tests_first_and_options_that_do_not_fit(warpglass, tmp_path):
    (tmp_path / "k.comp").write_text("""#version 450
        layout(local_size_x = 64) in;
        layout(binding = 0) buffer Data { float data[]; };
        void main() {
          float x = 0;
          for (int k = 0; k < 500; k++) x = x * x + data[k];
          data[gl_GlobalInvocationID.x] = x;
        }""")
    (shader,) = analyze(warpglass, "k.comp", "-t", "gfx1030", "--group", 256)
    assert [loop["turns"] for loop in shader["loops"]] == [500]
    assert any("--group is passed over" in each for each in shader["warnings"])
    (tmp_path / "k.cl").write_text("""kernel void k(global int* x, local int* tile) {
          tile[get_local_id(0)] = *x;
          barrier(CLK_LOCAL_MEM_FENCE);
          *x = tile[get_local_id(0) ^ 1];
        }""")
    for words, is_warned in (((), True), (("--dynamic-shared", "1K"), False)):
        (kernel,) = analyze(warpglass, "k.cl", "-t", "gfx1030", *words)
        assert any("--dynamic-shared" in each for each in kernel["warnings"]) == is_warned
