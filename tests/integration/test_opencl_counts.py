"""Counts of OpenCL kernels are exact, and twins compute what the originals do."""

import json
import re
import shutil
import sys

import pytest

from harness import ROOT, require

PROGRAMS = ROOT / "tests/programs/opencl"
ARGUMENTS = "global float* out, global const float* in, int n"


def launch(kernel, lanes=(1024,), group=(64,), n=1000, **more):
    return {"kernel": kernel, "lanes": lanes, "group": group, "n": n, **more}


def job_command(warpglass, **job):
    path = warpglass.folder / "job.json"
    path.write_text(json.dumps(job))
    return sys.executable, PROGRAMS / "run_job.py", path


def profile_job(warpglass, **job):
    """Profiles a job, which must print the same as without Warpglass."""
    command = job_command(warpglass, **job)
    profile = warpglass.profile(*command, options=["--launches", "all"])
    assert profile.stdout == warpglass.plain(*command).stdout
    return profile


def totals(profile, name):
    """Global bytes loaded and stored, and FLOPs."""
    kernel = profile.kernel(name)
    assert kernel["skip_reason"] is None
    assert kernel["instrumented_launches"] == kernel["launches"]
    return tuple(
        kernel["counts"][key] for key in ("global_load_bytes", "global_store_bytes", "flops")
    )


def values(run):
    """The first four floats that the last launch wrote."""
    return [float(word) for word in run.stdout.split()[-4:]]


