"""What every agent's reports must get right: launches that overlap, and names that are hostile."""

import itertools
import json
import os
import re
from html.parser import HTMLParser

from agent_support import timeline
from harness import BUILD_DIR
from result_support import ODD_NAME, ODD_NAME_AS_TEXT, csv_rows

LONG_NAME = "nest" + "<vector<int>, map" * 600 + ">" * 600
# As a program's arguments.
HOSTILE_NAMES = [os.fsdecode(ODD_NAME), LONG_NAME]


def launches_of(warpglass, profile):
    return [x for x in timeline(warpglass, profile, "command") if x["kind"] == "launch"]


def end_of(event):
    return event["start_ns"] + event["duration_ns"]


def perfetto_slices(warpglass, profile):
    trace = json.loads(warpglass.command("report", profile.path, "--format", "perfetto").stdout)
    return [event for event in trace["traceEvents"] if event["ph"] == "X"]


def assert_overlap_is_counted_once_and_drawn_apart(warpglass, profile, name="bump"):
    """For a program whose only commands are launches."""
    launches = sorted(launches_of(warpglass, profile), key=lambda launch: launch["start_ns"])
    union = reached = 0
    for launch in launches:
        union += max(0, end_of(launch) - max(reached, launch["start_ns"]))
        reached = max(reached, end_of(launch))
    [device] = profile.report["devices"]
    total = sum(launch["duration_ns"] for launch in launches)
    assert device["busy_ns"] == union < total == profile.kernel(name)["time_ns"]

    bars = sorted(
        ((bar["pid"], bar["tid"]), round(1000 * bar["ts"]), round(1000 * bar["dur"]))
        for bar in perfetto_slices(warpglass, profile)
        if bar["name"] == name
    )
    assert len(bars) == len(launches)
    for (track, start, length), (next_track, next_start, _) in itertools.pairwise(bars):
        assert track != next_track or start + length <= next_start


class Page(HTMLParser):
    """The text of each element that has an id, and the names of all elements."""

    def __init__(self, text):
        super().__init__()
        self.texts, self.tags, self.open_id = {}, set(), None
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.open_id = dict(attrs).get("id")

    def handle_data(self, data):
        self.texts.setdefault(self.open_id, data)


def assert_hostile_names_stay_text(warpglass, profile):
    """For a program that launches a kernel with each of HOSTILE_NAMES."""
    in_json = {ODD_NAME.decode(errors="replace"), LONG_NAME}
    assert {kernel["name"] for kernel in profile.kernels} == in_json

    # The harness would show a byte that is not UTF-8 as Warpglass does.
    warpglass.command("report", profile.path, "--all", "-o", "report.txt")
    for text in (profile.stderr, (warpglass.folder / "report.txt").read_text("utf-8")):
        assert ODD_NAME_AS_TEXT[:12] in text
        assert all(line.isprintable() and len(line) < 300 for line in text.split("\n"))

    rows = csv_rows(warpglass, profile.path, "--table", "kernels")
    assert {row["name"] for row in rows} == {"'" + ODD_NAME_AS_TEXT, LONG_NAME}
    drawn = {bar["name"] for bar in perfetto_slices(warpglass, profile)}
    assert ODD_NAME_AS_TEXT in drawn

    if (BUILD_DIR / "web/page.js").exists():
        text = profile.path.with_suffix(".html").read_text("utf-8")
        page = Page(text)
        assert {kernel["name"] for kernel in json.loads(page.texts["report"])["kernels"]} == in_json
        assert not {tag for tag in page.tags if re.match("vector|int|map", tag)}
        assert text.count("</script>") == text.count("<script")
