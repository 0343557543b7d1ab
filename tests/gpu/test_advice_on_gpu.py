"""The advice about kernels, on CUDA."""

import subprocess
import sys

import pytest

import advice_checks as checks

FP32_PRODUCT = """
import torch
torch.set_float32_matmul_precision({precision!r})
a = torch.ones(4096, 4096, device="cuda")
for _ in range(20):
    b = a @ a
torch.cuda.synchronize()
"""


@pytest.mark.parametrize("name", checks.EXAMPLES)
def test_the_first_advice_names_the_planted_fault(warpglass, name):
    assert checks.check_example(warpglass, "cuda", name)["modelled_for"] is None


@pytest.mark.parametrize(
    "name", ["too_few_groups", "tail_wave", "low_occupancy", "spills", *checks.PORTABLE_FAULTS]
)
def test_a_fault_gets_its_advice(warpglass, name):
    checks.check_fault(warpglass, "cuda", name)


@pytest.mark.parametrize("name", ["gather", "histogram"])
def test_addresses_from_data_lead_to_cachelineprof(warpglass, name):
    checks.check_fault_in_data(warpglass, "cuda", name)


@pytest.mark.parametrize("name", checks.RECORDED)
def test_the_code_tells_what_addresses_would(warpglass, name):
    checks.check_against_recorded(warpglass, "cuda", name, checks.RECORDED[name])


def test_pytorch_is_told_what_its_user_can_change(warpglass, tmp_path):
    if subprocess.run([sys.executable, "-c", "import torch"], capture_output=True).returncode != 0:
        pytest.skip("PyTorch is not installed")
    script = tmp_path / "product.py"
    script.write_text(FP32_PRODUCT.format(precision="highest"))
    profile = warpglass.profile(sys.executable, script)
    [finding] = [each for each in profile.report["advice"] if each["estimated_kernel_speedup"]]
    assert finding["rule"] == "idle_tensor_units"
    assert "set_float32_matmul_precision" in finding["fix"]
    checks.check_line(finding, "b = a @ a")
    script.write_text(FP32_PRODUCT.format(precision="high"))
    checks.check_absent(warpglass.profile(sys.executable, script), "idle_tensor_units")
