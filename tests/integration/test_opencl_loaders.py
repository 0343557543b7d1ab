"""The agent gets in through every kind of loader, however the program comes by it."""

import platform
import shutil
import sys
from pathlib import Path

import pytest

from agent_support import ANSWERS, COUNT_ALL, FAULTS, PROGRAMS, assert_bumps
from harness import DATA_DIR, ROOT, pocl_runtime, require

EVERY_PLATFORM = ROOT / "tests/programs/opencl/every_platform.py"
FOLDERS = {
    "layers": DATA_DIR / "toolkit-loader/lib",
    "toolkit": DATA_DIR / "toolkit-loader/targets/x86_64-linux/lib",
    "old": DATA_DIR / "old-loader/lib",
}

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="the loaders are x86-64's")


@pytest.fixture(params=FOLDERS)
def loader(request, tmp_path):
    """A folder that holds only a loader."""
    library = FOLDERS[request.param] / "libOpenCL.so.1"
    require(library.exists(), "other OpenCL loaders (run scripts/install test)")
    (tmp_path / "loader").mkdir()
    (tmp_path / "loader/libOpenCL.so.1").symlink_to(library)
    return tmp_path / "loader"


def vendors(tmp_path, *drivers):
    """The toolkit's loader takes only a folder, with a slash at its end."""
    (tmp_path / "vendors").mkdir()
    for number, driver in enumerate(drivers):
        (tmp_path / f"vendors/{number}.icd").write_text(f"{driver}\n")
    return {"OCL_ICD_VENDORS": f"{tmp_path}/vendors/"}


def pocl():
    return Path(pocl_runtime().env["OCL_ICD_VENDORS"]).read_text().strip()


def calls(profile, name):
    return sum(call["count"] for call in profile.report["calls"] if call["name"] == name)


def test_a_loader_on_the_programs_rpath(warpglass, loader, tmp_path):
    program = shutil.copy(FAULTS, tmp_path)
    assert str(loader) in warpglass.plain("ldd", program, env={"LD_LIBRARY_PATH": ""}).stdout
    env = {**vendors(tmp_path, pocl()), "LD_LIBRARY_PATH": ""}
    profile = warpglass.profile(program, "launches", 5, env=env)
    assert_bumps(profile, launches=5, counted=2)
    assert calls(profile, "clEnqueueNDRangeKernel") == 5


@pytest.mark.parametrize("by_path", [False, True], ids=["by name", "by path"])
def test_an_opened_loader_shows_the_same_platforms(warpglass, loader, tmp_path, by_path):
    env = vendors(tmp_path, pocl(), "libnot_installed.so", PROGRAMS / "libmock_icd.so")
    if not by_path:
        env["LD_LIBRARY_PATH"] = str(loader)
    elif "old-loader" in str((loader / "libOpenCL.so.1").resolve()):
        env["WARPGLASS_OPENCL_PRELOAD"] = "1"
    name = loader / "libOpenCL.so.1" if by_path else "libOpenCL.so.1"
    command = sys.executable, EVERY_PLATFORM, name
    plain = warpglass.plain(*command, env=env)
    assert sorted(plain.stdout.splitlines()) == ["Mock 0", "Portable Computing Language 256"]
    profile = warpglass.profile(*command, options=COUNT_ALL, env=env)
    assert profile.stdout == plain.stdout
    assert calls(profile, "clEnqueueNDRangeKernel") == 8
    assert calls(profile, "clCreateContext") == 2
    assert sum(kernel["launches"] for kernel in profile.kernels) == 8
    assert sum(kernel["instrumented_launches"] for kernel in profile.kernels) == 4


@pytest.mark.parametrize("loader", ["toolkit"], indirect=True)
def test_a_driver_that_is_named_twice_is_wrapped_once(warpglass, loader, tmp_path):
    env = vendors(tmp_path, pocl())
    env |= {"OCL_ICD_FILENAMES": pocl(), "LD_LIBRARY_PATH": str(loader)}
    profile = warpglass.profile(FAULTS, "launches", 5, env={**env, "WARPGLASS_OPENCL_PRELOAD": "1"})
    assert calls(profile, "clEnqueueNDRangeKernel") == 5
    assert_bumps(profile, launches=5, counted=2)


@pytest.mark.parametrize("loader", ["toolkit"], indirect=True)
@pytest.mark.parametrize("scenario", ["queues", "references", "teardown", "errors"])
def test_answers_are_the_drivers_own_without_layers(warpglass, runtime, loader, tmp_path, scenario):
    driver = Path(runtime.env["OCL_ICD_VENDORS"]).read_text().strip()
    env = {**vendors(tmp_path, driver), "LD_LIBRARY_PATH": str(loader)}
    profile = warpglass.profile(ANSWERS, scenario, options=COUNT_ALL, env=env)
    assert profile.stdout == warpglass.plain(ANSWERS, scenario, env=env).stdout
    assert profile.kernel("bump")["instrumented_launches"] > 0


def test_only_the_oldest_loader_brings_a_preload(warpglass, loader):
    warpglass.env["WARPGLASS_LEVEL_ZERO"] = "0"  # An Intel GPU brings another.
    env = {"LD_LIBRARY_PATH": str(loader), "LD_PRELOAD": "libm.so.6"}
    preloads = warpglass.command("run", "printenv", "LD_PRELOAD", env=env).stdout.split(":")
    is_old = "old-loader" in str((loader / "libOpenCL.so.1").resolve())
    assert [Path(name.strip()).name for name in preloads] == [
        "libm.so.6",
        *["libwarpglass_opencl_preload.so"] * is_old,
    ]


def test_the_preload_leaves_other_lookups_as_they_are(warpglass, tmp_path):
    """Another preloaded library must still find the function that comes after its own."""
    (tmp_path / "next.c").write_text(
        "#include <dlfcn.h>\n"
        'int getppid(void) { return dlsym(RTLD_NEXT, "getppid") == (void*)getppid ? 1 : 42; }\n'
    )
    warpglass.plain("cc", "-D_GNU_SOURCE", "-shared", "-fPIC", "next.c", "-o", "next.so", "-ldl")
    ours = PROGRAMS.parents[1] / "lib/warpglass/libwarpglass_opencl_preload.so"
    env = {"LD_PRELOAD": f"{ours}:{tmp_path}/next.so"}
    assert warpglass.plain("sh", "-c", "echo $PPID", env=env).stdout == "42\n"
