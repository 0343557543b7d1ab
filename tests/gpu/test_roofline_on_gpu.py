"""The meters against what a Hopper core can do in a cycle, and known kernels under their roofs."""

import json
import subprocess

import pytest

from harness import BUILD_DIR, Warpglass
from test_opencl_nvidia import counted_cubins, on_nvidia

# For each core and cycle, from NVIDIA's description of the H100.
PER_CYCLE = {
    "f64": 128,
    "f32": 256,
    "f16": 512,
    "bf16": 512,
    "tensor_f64": 256,
    "tensor_tf32": 2048,
    "tensor_f16": 4096,
    "tensor_bf16": 4096,
    "tensor_f8": 8192,
    "instructions": 4,
    "l1": 128,
    "shared": 128,
}
COPIES = ["to_device", "to_host", "to_device_pageable", "to_host_pageable"]
HBM_BUS_BYTES = {"H100 80GB HBM3": 640, "H200": 752}
ELEMENTS = 16 << 20
SAXPY = ["fixed", "--size", ELEMENTS, "--repeat", 8]
SETTINGS = {"WARPGLASS_CEILINGS": "once", "WARPGLASS_SELF_TEST": "skip"}


def ask_gpu(field):
    query = ["nvidia-smi", "-i", "0", f"--query-gpu={field}", "--format=csv,noheader,nounits"]
    return subprocess.run(query, capture_output=True, text=True, check=True).stdout.strip()


def device_of(profile):
    return profile.report["roofline"]["devices"][0]


def rates(profile):
    return {roof["name"]: roof["per_second"] for roof in device_of(profile)["roofs"]}


def uses(profile):
    return {use["roof"]: use for use in profile.report["roofline"]["kernels"][0]["uses"]}


def show(capsys, warpglass, profile):
    text = warpglass.command("report", profile.path, "--all").stdout
    with capsys.disabled():
        print("\nRoofline" + text.partition("\nRoofline")[2].partition("\nProcess")[0][:3000])


@pytest.fixture(scope="module")
def cuda(tmp_path_factory, gpu_cache):
    """Its cache is its own, so that other tests' reports have no ceilings."""
    folder = tmp_path_factory.mktemp("roofline")
    return Warpglass(folder, {**SETTINGS, "WARPGLASS_CACHE_DIR": str(folder / "cache")})


@pytest.fixture(scope="module")
def saxpy(cuda):
    options = ["-t", "hotspots,cachelineprof", "--launches", 1, "--ceilings", "again"]
    return cuda.profile(BUILD_DIR / "examples/cuda/saxpy", *SAXPY, options=options)


def test_an_idle_gpu_has_every_ceiling(cuda, saxpy, capsys):
    show(capsys, cuda, saxpy)
    assert device_of(saxpy)["remark"] is None
    assert list(rates(saxpy)) == [*PER_CYCLE, "l2", "dram", *COPIES]


def test_the_cores_come_near_their_design_and_never_pass_it(saxpy, capsys):
    cycles = saxpy.report["devices"][0]["cores"] * float(ask_gpu("clocks.max.sm")) * 1e6
    shares = {name: rates(saxpy).get(name, 0) / cycles / peak for name, peak in PER_CYCLE.items()}
    with capsys.disabled():
        print(f"\nof the peak at {ask_gpu('clocks.max.sm')} MHz:")
        print({name: round(share, 3) for name, share in shares.items()})
    # Tensor units draw enough power to lower the clock.
    assert {name: share for name, share in shares.items() if not 0.7 < share < 1.01} == {}


def test_memory_slows_with_each_level(saxpy, capsys):
    rate = rates(saxpy)
    assert rate["l1"] > rate["l2"] > rate["dram"] > rate["to_device"] > rate["to_device_pageable"]
    bus = next((width for name, width in HBM_BUS_BYTES.items() if name in ask_gpu("name")), None)
    if bus:
        share = rate["dram"] / (2 * bus * float(ask_gpu("clocks.max.memory")) * 1e6)
        with capsys.disabled():
            print(f"\nDRAM reaches {share:.3f} of its bus")
        assert 0.8 < share < 1.01


def test_saxpy_is_under_the_dram_roof(saxpy):
    use = uses(saxpy)
    assert (use["f32"]["amount"], use["l1"]["amount"]) == (2 * ELEMENTS, 12 * ELEMENTS)
    assert saxpy.report["roofline"]["kernels"][0]["nearest"] == "dram"
    assert use["dram"]["modelled"] and 0.5 < use["dram"]["share"] < 1.1


def test_a_later_run_of_the_chosen_device_finds_the_ceilings(cuda, saxpy, capsys):
    program = BUILD_DIR / "examples/cuda/matmul"
    matmul = cuda.profile(program, "fixed", "--repeat", 3, options=["--device", "0"])
    show(capsys, cuda, matmul)
    assert "measuring the ceilings" not in matmul.stderr
    assert rates(matmul) == rates(saxpy)
    assert uses(matmul)["f32"]["amount"] == 2 * 2048**3
    assert matmul.report["roofline"]["kernels"][0]["nearest"] == "shared"


def test_a_gpu_that_was_not_chosen_is_left_alone(cuda):
    """The machine may have only one, so this names another to the agent directly."""
    program = [BUILD_DIR / "examples/cuda/saxpy", "fixed", "--size", 1024]
    profile = cuda.profile("env", "WARPGLASS_DEVICE=GPU-other", *program)
    assert (profile.kernels, profile.report["devices"]) == ([], [])
    assert [notice["code"] for notice in profile.report["notices"]] == ["other_devices"]


def test_opencl_finds_the_same_gpu_and_ceilings(tmp_path, saxpy, capsys):
    opencl = on_nvidia(tmp_path, tmp_path / "cache")
    options = ["--ceilings", "again"]
    program = BUILD_DIR / "examples/opencl/saxpy"
    profile = opencl.profile(program, *SAXPY, options=options, env=SETTINGS)
    show(capsys, opencl, profile)
    assert device_of(profile)["remark"] is None
    same = ["f64", "f32", "l1", "shared", "l2", "dram", "to_device", "to_host"]
    ratios = {name: rates(profile).get(name, 0) / rates(saxpy)[name] for name in same}
    assert {name: ratio for name, ratio in ratios.items() if not 0.8 < ratio < 1.25} == {}
    listed = json.loads(opencl.command("devices", "--format", "json").stdout)["devices"]
    first = [(each["api"], each["key"]) for each in listed if each["number"] == 0]
    assert [api for api, _ in first] == ["cuda", "opencl"], listed


def test_opencl_launches_get_the_occupancy_of_their_cubin(tmp_path, gpu_cache, capsys):
    opencl = on_nvidia(tmp_path, gpu_cache)
    program = [BUILD_DIR / "examples/opencl/matmul", "fixed", "--size", 256, "--repeat", 2]
    profile = opencl.profile(*program, env={"WARPGLASS_SELF_TEST": "skip"})
    ours = profile.kernel("matmul_tiled")["shapes"][0]["occupancy"]
    (tmp_path / "k.cubin").write_bytes(counted_cubins(profile)["matmul_tiled"])
    asked = ["k.cubin", "--kernel", "matmul_tiled", "--group", "16,16", "--format", "json"]
    of_file = json.loads(opencl.command("occupancy", *asked).stdout)
    with capsys.disabled():
        print(f"\nshared bytes: driver {ours['shared_bytes']}, cubin {of_file['shared_bytes']}")
    assert 2048 <= ours["shared_bytes"] < 2048 + 128
    for field in ("registers", "groups_that_fit", "theoretical_occupancy"):
        assert ours[field] == of_file[field]
