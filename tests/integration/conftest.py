import os

import pytest

pytest.register_assert_rewrite(
    "advice_checks",
    "differential",
    "browser",
    "fault_checks",
    "harness",
    "host_checks",
    "monitor_support",
    "occupancy_support",
    "offload_checks",
    "perfetto",
    "replay_support",
    "report_checks",
    "result_support",
    "serve_support",
    "servers",
    "tool_checks",
    "vulkan_checks",
)

import harness  # noqa: E402

RUNTIMES = {"pocl": harness.pocl_runtime, "intel": harness.intel_runtime}


def pytest_collection_modifyitems(items):
    """The slowest tests go first; at the end they would leave all but one worker idle."""
    items.sort(key=lambda item: "real_programs" not in item.nodeid)


@pytest.fixture(scope="session")
def build_dir():
    return harness.BUILD_DIR


@pytest.fixture(scope="session")
def cache_dir(tmp_path_factory):
    """Starts empty, and is shared by the session's tests and parallel workers."""
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "cache"
    folder.mkdir(exist_ok=True)
    return folder


@pytest.fixture(scope="session", params=RUNTIMES)
def runtime(request):
    """Repeats the test on each OpenCL runtime."""
    return RUNTIMES[request.param]()


@pytest.fixture
def warpglass(request, tmp_path, cache_dir):
    """Runs programs on PoCL, or on each runtime if the test also takes `runtime`."""
    each = "runtime" in request.fixturenames
    runtime = request.getfixturevalue("runtime") if each else harness.pocl_runtime()
    caches = {
        "WARPGLASS_CACHE_DIR": str(cache_dir / "warpglass"),
        "POCL_CACHE_DIR": str(cache_dir / "pocl"),
        "XDG_CACHE_HOME": str(cache_dir),
    }
    return harness.Warpglass(tmp_path, {**runtime.env, **caches})
