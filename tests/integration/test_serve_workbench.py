"""The calculator and the analyzer behind `warpglass serve`, and the limits on compiling."""

import contextlib
import json
import os
from pathlib import Path

import pytest

from analyze_support import analyze
from serve_support import eventually, require_workbench, served

KERNEL = "kernel void scale(global float* a) { a[get_global_id(0)] /= a[0]; }\n"
SECRET = "the_users_own_words"


@pytest.fixture(autouse=True)
def _can_compile():
    require_workbench()


@pytest.fixture
def server(warpglass):
    with served(warpglass) as started:
        yield started


def with_shader_compiler(folder, script):
    """The variables under which a script stands in for glslang, and temporary files can be seen."""
    (folder / "tools/bin").mkdir(parents=True)
    (folder / "temporary").mkdir()
    program = folder / "tools/bin/glslangValidator"
    program.write_text(f"#!/bin/sh\n{script}\n")
    program.chmod(0o755)
    return {"PATH": f"{program.parent}:{os.environ['PATH']}", "TMPDIR": str(folder / "temporary")}


def programs_in(folder):
    names = []
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if os.readlink(process / "cwd").startswith(str(folder / "temporary")):
                names.append((process / "comm").read_text().strip())
    return names


def test_the_calculator_answers_as_the_command_does(warpglass, server):
    launch = {"device": "Arc A770", "group": "16x16", "shared-mem": "16K", "global": "1024x1024"}
    options = [f"--{name}={value}" for name, value in launch.items()]
    expected = warpglass.command("occupancy", *options, "--barrier", "--format", "json").stdout
    answer = server.ask("/api/occupancy", {**launch, "barrier": 1, "units": ""})
    assert answer.json() == json.loads(expected)
    refused = server.ask("/api/occupancy", {"device": "h100", "group": 2048})
    assert refused.status == 422 and "this launch cannot run" in refused.text


def test_the_calculator_takes_each_device_that_it_lists(server):
    families = server.ask("/api/devices").json()["families"]
    # Names differ in the marks that they hold, which the server might refuse.
    names = {
        frozenset(letter for letter in product["name"] if not letter.isalnum()): product["name"]
        for family in families
        for product in family["products"]
    }
    assert len(names) > 1
    for name in names.values():
        answer = server.ask("/api/occupancy", {"device": name, "group": 64}).json()
        assert name in answer["device"]["name"]


@pytest.mark.parametrize("target", ["sm_90", "gfx1100", "a770"])
def test_the_workbench_answers_as_the_command_does(warpglass, server, tmp_path, target):
    (tmp_path / "kernel.cl").write_text(KERNEL)
    words = ["kernel.cl", "-t", target, "--group", "64", "--options=-cl-fast-relaxed-math"]
    (expected,) = analyze(warpglass, *words)
    answer = server.analyze(KERNEL, target=target, group=64, **{"fast-math": 1}).json()
    (study,) = answer["analysis"]["kernels"]
    for field in ["name", "registers", "group", "theoretical_occupancy", "bottleneck", "isa"]:
        assert study[field] == expected[field]


def test_the_compilers_words_name_the_line(server):
    failed = server.analyze("\n" + KERNEL.replace("a[0]", "b"))
    assert failed.status == 422 and "kernel.cl:2:" in failed.text and "/tmp" not in failed.text
    assert "mind this" in server.analyze('#warning "mind this"\n' + KERNEL).json()["messages"]


def test_no_flag_or_path_comes_from_the_page(server, tmp_path):
    (tmp_path / "a.wg").touch()
    for name, value, cause in [
        ("options", "-O0", "no option named 'options'"),
        ("I", "/", "no option named 'I'"),
        ("output", "written", "no option named 'output'"),
        ("target", "--options=-O0", "cannot be"),
        ("target", "sm_80,sm_90", "one target"),
        ("group", "64 --watch", "--group"),
        ("trips", "a.wg", "--trips cannot be"),
        ("entry", "main -o x", "--entry cannot be"),
        ("language", "../a.cl", "language is missing or unknown"),
    ]:
        reply = server.analyze(KERNEL, **{name: value})
        assert reply.status == 422 and cause in reply.text, (name, reply.text)
    for name in ["FILE", "sysroot", "output"]:
        reply = server.ask("/api/occupancy", {"device": "h100", "group": 64, name: "a"})
        assert reply.status == 422 and "no option named" in reply.text


