"""NVTX ranges, Python lines and PyTorch's operators, with a mock in place of the CUDA driver.

WARPGLASS_PYTHONS lists more interpreters to try, with colons between them.
"""

import json
import os
import subprocess
import sys

import pytest

from harness import BUILD_DIR, require
from marked_lines import range_tree, write_program

MOCK = BUILD_DIR / "tests/bin/libmock_cuda_agent.so"
RANGES = BUILD_DIR / "tests/bin/nvtx_ranges"
PYTHONS = [sys.executable, *filter(None, os.environ.get("WARPGLASS_PYTHONS", "").split(":"))]
HOSTILE = '\x1b[2J"\n\ufffd'
# ctypes lets go of the GIL during the call, as PyTorch does.
LAUNCH = f"import ctypes; launch = ctypes.CDLL({str(MOCK)!r}).launch"


def origins_by_kernel(profile):
    return {kernel["name"]: kernel["origins"] for kernel in profile.kernels}


def test_nvtx_ranges_group_the_launches_inside_them(warpglass):
    require(RANGES.exists(), "NVTX's headers (run scripts/install cuda)")
    profile = warpglass.profile("env", f"NVTX_INJECTION64_PATH={MOCK}", RANGES, MOCK)
    assert range_tree(profile.report) == {
        "step": (3, {"in_step": 3, "in_wide": 3}),
        "step/größe 核 😀": (3, {"in_wide": 3}),
        "request": (1, {"in_request": 1}),
        "solver:registered": (1, {"in_both": 1}),
        HOSTILE: (1, {"in_both": 1, "in_hostile": 1}),
        "parent": (1, {}),
        "child": (1, {"in_child": 1}),
        "": (1, {}),
        "never closed": (1, {"in_unclosed": 1}),
    }
    assert [row["name"] for row in profile.report["ranges"] if row["unclosed"]] == ["never closed"]
    assert "\x1b" not in profile.stderr and "never closed (never closed)" in profile.stderr


def test_the_agent_puts_nvtx_on_the_timeline_before_cuda_starts(warpglass):
    require(RANGES.exists(), "NVTX's headers (run scripts/install cuda)")
    profile = warpglass.profile(RANGES)
    assert profile.stdout == warpglass.plain(RANGES).stdout
    report = warpglass.command("report", profile.path, "--timeline", "--format", "json")
    events = json.loads(report.stdout)["timeline"]
    step, wide, mark = events[:3]
    assert [(event["type"], event["depth"]) for event in events[:3]] == [
        ("range", 0),
        ("range", 1),
        ("mark", 2),
    ]
    assert step["start_ns"] <= wide["start_ns"] <= mark["start_ns"]
    assert wide["start_ns"] + wide["duration_ns"] <= step["start_ns"] + step["duration_ns"]
    assert [event["domain"] for event in events if event["type"] == "mark"][-1] == "solver"
    assert "range größe 核 😀" in warpglass.command("report", profile.path, "--timeline").stdout


@pytest.mark.parametrize("python", PYTHONS)
def test_a_launch_gets_the_users_own_line(warpglass, tmp_path, python):
    packages = tmp_path / "venv/lib/python3.12/site-packages"
    write_program(packages / "triton/__init__.py", "def call(f, *a): return f(*a)")
    library = write_program(
        packages / "models.py",
        """
        import triton
        def layer(launch):
            triton.call(launch, b"via_library")  # <layer>
        """,
    )
    script = tmp_path / 'größe "核" 😀.py'
    lines = write_program(
        script,
        f"""
        {LAUNCH}
        import sys, threading
        sys.path.append({str(packages)!r})
        import models, triton
        def größe():
            launch(b"in_function")  # <in_function>
            yield launch(b"in_generator")  # <in_generator>
        for _ in range(300):
            launch(b"twice")  # <first>
            launch(b"twice")  # <second>
        list(größe())
        triton.call(launch, b"via_framework")  # <via_framework>
        models.layer(launch)  # <via_library>
        threads = [threading.Thread(target=lambda: launch(b"thread")) for _ in range(8)]  # <thread>
        threads.append(threading.Thread(target=launch, args=[b"nowhere"]))
        [thread.start() for thread in threads]
        [thread.join() for thread in threads]
        exec("launch(b'made_up')")  # <made_up>
        for blank in range(50):
            exec(compile("\\n" * blank + "launch(b'reused')", "cell.py", "exec"))
        """,
    )
    profile = warpglass.profile(python, "-I", script)
    origins = origins_by_kernel(profile)
    for name in lines.keys() - {"first", "second"}:
        assert [(row["file"], row["line"]) for row in origins[name]] == [(str(script), lines[name])]
    assert {row["line"]: row["launches"] for row in origins["twice"]} == {
        lines["first"]: 300,
        lines["second"]: 300,
    }
    assert sorted(row["line"] for row in origins["reused"]) == list(range(1, 51))
    assert origins["nowhere"] == []
    assert origins["in_function"][0]["function"] == "größe"
    assert origins["via_framework"][0]["via"] is None
    assert origins["via_library"][0]["via"]["line"] == library["layer"]
    assert profile.report["python_lines"][0]["text"].startswith('launch(b"twice")')
    assert 'launch(b"twice")' in profile.stderr


