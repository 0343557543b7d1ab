"""Random kernels on PoCL. WARPGLASS_RANDOM_KERNELS says how many.

Intel's CPU runtime is left out: it miscompiles some of them without Warpglass, as k0 of seed 8.
"""

import pytest

import differential


@pytest.mark.parametrize("seed", differential.SEEDS)
def test_random_kernels_equal_their_own_tallies(warpglass, seed):
    differential.check_batch(warpglass, seed)