def test_a_source_cannot_read_the_users_files(warpglass, server, tmp_path):
    secret = tmp_path / "secret.h"
    secret.write_text(f"#error {SECRET}\n")
    included = f'#include "{secret}"\n{KERNEL}'
    quoted = f'#line 1 "{secret}"\n{KERNEL}'
    embedded = f'__asm__(".data\\n.incbin \\"{secret}\\"");\n{KERNEL}'
    shader = f"#version 450\n#extension GL_GOOGLE_include_directive : require\n{included}"
    for reply in [
        *(server.analyze(included, target=target) for target in ["gfx1100", "a770"]),
        server.analyze(included, "cuda", "sm_90"),
        server.analyze(shader, "glsl", "gfx1030", stage="compute"),
        server.analyze(embedded),
    ]:
        assert reply.status == 422 and SECRET not in reply.text
    assert "reads only the compilers' own headers" in server.analyze(included).text
    assert SECRET not in str(server.analyze(quoted).json())

    with served(warpglass, "--unconfined") as unconfined:
        assert SECRET in unconfined.analyze(included).text
        assert SECRET in unconfined.analyze(quoted).text
        assert unconfined.analyze(embedded).status == 200


def test_a_source_can_include_the_compilers_headers(server):
    source = "#include <cuda_fp16.h>\n__global__ void twice(__half* a) { a[0] += a[0]; }\n"
    (study,) = server.analyze(source, "cuda", "sm_90").json()["analysis"]["kernels"]
    assert "HADD2" in study["isa"]


def test_a_compiler_writes_only_in_its_own_folder(warpglass, tmp_path):
    env = with_shader_compiler(tmp_path, f"echo > own && echo > {tmp_path}/stray")
    with served(warpglass, env=env) as server:
        reply = server.analyze("x", "glsl", "gfx1030", stage="compute")
    assert "stray: Permission denied" in reply.text and not (tmp_path / "stray").exists()


def test_a_source_has_a_limit_on_its_size(server):
    most = KERNEL.ljust(256 << 10)
    assert server.analyze(most).status == 200
    refused = server.analyze(most + " ")
    assert refused.status == 413 and "256 KiB" in refused.text
    assert "not text" in server.analyze(b"\x7fELF\0").text


def test_a_compiler_has_a_limit_on_its_memory(warpglass):
    doubling = "".join(f"#define M{i + 1} M{i} M{i}\n" for i in range(24))
    with served(warpglass, "--compile-memory", "128M") as server:
        reply = server.analyze(f"#define M0 1,\n{doubling}constant int all[] = {{M24}};\n{KERNEL}")
        assert reply.status == 422 and "may take 128 MiB" in reply.text, reply.text
        assert "bug report" not in reply.text
        assert server.analyze(KERNEL).status == 200


def test_a_compiler_ends_at_its_limit_of_time(warpglass, tmp_path):
    env = with_shader_compiler(tmp_path, "sleep 1000")
    with served(warpglass, "--compile-seconds", 1, env=env) as server:
        reply = server.analyze("x", "glsl", "gfx1030", stage="compute")
        assert reply.status == 422 and "stopped after 1 s" in reply.text
        eventually(lambda: not programs_in(tmp_path))
        assert not os.listdir(env["TMPDIR"])


def test_a_compiler_ends_with_its_client_or_its_server(warpglass, tmp_path):
    env = with_shader_compiler(tmp_path, "sleep 1000")
    line = "POST /api/analyze?language=glsl&stage=compute&target=gfx1030"
    with served(warpglass, "--compile-seconds", 3600, env=env) as server:
        request = server.head(line, "Content-Length: 1\r\n") + b"x"
        with server.connect(request):
            eventually(lambda: "sleep" in programs_in(tmp_path))
            assert server.ask("/api/occupancy", {"device": "h100", "group": 64}).status == 200
        eventually(lambda: not programs_in(tmp_path))
        waiting = server.connect(request)
        eventually(lambda: "sleep" in programs_in(tmp_path))
    waiting.close()
    eventually(lambda: not programs_in(tmp_path))
    assert not os.listdir(env["TMPDIR"])
