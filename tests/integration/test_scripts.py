"""The checks of scripts/lint can fail, and the set-up scripts explain themselves."""

import json
import runpy
import shutil
import sys
import tarfile

import pytest

from harness import BUILD_DIR, ROOT, require
from sample_tools import INSTALLED, NANFINDER

SCRIPTS = ROOT / "scripts"


@pytest.mark.parametrize(
    ("file", "include", "allowed"),
    [
        ("src/engine/a.cpp", '"isa/sass/b.h"', True),
        ("src/base/a.cpp", "<sys/types.h>", True),
        ("src/isa/sass/a.cpp", '"engine/b.h"', False),
        ("src/base/a.cpp", '"../cli/b.h"', False),
        ("src/agent/cuda/a.cpp", "<warpglass/kernel.h>", False),
        ("src/tools/a.cpp", '"engine/b.h"', False),
        ("include/warpglass/a.h", '"base/b.h"', False),
        ("src/unplaced/a.cpp", "<vector>", False),
    ],
)
def test_includes_must_point_down(warpglass, tmp_path, file, include, allowed):
    (tmp_path / file).parent.mkdir(parents=True)
    (tmp_path / file).write_text(f"#include {include}\n")
    run = warpglass.plain(sys.executable, SCRIPTS / "check_layout.py", file, check=False)
    assert (run.returncode, file in run.stderr) == ((0, False) if allowed else (1, True))


def test_tidy_checks_again_when_a_header_or_the_settings_change(warpglass, tmp_path):
    require(
        shutil.which(runpy.run_path(str(SCRIPTS / "tidy.py"))["TIDY"]),
        "clang-tidy (run scripts/install lint)",
    )
    source = tmp_path / "a.cpp"
    source.write_text('#include "a.h"\n')
    entry = {"directory": str(tmp_path), "file": str(source), "command": f"c++ -o a.o -c {source}"}
    (tmp_path / "compile_commands.json").write_text(json.dumps([entry]))

    def tidy(header, check):
        (tmp_path / "a.h").write_text(header + "\n")
        settings = {"Checks": f"-*,{check}", "WarningsAsErrors": "*", "HeaderFilterRegex": ".*"}
        (tmp_path / ".clang-tidy").write_text(json.dumps(settings))
        run = warpglass.plain(sys.executable, SCRIPTS / "tidy.py", ".", "a.cpp", check=False)
        return run.returncode, run.stdout.splitlines()[-1]

    passed, failed = (0, "1 passed, 0 unchanged, 0 failed"), (1, "0 passed, 0 unchanged, 1 failed")
    assert tidy("int* p = 0;", "modernize-use-override") == passed
    assert tidy("int* p = 0;", "modernize-use-override") == (0, "0 passed, 1 unchanged, 0 failed")
    assert tidy("int* p = 0; // NOLINT", "modernize-use-nullptr") == passed
    assert tidy("int* p = 0;", "modernize-use-nullptr") == failed
    assert tidy("int* p = 0;", "modernize-use-nullptr") == failed


def test_tidy_blames_only_the_faulty_file_of_a_library(warpglass, tmp_path):
    require(shutil.which(runpy.run_path(str(SCRIPTS / "tidy.py"))["TIDY"]), "clang-tidy")
    texts = {"a": "static int x;", "b": "static int x;", "c": "int* p = 0;", "d": "int y;"}
    entries = []
    for name, text in texts.items():
        source = tmp_path / f"{name}.cpp"
        source.write_text(text + "\n")
        command = f"c++ -o CMakeFiles/wg_some.dir/{name}.o -c {source}"
        entries.append({"directory": str(tmp_path), "file": str(source), "command": command})
    (tmp_path / "compile_commands.json").write_text(json.dumps(entries))
    settings = {"Checks": "-*,modernize-use-nullptr", "WarningsAsErrors": "*"}
    (tmp_path / ".clang-tidy").write_text(json.dumps(settings))
    files = [entry["file"] for entry in entries]
    run = warpglass.plain(sys.executable, SCRIPTS / "tidy.py", ".", *files, check=False)
    assert run.stdout.startswith(f"{files[2]}:")
    assert (run.returncode, run.stdout.splitlines()[-1]) == (1, "3 passed, 0 unchanged, 1 failed")


def test_without_npm_the_set_up_says_what_is_lost_and_goes_on(warpglass, tmp_path):
    shutil.copytree(SCRIPTS, tmp_path / "scripts")
    (tmp_path / "bin").mkdir()
    for program in ["bash", "cmp", "dirname", "realpath"]:
        (tmp_path / "bin" / program).symlink_to(shutil.which(program))
    bare = {"PATH": str(tmp_path / "bin"), "XDG_DATA_HOME": str(tmp_path)}
    run = warpglass.plain(
        "scripts/install", "build", env={**bare, "MAMBA_EXE": "", "CONDA_EXE": ""}
    )
    assert "Going on without the HTML report: it needs npm" in run.stderr


@pytest.mark.parametrize(("script", "choice"), [("install", "opencl"), ("demo", "saxpy")])
def test_a_wrong_name_lists_the_right_ones(warpglass, script, choice):
    run = warpglass.plain(SCRIPTS / script, "nonsense", check=False)
    assert run.returncode == 2
    assert "'nonsense'" in run.stderr
    assert choice in run.stderr


def test_a_packed_build_holds_what_the_tests_run_and_no_more(warpglass, tmp_path):
    paths = (warpglass.program, INSTALLED / "bin/warpglass", NANFINDER)
    needed = {str(path.relative_to(BUILD_DIR)) for path in paths} | {"tests/bin/cuda_shapes"}
    for name in needed | {"lib/libbase.a", "bench/CMakeFiles/a.o"}:
        (tmp_path / "build" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "build" / name).touch()
    env = {"WARPGLASS_BUILD_DIR": str(tmp_path / "build")}
    warpglass.plain(SCRIPTS / "pack-tests", "a.tar.xz", "true", env=env)
    with tarfile.open(tmp_path / "a.tar.xz") as archive:
        files = {each.name.removeprefix("packed/") for each in archive if each.isfile()}
    assert files == needed | {"env", "carried/bin/true"}
