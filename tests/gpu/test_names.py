"""Ranges, operators and Python lines of real PyTorch, Triton, CuPy and Numba programs."""

import importlib.util
import sys

import pytest

from marked_lines import range_tree, write_program


def needs(package):
    return pytest.mark.skipif(not importlib.util.find_spec(package), reason=f"no {package}")


def origins(profile, part=""):
    return [
        row for kernel in profile.kernels if part in kernel["name"] for row in kernel["origins"]
    ]


TRAINING = """
    import torch
    from torch.cuda import nvtx
    print(nvtx.range_push("all"))
    torch.manual_seed(0)
    model = torch.nn.Linear(256, 256).cuda()
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
    x = torch.randn(64, 256, device="cuda")  # <randn>
    for _ in range(5):
        with nvtx.range("forward"):
            y = model(x)  # <linear>
            y = y[1:]  # <slice>
            loss = y.sin().sum()  # <loss>
        with nvtx.range("backward"):
            loss.backward()  # <backward>
        optimizer.step()  # <step>
    graph = torch.cuda.CUDAGraph()
    with nvtx.range("capture"), torch.cuda.graph(graph):
        x.tanh_()
    for _ in range(6):
        with nvtx.range("replay"):
            graph.replay()  # <replay>
    print(loss.item(), x.sum().item())
"""


@needs("torch")
def test_a_long_loop_keeps_its_origins_while_the_watch_rests(warpglass, tmp_path):
    write_program(tmp_path / "train.py", TRAINING.replace("range(5)", "range(300)"))
    rested, watched = (
        warpglass.profile(sys.executable, "-I", "train.py", env={"WARPGLASS_ORIGINS": setting})
        for setting in ("", "watch")
    )
    assert ["from that cycle" in str(each.report["notices"]) for each in (rested, watched)] == [
        True,
        False,
    ]
    ours, theirs = (
        sorted(
            (row["operators"], row["line"] or 0, row["launches"])
            for row in origins(each)
            if row["launches"] >= 300
        )
        for each in (rested, watched)
    )
    assert len(ours) >= 8 and ours == theirs
    calls = {call["name"] for call in rested.report["calls"]}
    assert "cudaLaunchKernel" in calls and not calls & {"cudaGetDevice", "cudaGetLastError"}


@needs("torch")
@pytest.mark.parametrize("tool", ["hotspots", "trace"])
def test_pytorch_kernels_have_operators_lines_and_ranges(warpglass, tmp_path, tool):
    lines = write_program(tmp_path / "train.py", TRAINING)
    command = [sys.executable, "-I", "train.py"]
    profile = warpglass.profile(*command, options=["-t", tool])
    print(profile.stderr)
    assert profile.stdout == warpglass.plain(*command).stdout
    for kernel in profile.kernels:
        assert sum(row["launches"] for row in kernel["origins"]) == kernel["launches"]
        assert sum(row["time_ns"] for row in kernel["origins"]) == kernel["time_ns"]
    found = {(*row["operators"][:2], row["line"]) for row in origins(profile)}
    assert found >= {
        ("aten::randn", "aten::normal_", lines["randn"]),
        ("aten::linear", "aten::addmm", lines["linear"]),
        ("aten::sin", lines["loss"]),
        ("SinBackward0", "aten::cos", lines["loss"]),
        ("SliceBackward0", "aten::slice_backward", lines["slice"]),
        ("AddmmBackward0", "aten::mm", lines["linear"]),
        ("aten::_foreach_add_", lines["step"]),
    }
    assert [(row["line"], row["launches"]) for row in origins(profile, "tanh")] == [
        (lines["replay"], 6)
    ]
    assert {row["file"] for row in origins(profile)} <= {str(tmp_path / "train.py"), None}

    tree = range_tree(profile.report)
    assert sum(tree["all"][1].values()) > 0 and profile.report["ranges"][0]["unclosed"] == 1
    assert profile.report["ranges"][0]["launches"] == sum(k["launches"] for k in profile.kernels)
    assert not any("tanh" in name for name in tree["all/capture"][1])
    assert [n for name, n in tree["all/replay"][1].items() if "tanh" in name] == [6]
    [backward] = (row for row in profile.report["ranges"] if row["name"] == "backward")
    assert backward["launches"] == sum(
        row["launches"]
        for row in origins(profile)
        if row["backward"] or row["line"] == lines["backward"]
    )
    assert "aten::linear" in profile.stderr and f"train.py:{lines['linear']}" in profile.stderr
    coverage = profile.report["coverage"]
    assert coverage is None if tool == "trace" else coverage["counted_kernels"] > 0


