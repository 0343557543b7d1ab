import shutil
import subprocess

import pytest

pytest.register_assert_rewrite(
    "advice_checks",
    "differential",
    "agent_checks",
    "fault_checks",
    "harness",
    "host_checks",
    "offload_checks",
    "replay_support",
    "servers",
    "tool_checks",
    "vulkan_checks",
)

import harness  # noqa: E402


@pytest.fixture(scope="session")
def gpu_cache(tmp_path_factory):
    """Skips unless the first GPU is one whose kernels we count."""
    if not shutil.which("nvidia-smi"):
        pytest.skip("no NVIDIA GPU")
    query = ["nvidia-smi", "--query-gpu=compute_cap", "--format=csv,noheader"]
    if not subprocess.run(query, capture_output=True, text=True).stdout.startswith("9.0"):
        pytest.skip("no NVIDIA GPU of generation sm_90")
    if not (harness.BUILD_DIR / "tests/bin/cuda_shapes").exists():
        pytest.skip("the CUDA programs are not built (run scripts/install cuda)")
    return tmp_path_factory.mktemp("cache")


@pytest.fixture
def warpglass(tmp_path, gpu_cache):
    return harness.Warpglass(tmp_path, {"WARPGLASS_CACHE_DIR": str(gpu_cache)})
