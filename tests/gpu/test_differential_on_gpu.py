"""Random kernels as NVIDIA's machine code. WARPGLASS_RANDOM_KERNELS says how many."""

import pytest

import differential
from test_opencl_nvidia import on_nvidia


@pytest.mark.parametrize("seed", differential.SEEDS)
def test_random_kernels_equal_their_own_tallies(tmp_path, gpu_cache, seed):
    differential.check_batch(on_nvidia(tmp_path, gpu_cache), seed)
