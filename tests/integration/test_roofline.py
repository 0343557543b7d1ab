"""Ceilings are measured once, and kernels are placed under them."""

import json
import shutil
import subprocess

import pytest

import harness
from result_support import LAUNCH_LIST, SOURCE, changed, refusal, run

LANES, TURNS = 4096, 100
SUM = f"sum:{LANES}:64:{TURNS}"
OPENCL_ROOFS = {"f64", "f32", "l1", "shared", "l2", "dram", "to_device", "to_host"}
# Every launch takes 1 ms, or 5 ms if it was counted.
KNOWN_FIGURES = """UPDATE commands SET duration_ns = 1000000 + 4000000 * instrumented;
    UPDATE ceiling_sources SET measured = '2020-01-01T00:00:00Z', remark = '', remedy = '';
    INSERT INTO ceilings VALUES (1, 'f32', 4096000000), (1, 'l1', 3309568000),
        (1, 'dram', 1000), (1, 'from_the_future', 1);"""


def rates(device):
    return {roof["name"]: roof["per_second"] for roof in device["roofs"]}


def sum_twice(warpglass, *options, **settings):
    (warpglass.folder / "kernels.cl").write_text(SOURCE)
    return warpglass.profile(*LAUNCH_LIST, "kernels.cl", SUM, SUM, options=options, **settings)


def with_known_figures(warpglass, *launches, options=()):
    original = run(warpglass, "a.wg", *launches, options=options)
    path = changed(warpglass, original, "b.wg", KNOWN_FIGURES)
    return warpglass.report(path)["roofline"], warpglass.command("report", path).stdout


@pytest.fixture
def on_mock(tmp_path):
    """Measures the second of two mock GPUs."""

    def measure(sm=90, fault=""):
        env = {
            "LD_LIBRARY_PATH": str(harness.BUILD_DIR / "tests/lib/meter"),
            "OCL_ICD_VENDORS": str(tmp_path),
            "WARPGLASS_CACHE_DIR": str(tmp_path / "cache"),
            "MOCK_SM": str(sm),
            "MOCK_FAULT": fault,
        }
        words = ["devices", "--measure", "--device", "gpu-a1", "--format", "json"]
        (device,) = json.loads(harness.Warpglass(tmp_path, env).command(*words).stdout)["devices"]
        assert (device["number"], device["api"], device["name"]) == (1, "cuda", "Mock 4090")
        return device

    return measure


def test_a_device_is_measured_once_and_after_the_program(warpglass, tmp_path):
    env = {"WARPGLASS_CACHE_DIR": str(tmp_path / "cache"), "POCL_MEMORY_LIMIT": "1"}
    # Other tests keep the cores busy, which only `again` puts up with.
    first = sum_twice(warpglass, "--ceilings", "again", env=env)
    (device,) = first.report["roofline"]["devices"]
    assert "measuring the ceilings of " + device["name"] in first.stderr
    assert set(rates(device)) >= OPENCL_ROOFS
    assert rates(device)["l1"] > rates(device)["dram"] > 1e8
    assert (len(first.report["processes"]), first.report["notices"]) == (1, [])
    assert 0 < first.report["roofline"]["kernels"][0]["uses"][0]["share"] < 1
    assert "\nRoofline " in first.stderr

    second = sum_twice(warpglass, "--ceilings", "once", env=env)
    assert "measuring" not in second.stderr
    assert second.report["roofline"]["devices"] == [device]
    listed = json.loads(warpglass.command("devices", "--format", "json", env=env).stdout)
    assert device["roofs"] in [each["roofs"] for each in listed["devices"]]


@pytest.mark.parametrize(
    ("options", "env", "reason"),
    [
        (["--ceilings", "skip"], {}, "they were not measured"),
        (["--ceilings", "again", "-t", "trace"], {}, "hotspots counted no kernel on it"),
        (["--ceilings", "again"], {"RANK": "0", "WORLD_SIZE": "2"}, "could disturb other ranks"),
    ],
)
def test_a_run_that_does_not_measure_says_why(warpglass, options, env, reason):
    profile = sum_twice(warpglass, *options, env=env)
    (device,) = profile.report["roofline"]["devices"]
    assert (device["roofs"], device["measured"]) == ([], None)
    assert reason in device["remark"]["text"]
    assert "measuring the ceilings" not in profile.stderr


def test_sigterm_ends_the_measuring_and_the_result_is_saved(warpglass, tmp_path):
    (tmp_path / "kernels.cl").write_text(SOURCE)
    words = [warpglass.program, "run", "--ceilings", "again", "-o", "a.wg", "--", *LAUNCH_LIST]
    env = {**warpglass.env, "WARPGLASS_CACHE_DIR": str(tmp_path / "cache")}
    with subprocess.Popen(
        [*words, "kernels.cl", SUM], cwd=tmp_path, env=env, stderr=subprocess.PIPE, text=True
    ) as process:
        assert any("measuring the ceilings" in line for line in process.stderr)
        process.terminate()
        process.stderr.read()
    (device,) = warpglass.report(tmp_path / "a.wg")["roofline"]["devices"]
    assert device["roofs"] == [] and "interrupted" in device["remark"]["text"]


