"""How long saving and reporting take once a program has ended, for a made-up training loop."""

import re
import time
from statistics import median

from exports import EVENTS_IN_STEP
from support import machine
from support.setup import Failure, Setup, run, timed_run
from support.table import Row, Table

LAUNCHES_IN_STEP = 500


def _seconds_after_end(setup: Setup, steps: int, options: list[str]) -> float:
    result = setup.scratch / "training.wg"
    result.unlink(missing_ok=True)
    warpglass, program = setup.built("bin/warpglass"), setup.built("bench/fake_training")
    output = run([warpglass, "run", *options, "-o", result, "--", program, str(steps)])
    now = time.monotonic_ns()
    if not (ended := re.search(r"ended_ns=(\d+)", output)):
        raise Failure(f"the program did not say when it ended:\n{output[-2000:]}")
    return (now - int(ended[1])) / 1e9


def _row(setup: Setup, steps: int) -> Row:
    rounds = range(setup.rounds or 5)
    saved = median(_seconds_after_end(setup, steps, ["--quiet"]) for _ in rounds)
    reported = median(_seconds_after_end(setup, steps, []) for _ in rounds)
    compress = ["gzip", "-1", "--keep", "--force", str(setup.scratch / "training.wg")]
    baseline = median(timed_run(compress)[1] for _ in rounds)
    launches = steps * LAUNCHES_IN_STEP
    return {
        "Events": steps * EVENTS_IN_STEP,
        "Launches": launches,
        "Saved (s)": saved,
        "Saved and reported (s)": reported,
        "For each launch (µs)": reported / launches * 1e6,
        "Over `gzip -1` of the result": reported / baseline,
    }


def measure(setup: Setup) -> Table:
    title = "From the program's end to Warpglass's, with two calls and an origin for each launch"
    return Table(title, machine.cpu_name(), [_row(setup, steps) for steps in (655, 6549)])
