"""Random kernels on the CPU runtimes. WARPGLASS_RANDOM_KERNELS says how many."""

import pytest

import differential
from harness import intel_runtime
from vulkan_checks import on_lavapipe


@pytest.mark.parametrize("seed", differential.SEEDS)
def test_random_kernels_equal_their_own_tallies(warpglass, seed):
    differential.check_batch(warpglass, seed)


@pytest.mark.parametrize("seed", differential.SEEDS)
def test_random_shaders_equal_their_own_tallies(warpglass, seed):
    differential.check_shaders(on_lavapipe(warpglass), seed)


def test_on_intels_runtime_without_its_vectoriser(warpglass):
    # With it, k0 of seed 8 is wrong without Warpglass, and so is the twin of this seed's k7.
    warpglass.env |= {**intel_runtime().env, "CL_CONFIG_USE_VECTORIZER": "False"}
    differential.check_batch(warpglass, 6)