@needs("triton")
def test_triton_kernels_show_their_python_source(warpglass, tmp_path):
    lines = write_program(
        tmp_path / "normalise.py",
        """
        import torch, triton, triton.language as tl
        @triton.jit
        def normalise(x, SIZE: tl.constexpr):
            at = x + tl.program_id(0) * SIZE + tl.arange(0, SIZE)
            row = tl.load(at)  # <load>
            total = tl.sum(row, 0)
            tl.store(at, row / total)  # <store>
        x = torch.ones(64, 1024, device="cuda")
        normalise[(64,)](x, SIZE=1024)  # <launch>
        torch.cuda.synchronize()
        """,
    )
    profile = warpglass.profile(sys.executable, "normalise.py")
    print(profile.stderr)
    kernel = profile.kernel("normalise")
    assert [row["line"] for row in kernel["origins"]] == [lines["launch"]]
    found = {(row["file"], row["line"]) for row in kernel["lines"]}
    assert found >= {(str(tmp_path / "normalise.py"), lines[name]) for name in ("load", "store")}
    assert all(row["text"] for row in kernel["lines"])
    assert "tl.store(at, row / total)" in profile.stderr


@needs("triton")
def test_compiled_kernels_lead_to_the_users_line_and_the_generated_source(warpglass, tmp_path):
    lines = write_program(
        tmp_path / "compiled.py",
        """
        import torch
        wave = torch.compile(lambda x: x.sin() * 2, options={"compile_threads": 1})  # <wave>
        x = torch.ones(4096, device="cuda", requires_grad=True)
        wave(x).sum().backward()  # <call>
        print(x.grad[0].item())
        """,
    )
    profile = warpglass.profile(sys.executable, "compiled.py")
    print(profile.stderr)
    rows = origins(profile, "triton_")
    assert {row["backward"] for row in rows} == {False, True}
    for row in rows:
        assert row["line"] in lines.values() and ".run(" in row["via"]["text"]
    for kernel in profile.kernels:
        if kernel["name"].startswith("triton_"):
            assert any("tl_math." in row["text"] for row in kernel["lines"])


@needs("cupy")
def test_cupy_has_lines_and_ranges(warpglass, tmp_path):
    lines = write_program(
        tmp_path / "arrays.py",
        """
        import cupy
        from cupyx.profiler import time_range
        with time_range("outer", color_id=1):
            x = cupy.arange(1000)  # <arange>
            cupy.cuda.nvtx.RangePush("inner")
            x = cupy.sin(x)  # <sin>
            cupy.cuda.nvtx.RangePop()
        print(x[1])
        """,
    )
    profile = warpglass.profile(sys.executable, "arrays.py", options=["-t", "trace"])
    for name in lines:
        assert [(row["line"], row["operator"]) for row in origins(profile, name)] == [
            (lines[name], None)
        ]
    assert [(row["name"], row["launches"]) for row in profile.report["ranges"]] == [
        ("outer", 2),
        ("inner", 1),
    ]


@needs("numba_cuda")
def test_numba_has_lines(warpglass, tmp_path):
    lines = write_program(
        tmp_path / "jitted.py",
        """
        import numpy
        numpy.row_stack = numpy.vstack  # Numba 0.68 needs it, and newer NumPy lacks it.
        from numba import cuda
        @cuda.jit(lineinfo=True)
        def number(x):
            x[cuda.grid(1)] = cuda.grid(1)  # <store>
        number[4, 32](cuda.device_array(128))  # <launch>
        cuda.synchronize()
        """,
    )
    [kernel] = warpglass.profile(sys.executable, "jitted.py").kernels
    assert [row["line"] for row in kernel["origins"]] == [lines["launch"]]
    assert lines["store"] in {row["line"] for row in kernel["lines"]}
