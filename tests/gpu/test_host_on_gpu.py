"""The host's stacks and the ends of copies, on CUDA. Run it with -s to see what was found."""

import contextlib
import importlib.util
import sqlite3
import sys

import pytest

import host_checks as checks
from harness import BUILD_DIR

BOUND = BUILD_DIR / "tests/bin/cuda_bound"
TRAINING = """
import time, torch
def load_batch():
    end = time.monotonic() + 0.03
    while time.monotonic() < end: sum(range(5000))
    return torch.randn(512, 512)
weights = torch.ones(512, 512, device="cuda")
for step in range(30):
    (load_batch().cuda() + weights).sum().item()
"""


def show(profile):
    print(profile.stderr[profile.stderr.find("Verdict") :][:900])
    host = profile.report["host"]
    print({key: host[key] for key in ("rate_hz", "samples", "cpu", "limits")})
    for stack in host["stacks"][:4] + sorted(host["stacks"], key=lambda s: -s["time_ns"])[:4]:
        names = [name[:50] for name in checks.names(host, stack)[-8:]]
        print({**stack, "frames": names})


@pytest.mark.parametrize("refused", [None, "perf"])
def test_idle_time_goes_to_the_functions_that_caused_it(warpglass, refused):
    profile = checks.profile(warpglass, BOUND, "host_work", refused=refused)
    show(profile)
    checks.check_host_work(profile)


def test_only_copies_of_one_buffer_are_repeated(warpglass):
    for way, is_repeated in (("transfer", True), ("new_data", False)):
        profile = warpglass.profile(BOUND, way, options=["-t", "trace"])
        with contextlib.closing(sqlite3.connect(profile.path)) as database:
            ends = "count(source), count(DISTINCT source), count(DISTINCT destination)"
            query = f"SELECT kind, count(*), {ends} FROM commands GROUP BY kind"
            print(way, database.execute(query).fetchall())
        checks.check_repeated_copies(profile, is_repeated)


def test_pytorch_gets_python_lines(warpglass, tmp_path):
    if not importlib.util.find_spec("torch"):
        pytest.skip("PyTorch is not installed")
    (tmp_path / "train.py").write_text(TRAINING)
    profile = checks.profile(warpglass, sys.executable, "train.py")
    show(profile)
    assert checks.idle_share(profile.report["host"], "load_batch") > 0.5
