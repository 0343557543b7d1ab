"""Random kernels on the CPU. WARPGLASS_RANDOM_KERNELS says how many."""

import pytest

import differential


@pytest.mark.parametrize("seed", differential.SEEDS)
def test_random_kernels_equal_their_own_tallies(warpglass, runtime, seed):
    differential.check_batch(warpglass, seed)
