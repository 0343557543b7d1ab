"""What users stored, typed or wrote against version 0.1 keeps working.

Never make the data again. format_1.tar.xz has a result, a trace and a capture, what they gave then,
and the sample tools as they were. New options may be added to command_line.txt.
"""

import json
import re
import subprocess

import pytest

from harness import ROOT
from test_older_results import DATA, only_fields_of

MEASURED = ["runs", "devices", "processes", "commands", "copies", "calls", "kernels", "timeline"]


@pytest.fixture
def stored(warpglass):
    subprocess.run(["tar", "xf", DATA / "format_1.tar.xz", "-C", warpglass.folder], check=True)
    return warpglass.folder


def fields_of(value, path=""):
    if isinstance(value, list):
        return {field for each in value for field in fields_of(each, path)}
    if isinstance(value, dict):
        return {field for key in value for field in fields_of(value[key], f"{path}/{key}")} | {path}
    return {path}


def test_a_result_gives_the_same_fields_and_figures(warpglass, stored):
    old = json.loads((stored / "report.json").read_text())
    new = json.loads(
        warpglass.command("report", "twice.wg", "--format", "json", "--timeline").stdout
    )
    assert fields_of(old) <= fields_of(new)
    for key in MEASURED:
        assert only_fields_of(old[key], new[key]) == old[key], key
    assert new["kernels"][0]["counts"]["global_store_bytes"] == 4 * 48
    assert "x[i] *= 2;" in warpglass.command("report", "twice.wg").stdout


def test_a_trace_gives_the_same_records(warpglass, stored):
    (trace,) = stored.glob("twice.traces/*.wgtrace")
    records = warpglass.command("report", trace, "--format", "csv").stdout
    assert records == (stored / "trace.csv").read_text()
    assert records.count(",store,") == 48


def test_a_capture_replays(warpglass, stored):
    assert "1 launch matched exactly." in warpglass.command("replay", "twice.wgc").stdout


def test_tools_still_compile(warpglass, stored):
    sources = ["nanfinder.cpp", "traffic.cpp"]
    warpglass.plain("c++", "-std=c++20", "-fsyntax-only", f"-I{ROOT}/include", *sources)


def test_every_option_is_still_there(warpglass):
    for line in (DATA / "command_line.txt").read_text().splitlines():
        command, *options = line.split()
        listed = re.findall(r"^  (-\S+)", warpglass.command(command, "--help").stdout, re.MULTILINE)
        assert set(options) <= set(",".join(listed).split(",")), command
