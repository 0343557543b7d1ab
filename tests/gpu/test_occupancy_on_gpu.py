"""Theoretical occupancy against the driver's own answer, for every example."""

import contextlib
import ctypes
import json
import math
import sqlite3

import pytest

import harness
from test_against_ncu import EXAMPLES

SHARED_BYTES, REGISTERS = 1, 4  # These are CUfunction_attribute.
CORES = 16  # CUdevice_attribute.


def ask_driver(name, *arguments, kind=ctypes.c_int):
    """Calls a function whose first argument takes its answer."""
    answer = kind()
    assert getattr(ctypes.CDLL("libcuda.so.1"), name)(ctypes.byref(answer), *arguments) == 0, name
    return answer


@pytest.fixture(scope="module")
def context(gpu_cache):
    driver = ctypes.CDLL("libcuda.so.1")
    assert driver.cuInit(0) == 0
    handle = ask_driver("cuDevicePrimaryCtxRetain", 0, kind=ctypes.c_void_p)
    assert driver.cuCtxSetCurrent(handle) == 0
    yield
    driver.cuDevicePrimaryCtxRelease_v2(0)


def original_cubins(path):
    query = """SELECT kernels.name, code.bytes FROM twins
        JOIN kernels ON kernels.id = twins.kernel JOIN code ON code.id = twins.code"""
    with contextlib.closing(sqlite3.connect(path)) as result:
        return dict(result.execute(query))


@pytest.mark.parametrize(("form", "launches"), [("slow", "sampled"), ("fixed", "all")])
@pytest.mark.parametrize("example", EXAMPLES)
def test_examples_agree_with_the_driver(warpglass, context, tmp_path, example, form, launches):
    """With every launch instrumented, the figures must still be the original's."""
    program = harness.BUILD_DIR / "examples/cuda" / example
    profile = warpglass.profile(program, form, "--repeat", "2", options=["--launches", launches])
    cubins = original_cubins(profile.path)
    assert profile.kernels
    for kernel in profile.kernels:
        name = kernel["mangled_name"]
        module = ask_driver("cuModuleLoadData", cubins[name], kind=ctypes.c_void_p)
        function = ask_driver("cuModuleGetFunction", module, name.encode(), kind=ctypes.c_void_p)
        (tmp_path / "k.cubin").write_bytes(cubins[name])
        for shape in kernel["shapes"]:
            # It is what cudaOccupancyMaxActiveBlocksPerMultiprocessor calls.
            groups = ask_driver(
                "cuOccupancyMaxActiveBlocksPerMultiprocessor",
                *(function, math.prod(shape["group"]), ctypes.c_size_t(0)),
            )
            group = ",".join(map(str, shape["group"]))
            asked = ["k.cubin", "--kernel", name, "--group", group, "--format", "json"]
            of_file = json.loads(warpglass.command("occupancy", *asked).stdout)
            shared = ask_driver("cuFuncGetAttribute", SHARED_BYTES, function).value
            for ours in (shape["occupancy"], of_file):
                assert (ours["groups_that_fit"], ours["shared_bytes"]) == (groups.value, shared)
            registers = ask_driver("cuFuncGetAttribute", REGISTERS, function).value
            assert of_file["registers"] == registers


def test_the_default_device_is_this_card(warpglass, context):
    answer = warpglass.command("occupancy", "--group", "256", "--format", "json").stdout
    device = json.loads(answer)["device"]
    cores = ask_driver("cuDeviceGetAttribute", CORES, 0).value
    assert (device["family"], device["units"]) == ("sm_90", cores)
