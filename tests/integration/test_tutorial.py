"""The tutorial's commands work, and print what it shows."""

import re
import shlex
import shutil

from harness import BUILD_DIR, ROOT

# Times differ from run to run.
VARIES = re.compile(r"\d ms|^#|^Verdict")


def test_the_tutorial(warpglass):
    shutil.copy(ROOT / "examples/strided/strided.cl", warpglass.folder)
    env = {"PATH": f"{BUILD_DIR}/examples/opencl:{warpglass.env['PATH']}"}
    text = (ROOT / "docs/tutorial.md").read_text()
    assert "\n    scripts/demo strided\n" in text  # It builds only the example that it is given.
    steps = re.findall(r"^    \$ (.*)\n((?:    [^$].*\n)*)", text, re.MULTILINE)
    assert len(steps) == 7
    for command, shown in steps:
        program, *words = shlex.split(command)
        if program == "warpglass":
            run = warpglass.command(*words, env=env)
        else:
            run = warpglass.plain(program, *words)
        printed = " ".join((run.stdout + run.stderr).split())
        for line in map(str.split, shown.splitlines()):
            assert VARIES.search(" ".join(line)) or " ".join(line) in printed, command