# Each launch of closed_forms.cl, with the floats that it loads and stores, and its FLOPs.
CLOSED_FORMS = [
    (launch("straight"), 2 * 1024, 1024, 2 * 1024),
    (launch("bounds_checked", (30000,), None, 20011, offset=(11,)), 40000, 20000, 40000),
    # With AVX-512, Intel's runtime reorders the plain sums of lanes past the last whole 16.
    (launch("triangle", group=None, n=992), 992 * 991 // 2, 992, 992 * 991 // 2),
    (launch("cube", (16, 12, 6), (4, 3, 2), offset=(1, 2, 3)), 576, 576, 576),
    (launch("switches"), 128 * 4, 128 * 5, 128 * 3),
    (launch("calls", group=(1,)), 256 * 2 + 512 * 2, 512, 256 * 2 + 512 * 3),
    (launch("caller"), 1500, 1500, 1500),
    (launch("tree", n=13), 13 * 64, 13, 13 * (64 + 63)),
    (launch("leaves_late", n=5), 5 * 40, 5 * 100, 0),
    (launch("vectors"), 4 * 1024, 3 * 1024, 8 * 1024),
    (launch("fills_local_memory", extras=["all_local_memory"]), 1024, 512, 0),
    (launch("prints"), 1, 0, 0),
    (launch("samples", n=100, extras=["image", "sampler"]), 0, 100, 100),
]


def closed_forms_job(launches):
    return {"units": [{"source": (PROGRAMS / "closed_forms.cl").read_text()}], "launches": launches}


def test_counts_equal_closed_forms(warpglass, runtime):
    profile = profile_job(warpglass, **closed_forms_job([form[0] for form in CLOSED_FORMS]))
    assert "lane five read" in profile.stdout
    assert {each["kernel"]: totals(profile, each["kernel"]) for each, *_ in CLOSED_FORMS} == {
        each["kernel"]: (4 * loads, 4 * stores, flops)
        for each, loads, stores, flops in CLOSED_FORMS
    }
    assert profile.kernel("tree")["counts"]["level"] == "portable"
    assert profile.kernel("tree")["counts"]["warp_instructions"] is None


def oclgrind_totals(listing):
    """What `totals` gives, for each kernel in the output of `oclgrind --inst-counts`."""
    found = {}
    for part in listing.split("Instructions executed for kernel '")[1:]:

        def total(pattern, part=part):
            return sum(int(number.replace(",", "")) for number in re.findall(pattern, part))

        found[part.split("'")[0]] = (
            total(r"load global \(([\d,]+) bytes"),
            total(r"store global \(([\d,]+) bytes"),
            total(r"([\d,]+) - f(?:add|sub|mul|div)\n")
            + 2 * total(r"([\d,]+) - call llvm.fmuladd"),
        )
    return found


def test_counts_equal_oclgrinds(warpglass):
    require(shutil.which("oclgrind"), "oclgrind")
    names = [
        "straight",
        "bounds_checked",
        "triangle",
        "cube",
        "switches",
        "calls",
        "caller",
        "tree",
    ]
    job = closed_forms_job([launch(name, (256,), n=201) for name in names])
    command = job_command(warpglass, **job)
    # Oclgrind misreads the 3-bit switch that its own optimiser makes.
    oclgrind = ["oclgrind", "--inst-counts", "--build-options", "-cl-opt-disable"]
    expected = oclgrind_totals(warpglass.plain(*oclgrind, *command).stdout)
    profile = warpglass.profile(*command)
    assert {name: totals(profile, name) for name in names} == expected


def test_no_update_is_lost_and_counts_pass_32_bits(warpglass, runtime):
    # Drivers replace this loop by its sum, so 2^33 trips take no time.
    body = "{ ulong s = 0; for (ulong k = 0; k < trips; k++) s += k; if (s == 7) out[0] = 1; }"
    trips = {"none": 0, "one": 1, "many": 2**33 + 5}
    lanes = 1 << 20
    source = "".join(f"kernel void {name}({ARGUMENTS}, ulong trips) {body}\n" for name in trips)
    launches = [launch(name, (lanes,), extras=[count]) for name, count in trips.items()]
    profile = profile_job(warpglass, units=[{"source": source}], launches=launches)
    none, one, many = (profile.kernel(name)["counts"]["lane_instructions"] for name in trips)
    assert one > none and (one - none) % lanes == 0
    assert many == none + (one - none) * trips["many"]


def test_lines_are_those_of_the_programs_text(warpglass, runtime):
    source = f"""kernel void k({ARGUMENTS}) {{
        int i = get_global_id(0);
        if (i < n)
            out[i] = 1;
    }}"""
    counts = []
    for n in (0, 10, 1000):
        profile = profile_job(warpglass, units=[{"source": source}], launches=[launch("k", n=n)])
        counts.append(
            {row["line"]: row["lane_instructions"] for row in profile.kernel("k")["lines"]}
        )
    assert counts[0].get(4, 0) == 0
    assert counts[2][4] == 100 * counts[1][4] > 0
    assert counts[0][3] == counts[2][3] > 0


def test_cheap_conditional_code_counts_only_where_it_runs(warpglass, runtime):
    source = f"""kernel void k({ARGUMENTS}) {{
        int i = get_global_id(0);
        float s = in[i];
        if (i < n)
            s = s * 3;
        if (i % 4 == 0)
            if (s * s > 0.5f)
                out[i + 1024] = 1;
        out[i] = i % 8 == 0 ? s + 1 : s;
    }}"""
    profile = profile_job(warpglass, units=[{"source": source}], launches=[launch("k", n=10)])
    ran = {row["line"]: row["executions"] for row in profile.kernel("k")["lines"]}
    assert (ran[4], ran[5], ran[7]) == (1024, 10, 256)
    assert totals(profile, "k")[2] == 10 + 256 + 128


def test_a_dimension_beyond_the_third_has_one_lane(warpglass, runtime):
    source = f"""kernel void k({ARGUMENTS}) {{
        out[0] = get_global_size(n); out[1] = get_global_offset(n); out[2] = get_num_groups(n - 5);
        out[3] = get_global_size(n - 4);
    }}"""
    once = launch("k", (2,), (2,), n=4, offset=(7,))
    profile = warpglass.profile(
        *job_command(warpglass, units=[{"source": source}], launches=[once])
    )
    assert totals(profile, "k") == (0, 32, 0)
    assert values(profile) == [1, 0, 1, 2]


MACROS = """
    __OPENCL_VERSION__ __OPENCL_C_VERSION__ __SPIR__ __SPIR64__ __SPIRV__ __IMAGE_SUPPORT__
    __ENDIAN_LITTLE__ __EMBEDDED_PROFILE__ __FAST_RELAXED_MATH__ __FINITE_MATH_ONLY__ FP_FAST_FMA
    FP_FAST_FMAF __x86_64__ __AVX2__ POCL_DEVICE_ADDRESS_BITS cl_khr_fp16 cl_khr_fp64 cl_khr_spir
    cl_khr_int64_base_atomics cl_khr_3d_image_writes cl_khr_subgroups cl_khr_subgroup_ballot
    cl_khr_gl_msaa_sharing cl_intel_subgroups cl_amd_media_ops __opencl_c_images __opencl_c_fp64
    __opencl_c_subgroups __opencl_c_generic_address_space
""".split()  # noqa: SIM905


@pytest.mark.parametrize("options", ["", "-cl-std=CL1.2 -cl-fast-relaxed-math", "-cl-std=CL3.0"])
def test_twin_sees_the_drivers_macros(warpglass, runtime, options):
    prints = "".join(f'#ifdef {name}\nprintf("{name}=%d\\n", {name});\n#endif\n' for name in MACROS)
    unit = {"source": f"kernel void k({ARGUMENTS}) {{\n{prints}}}", "options": options}
    profile = profile_job(warpglass, units=[unit], launches=[launch("k", (1,), None)])
    assert totals(profile, "k") == (0, 0, 0)
    assert "cl_khr_fp64=1" in profile.stdout
    assert ("__SPIR__=1" in profile.stdout) == (runtime.name == "intel")
    assert ("__FAST_RELAXED_MATH__=1" in profile.stdout) == ("fast" in options)


ARITHMETIC = f"""kernel void k({ARGUMENTS}) {{
    size_t i = get_global_id(0);
    float a = in[i], b = in[i + 1], c = in[i + 2];
    out[4 * i] = a * b - c;
    out[4 * i + 1] = mad(b, c, -a);
    out[4 * i + 2] = a * 0.1;
    out[4 * i + 3] = c * 1e-39f;
}}"""
ARITHMETIC_TOTALS = (12 * 1024, 16 * 1024, 6 * 1024)


@pytest.mark.parametrize(
    "options",
    [
        "",
        "-cl-mad-enable -cl-no-signed-zeros -cl-finite-math-only -cl-denorms-are-zero",
        "-cl-single-precision-constant -cl-opt-disable -Werror -g",
    ],
)
def test_twin_rounds_as_the_original_does(warpglass, runtime, options):
    unit = {"source": ARITHMETIC, "options": options}
    profile = profile_job(warpglass, units=[unit], launches=[launch("k")])
    assert totals(profile, "k") == ARITHMETIC_TOTALS


def test_fast_math_may_only_round_differently(warpglass, runtime):
    unit = {"source": ARITHMETIC, "options": "-cl-fast-relaxed-math"}
    command = job_command(warpglass, units=[unit], launches=[launch("k")])
    profile = warpglass.profile(*command)
    assert totals(profile, "k") == ARITHMETIC_TOTALS
    assert values(profile) == pytest.approx(values(warpglass.plain(*command)), abs=1e-6)


def test_includes_are_found_and_a_changed_header_is_noticed(warpglass, runtime):
    header = warpglass.folder / "headers/count.h"
    header.parent.mkdir()
    source = f"""#include "count.h"
        kernel void k({ARGUMENTS}) {{ for (int k = 0; k < COUNT; k++) out[k] = in[k] + EXTRA; }}"""
    unit = {"source": source, "options": "-I headers -D EXTRA=2"}
    for count in (3, 5):
        header.write_text(f"#define COUNT {count}\n")
        profile = profile_job(warpglass, units=[unit], launches=[launch("k", (1,), None)])
        assert totals(profile, "k") == (4 * count, 4 * count, count)


CALLER = f"""float scaled(global const float* in, int i);
    kernel void k({ARGUMENTS}) {{ int i = get_global_id(0); if (i < n) out[i] = scaled(in, i); }}"""
CALLEE = "float scaled(global const float* in, int i) { return in[i] * SCALE; }"


def test_linked_units_keep_their_own_options_and_headers(warpglass, runtime):
    callee = {
        "source": f'#include "lib/scale.h"\n{CALLEE}',
        "options": "-DBASE=3",
        "headers": {"lib/scale.h": "#define SCALE (BASE + 1)\n"},
    }
    units = [{"source": CALLER, "options": "-DBASE=100"}, callee]
    profile = profile_job(warpglass, units=units, link=True, launches=[launch("k")])
    assert totals(profile, "k") == (4000, 4000, 1000)
    assert len({row["file"] for row in profile.kernel("k")["lines"]}) == 2


def test_headers_of_one_name_are_searched_in_the_drivers_order(warpglass, runtime):
    (warpglass.folder / "far").mkdir()
    files = {"a.h": "A 1", "b.h": "B 1", "far/b.h": "B 2", "c.h": "C 1", "far/c.h": "C 2"}
    for name, macro in files.items():
        (warpglass.folder / name).write_text(f"#define {macro}\n")
    source = f"""#include "a.h"
        #include "b.h"
        #include <c.h>
        kernel void k({ARGUMENTS}) {{ out[0] = A; out[1] = B; out[2] = C; }}"""
    unit = {"source": source, "options": "-I far", "headers": {"a.h": "#define A 2\n"}}
    profile = profile_job(warpglass, units=[unit], link=True, launches=[launch("k", (1,), None)])
    assert totals(profile, "k") == (0, 12, 0)


def to_il(warpglass, source):
    """Optimised SPIR-V without line tables, as a program might ship it."""
    require(shutil.which("clang-15") and shutil.which("llvm-spirv-15"), "LLVM 15")
    (warpglass.folder / "il.cl").write_text(source)
    clang = "clang-15 -c -target spir64 -emit-llvm -O1 -cl-std=CL2.0 -DSCALE=3 il.cl -o il.bc"
    warpglass.plain(*clang.split())
    warpglass.plain("llvm-spirv-15", "il.bc", "-o", "il.spv")
    return {"il": str(warpglass.folder / "il.spv")}


only_intel = pytest.mark.parametrize("runtime", ["intel"], indirect=True)


@only_intel  # PoCL 3.1 takes no IL.
def test_il_with_a_specialization_constant(warpglass, runtime):
    unit = to_il(
        warpglass,
        f"""__attribute__((overloadable)) int __spirv_SpecConstant(int id, int usual);
        kernel void k({ARGUMENTS}) {{
            int i = get_global_id(0);
            if (i < __spirv_SpecConstant(7, 10)) out[i] = in[i] + 1;
        }}""",
    )
    for constants, lanes in ([], 10), ([(7, 300)], 300):
        profile = profile_job(warpglass, units=[unit], constants=constants, launches=[launch("k")])
        assert totals(profile, "k") == (4 * lanes, 4 * lanes, lanes)


@only_intel
def test_il_linked_with_source(warpglass, runtime):
    units = [{"source": CALLER}, to_il(warpglass, CALLEE)]
    profile = profile_job(warpglass, units=units, link=True, launches=[launch("k")])
    assert totals(profile, "k") == (4000, 4000, 1000)


@only_intel
def test_opencl_2_features(warpglass, runtime):
    source = f"""global int calls = 0;
        kernel void remembers({ARGUMENTS}) {{ out[0] = ++calls; }}
        float first(const float* generic_pointer) {{ return *generic_pointer; }}
        kernel void uneven({ARGUMENTS}) {{
            size_t i = get_global_id(0);
            float most = work_group_reduce_max(first(in + i));
            if (i % 2 == 0) out[i] = most + get_local_size(0);
        }}"""
    once = launch("remembers", (1,), None)
    unit = {"source": source, "options": "-cl-std=CL2.0"}
    profile = profile_job(warpglass, units=[unit], launches=[launch("uneven", (1000,)), once, once])
    assert totals(profile, "uneven") == (4000, 2000, 500)
    assert "'calls'" in profile.kernel("remembers")["skip_reason"]
    assert profile.kernel("remembers")["counts"] is None
    assert values(profile)[0] == 2


def test_a_program_of_binaries_is_traced_with_the_reason(warpglass, runtime):
    unit = {"source": f"{CALLER}\n{CALLEE}", "options": "-DSCALE=2"}
    warpglass.plain(*job_command(warpglass, units=[unit], save_binary="k.bin", launches=[]))
    kernel = profile_job(warpglass, load_binary="k.bin", launches=[launch("k")]).kernel("k")
    assert (kernel["launches"], kernel["instrumented_launches"], kernel["counts"]) == (1, 0, None)
    assert "binary" in kernel["skip_reason"]
