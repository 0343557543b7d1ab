"""What tracing and counting add to a recorded command and to a frame, on Vulkan."""

import re

from support.examples import Form, median_us
from support.setup import Command, Setup, run
from support.table import Row, Table

FRAMES = 40
SIDES = {"Traced": ["-t", "trace"], "Sampled": [], "All counted": ["--launches", "all"]}


def _row(setup: Setup, what: str, command: Command) -> tuple[str, Row]:
    outputs = dict.fromkeys(["Plain", *SIDES], "")
    for _ in range(setup.rounds or 3):
        outputs["Plain"] += run(command)
        for side, options in SIDES.items():
            profile = setup.profile(options, command)
            outputs[side] += profile.output
    times = {
        side: median_us(map(int, re.findall(r"^time: .*_ns=(\d+)", output, re.MULTILINE)))
        for side, output in outputs.items()
    }
    row: Row = {"Work": what}
    row |= {f"{side} (µs)": time for side, time in times.items()}
    row |= {f"{side} / plain": times[side] / times["Plain"] for side in SIDES}
    return profile.report["devices"][0]["name"], row


def measure(setup: Setup) -> Table:
    scenes = setup.built("tests/bin/vulkan/scenes")
    device, commands = _row(setup, "Recording and submitting a dispatch", [scenes, "many_commands"])
    rows = [commands]
    for name in ("slow", "fixed"):
        form = Form(setup.built("examples/vulkan/overdraw"), name)
        command = form.command(FRAMES, "--time-repeats")
        rows.append(_row(setup, f"A frame of 512 draws (overdraw {name})", command)[1])
    return Table("Vulkan: median wall time", device, rows)