def test_a_typed_program_has_lines_and_origins_can_be_turned_off(warpglass):
    command = [sys.executable, "-c", f"{LAUNCH}\nlaunch(b'k')"]
    [origin] = warpglass.profile(*command).kernel("k")["origins"]
    assert (origin["file"], origin["line"], origin["text"]) == ("<string>", 2, None)
    assert warpglass.profile(*command, env={"WARPGLASS_ORIGINS": "0"}).kernel("k")["origins"] == []


def test_an_unknown_python_and_pytorch_get_a_notice(warpglass):
    require(RANGES.exists(), "NVTX's headers (run scripts/install cuda)")
    stranger = BUILD_DIR / "tests/bin/unknown/libtorch_cpu.so"
    program = f"{LAUNCH}; launch(b'k'); print('done')"
    profile = warpglass.profile("env", f"LD_PRELOAD={stranger}", RANGES, MOCK)
    notices = " ".join(notice["text"] for notice in profile.report["notices"])
    assert "Python 3.99.0" in notices and "this version of PyTorch" in notices
    assert profile.kernel("in_step")["origins"] == []
    profile = warpglass.profile("env", f"LD_PRELOAD={stranger}", sys.executable, "-c", program)
    assert profile.stdout == "done\n"
    assert profile.kernel("k")["origins"][0]["operators"] == []


@pytest.mark.parametrize("python", PYTHONS)
def test_pytorch_on_the_cpu_names_operators_and_forward_lines(warpglass, tmp_path, python):
    if subprocess.run([python, "-c", "import torch"], capture_output=True).returncode != 0:
        pytest.skip("PyTorch is not installed")
    lines = write_program(
        tmp_path / "train.py",
        f"""
        {LAUNCH}
        launch(b"before_import")
        import torch
        launch(b"after_import")
        class Twice(torch.autograd.Function):
            @staticmethod
            def forward(context, x):
                return x * 2
            @staticmethod
            def backward(context, gradient):
                launch(b"custom_backward")  # <custom_backward>
                return gradient * 2
        x = torch.ones(2, 2, requires_grad=True)
        def hook(kernel):  # Operators call it; it must seem to be PyTorch's own code.
            code = compile("lambda x: (launch(kernel), x)[1]", torch.__file__, "eval")
            return eval(code, dict(launch=launch, kernel=kernel))
        with torch.autograd.graph.saved_tensors_hooks(hook(b"forward"), hook(b"backward")):
            y = x @ x  # <forward>
        Twice.apply(y).sum().backward()
        with torch.profiler.profile() as profiler:
            x.sin()
        print(x.grad.tolist(), [event.name for event in profiler.events()])
        """,
    )
    profile = warpglass.profile(python, "train.py")
    assert profile.stdout == warpglass.plain(python, "train.py").stdout
    found = {
        name: [(row["operators"], row["backward"], row["line"]) for row in rows]
        for name, rows in origins_by_kernel(profile).items()
    }
    assert found["forward"] == [(["aten::matmul", "aten::mm"], False, lines["forward"])]
    assert found["backward"] == [(["MmBackward0"], True, lines["forward"])]
    assert found["custom_backward"] == [(["TwiceBackward"], True, lines["custom_backward"])]


@pytest.mark.parametrize("python", PYTHONS)
@pytest.mark.parametrize("setting", ["", "watch"])
def test_a_loop_that_repeats_keeps_its_operators(warpglass, tmp_path, python, setting):
    if subprocess.run([python, "-c", "import torch"], capture_output=True).returncode != 0:
        pytest.skip("PyTorch is not installed")
    lines = write_program(
        tmp_path / "loop.py",
        f"""
        {LAUNCH}
        import torch
        launch(b"first")  # The mock's agent starts here, as the real one does with CUDA.
        x = torch.ones(2, 2, requires_grad=True)
        code = compile("lambda x: (launch(b'k'), x)[1]", torch.__file__, "eval")
        hook = eval(code, dict(launch=launch))
        with torch.autograd.graph.saved_tensors_hooks(hook, hook):
            for _ in range(1000):
                y = x.sin()  # <sin>
                y.cos().sum().backward()  # <cos>
            for _ in range(5):
                x.exp()  # <exp>
        """,
    )
    profile = warpglass.profile(python, "loop.py", env={"WARPGLASS_ORIGINS": setting})
    found = {
        (*row["operators"], row["line"]): row["launches"] for row in profile.kernel("k")["origins"]
    }
    # The launch that leaves the cycle comes too late for its operator to be seen.
    after = {("aten::exp", lines["exp"]): 4, (lines["exp"],): 1}
    assert found == {
        ("aten::sin", lines["sin"]): 1000,
        ("aten::cos", lines["cos"]): 1000,
        ("SinBackward0", lines["sin"]): 1000,
        ("CosBackward0", lines["cos"]): 1000,
        **({("aten::exp", lines["exp"]): 5} if setting else after),
    }
    assert ("from that cycle" in str(profile.report["notices"])) == (not setting)