def test_a_failure_is_only_a_notice(warpglass):
    """The program's driver is one that Warpglass itself cannot see."""
    (warpglass.folder / "kernels.cl").write_text(SOURCE)
    program = ["env", f"OCL_ICD_VENDORS={warpglass.env['OCL_ICD_VENDORS']}", *LAUNCH_LIST]
    hidden = {"OCL_ICD_VENDORS": str(warpglass.folder), "WARPGLASS_CEILINGS": "once"}
    profile = warpglass.profile(*program, "kernels.cl", SUM, SUM, env=hidden)
    (notice,) = profile.report["notices"]
    assert notice["code"] == "no_ceilings" and "but Warpglass cannot" in notice["text"]
    (place,) = profile.report["roofline"]["kernels"]
    assert place["nearest"] is None and place["flops"] == LANES * TURNS


def test_counts_are_set_against_the_unmodified_time(warpglass):
    roofline, text = with_known_figures(warpglass, SUM, SUM)
    assert list(rates(roofline["devices"][0])) == ["f32", "l1", "dram"]
    (place,) = roofline["kernels"]
    assert (place["time_ns"], place["time_basis"], place["nearest"]) == (1e6, "measured", "l1")
    found = [(use["roof"], use["amount"], use["share"], use["intensity"]) for use in place["uses"]]
    assert found == [
        ("l1", LANES * (4 * TURNS + 4), pytest.approx(0.5), pytest.approx(100 / 404)),
        ("f32", LANES * TURNS, pytest.approx(0.1), None),
    ]
    assert "sum L1 cache 1.65 GB/s 50%" in " ".join(text.split())
    assert "-t hotspots,cachelineprof" in place["gaps"][0]["remedy"]


def test_the_dram_roof_takes_modelled_traffic(warpglass):
    options = ["-t", "hotspots,cachelineprof", "--sample", "all"]
    launch = f"steady:{LANES}:64:0"
    roofline, text = with_known_figures(warpglass, launch, launch, options=options)
    uses = {use["roof"]: use for use in roofline["kernels"][0]["uses"]}
    # Every lane writes a float of its own, and all read one, for which DRAM gives 64 bytes.
    assert (uses["dram"]["amount"], uses["dram"]["modelled"]) == (4 * LANES + 64, True)
    assert (uses["l1"]["amount"], uses["l1"]["modelled"]) == (8 * LANES, False)
    assert uses["l2"]["share"] is None
    assert "steady DRAM (modelled) 16.4 MB/s 1644800%" in " ".join(text.split())


def test_times_that_are_not_clean_are_marked(warpglass):
    roofline, text = with_known_figures(warpglass, SUM)
    (place,) = roofline["kernels"]
    assert (place["time_ns"], place["time_basis"]) == (5e6, "instrumented")
    assert ">331 MB/s" in text and "--passes 2" in place["gaps"][-1]["remedy"]

    roofline, text = with_known_figures(warpglass, SUM, SUM, f"sum:{3 * LANES}:64:{TURNS}")
    (place,) = roofline["kernels"]
    assert (place["time_ns"], place["time_basis"]) == (pytest.approx(2e6), "modelled")
    assert "~1.65 GB/s" in text


def test_a_result_without_the_tables_still_has_places(warpglass):
    script = "DROP TABLE ceilings; DROP TABLE ceiling_sources"
    path = changed(warpglass, run(warpglass, "a.wg", SUM, SUM, options=[]), "b.wg", script)
    assert warpglass.report(path)["roofline"]["kernels"][0]["flops"] == LANES * TURNS
    text = warpglass.command("report", path, "--all").stdout
    assert "no ceilings: the result is from before they were measured" in text


def test_bad_choices_are_refused(warpglass):
    assert "--ceilings does not take 'no'" in refusal(warpglass, "run", "--ceilings", "no", "true")
    warpglass.env["WARPGLASS_CEILINGS"] = "0"
    assert "WARPGLASS_CEILINGS does not take '0'" in refusal(warpglass, "run", "true")
    assert "choose text or json" in refusal(warpglass, "devices", "--format", "csv")


@pytest.mark.parametrize(
    ("sm", "tensors"), [(75, 1), (80, 4), (89, 5), (90, 5), (100, 1), (120, 5)]
)
def test_the_cuda_kernels_assemble(on_mock, tmp_path, sm, tensors):
    ptxas = shutil.which("ptxas", path=harness.DATA_DIR / "cuda/bin") or shutil.which("ptxas")
    harness.require(ptxas, "ptxas (run scripts/install cuda)")
    device = on_mock(sm)
    assert device["remark"] is None
    assert sum(name.startswith("tensor") for name in rates(device)) == tensors
    target = "sm_90a" if sm == 90 else f"sm_{sm}"
    for module in ("module-0.ptx", "module-1.ptx"):
        assert harness.Warpglass(tmp_path, {}).plain(ptxas, "-arch", target, module).stderr == ""


@pytest.mark.parametrize(
    ("fault", "remark", "kept", "lost"),
    [
        ("busy", "they may be too low: other work took 50% of the device", "dram", None),
        ("full", "some are missing: too little of its memory is free", "tensor_f16", "dram"),
        ("old", "does not compile the kernels for tensor units", "dram", "tensor_f16"),
        ("illegal", "measuring tensor_f64, cuLaunchKernel gave error 715", "dram", "tensor_f16"),
        ("crash", "the meter was ended by SIGSEGV", None, "f32"),
    ],
)
def test_a_fault_costs_only_what_it_must(on_mock, fault, remark, kept, lost):
    device = on_mock(fault=fault)
    assert remark in device["remark"]["text"]
    assert kept is None or kept in rates(device)
    assert lost not in rates(device)
