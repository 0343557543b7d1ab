"""The README's commands work as they are typed. CI runs its two scripts itself."""

import re
import shutil
import sys

from harness import BUILD_DIR, DATA_DIR, ROOT, require
from sample_tools import TRAFFIC
from serve_support import served

README = (ROOT / "README.md").read_text()
EXAMPLES = BUILD_DIR / "examples/opencl"


def test_the_demo_prints_the_excerpt(warpglass):
    excerpt = re.search(r"```\n(.*?)```", README, re.DOTALL)[1]
    printed = " ".join(warpglass.profile(EXAMPLES / "matmul").stderr.split())
    # Times differ from run to run.
    lines = [" ".join(line.split()) for line in excerpt.splitlines() if " ms:" not in line]
    assert [line for line in lines if line not in printed] == []


def lay_out_a_users_files(warpglass):
    folder = warpglass.folder
    (folder / "build").symlink_to(BUILD_DIR)
    (folder / "program").write_text(f"#!/bin/sh\nexec '{EXAMPLES}/stencil' --size 64 --repeat 2\n")
    (folder / "program").chmod(0o755)
    (folder / "train.py").write_text("import os\nos.execl('./program', 'program')\n")
    (folder / ".local/bin").mkdir(parents=True)
    (folder / ".local/bin/python").symlink_to(sys.executable)
    shutil.copy(TRAFFIC, folder / "libmytool.so")
    shutil.copy(ROOT / "examples/stencil/stencil.cl", folder / "faster.cl")
    shutil.copy(ROOT / "examples/saxpy/saxpy.cl", folder / "kernels.cl")
    shutil.copy(warpglass.profile("./program").path, folder / "old.wg")
    shutil.copy(folder / "old.wg", folder / "new.wg")


def test_the_commands(warpglass):
    require((DATA_DIR / "rocm").exists(), "the compilers for `analyze`")
    lay_out_a_users_files(warpglass)
    warpglass.env |= {
        "HOME": str(warpglass.folder),
        "XDG_DATA_HOME": str(DATA_DIR.parent),
        "PATH": f"{warpglass.folder}/.local/bin:{warpglass.env['PATH']}",
    }
    found = re.findall(r"^    (\S*warpglass .*)|`(cmake .*?)`", README, re.MULTILINE)
    commands = ["".join(parts) for parts in found]
    assert len(commands) == 17
    for command in commands:
        if command.startswith("warpglass serve"):
            warpglass.program = warpglass.folder / ".local/bin/warpglass"
            with served(warpglass) as server:
                assert server.ask("/").status == 200
            continue
        run = warpglass.plain("bash", "-c", command)
        if " run " in command:
            assert "blur_square" in run.stderr and "no counts" not in run.stderr, command
        else:
            assert run.stdout, command
