"""What the HTML report costs to write and to open, from 80,000 launches to 10 million events."""

import shutil
from pathlib import Path
from statistics import median

from exports import EVENTS_IN_STEP, cost
from support import machine
from support.setup import Command, Setup, Skip, run
from support.table import Row, Table

BENCH = Path(__file__).resolve().parent


def _opener() -> Command:
    browser = next(filter(shutil.which, ["chromium", "chromium-browser", "google-chrome"]), "")
    playwright = BENCH.parent / "web/node_modules/playwright-core"
    if not (browser and shutil.which("node") and playwright.exists()):
        raise Skip("it needs Chromium, Node.js and Playwright (run scripts/install test)")
    return ["node", BENCH / "programs/open_page.js", shutil.which(browser) or browser]


def _row(setup: Setup, opener: Command, events: int) -> Row:
    warpglass = setup.built("bin/warpglass")
    result, page = setup.scratch / "training.wg", setup.scratch / "training.html"
    steps = str(-(-events // EVENTS_IN_STEP))
    run([warpglass, "run", "-qo", result, "--", setup.built("bench/fake_training"), steps])
    rounds = range(setup.rounds or 3)
    text: Command = [warpglass, "report", result]
    costs = [(cost(text), cost([*text, "--format", "html", "-o", page])) for _ in rounds]

    def seconds_to_open(view: str) -> float:
        return median(float(run([*opener, page, view])) for _ in rounds)

    return {
        "Events": events,
        "Text report (s)": median(plain.seconds for plain, _ in costs),
        "HTML report (s)": median(html.seconds for _, html in costs),
        "Its CPU time (s)": median(html.cpu_seconds for _, html in costs),
        "Its memory (MB)": median(html.megabytes for _, html in costs),
        "Page (MB)": page.stat().st_size / 1e6,
        "Opens in (s)": seconds_to_open("summary"),
        "At the timeline (s)": seconds_to_open("timeline"),
    }


def measure(setup: Setup) -> Table:
    opener = _opener()
    rows = [_row(setup, opener, events) for events in (160 * EVENTS_IN_STEP, 1_000_000, 10_000_000)]
    notes = ["`run` works out both reports at once, so the page adds the difference to its time."]
    return Table(
        "The HTML report of a made-up training loop", machine.cpu_name(), rows, notes=notes
    )
