"""Whatever a program calls things, every output keeps it as text."""

import contextlib
import json
import re
import shutil
import sqlite3
import subprocess

import pytest

from analyze_support import require_compilers
from result_support import ODD_NAME, ODD_NAME_AS_TEXT, csv_rows
from test_older_results import DATA

# A terminal's 8-bit escape code, a mark that reverses text, and 10 kB of templates.
NAME = ODD_NAME + "\x9b\u202e".encode() + b"<tuple<int, " * 800 + b"int" + b">" * 1600
NAME_IN_JSON = NAME.decode(errors="replace")
NAMES = {
    "run": ["command", "directory", "host"],
    "notices": ["text", "remedy"],
    "processes": ["command"],
    "devices": ["name", "driver"],
    "kernels": ["name"],
    "call_names": ["name"],
    "sources": ["text"],
    "files": ["path"],
    "functions": ["name"],
    "tool_views": ["title", "caption"],
    "view_columns": ["heading"],
    "tool_notes": ["text"],
}


@pytest.fixture
def stored(warpglass):
    """Leaves twice.wg, its capture, and odd.wg, in which all that has a name has NAME."""
    folder = warpglass.folder
    subprocess.run(["tar", "xf", DATA / "format_1.tar.xz", "-C", folder], check=True)
    shutil.copy(folder / "twice.wg", folder / "odd.wg")
    with contextlib.closing(sqlite3.connect(folder / "odd.wg")) as database, database:
        for table, columns in NAMES.items():
            for column in columns:
                database.execute(f"UPDATE {table} SET {column} = CAST(? AS TEXT)", [NAME])
    return folder


def shown(warpglass, *words):
    """The output, which must be UTF-8 that a terminal only shows."""
    command = [warpglass.program, *words]
    output = subprocess.check_output(command, cwd=warpglass.folder, env=warpglass.env).decode()
    assert all(line.isprintable() for line in output.split("\n")), words
    assert not re.search(r"^\\x1b", output, re.MULTILINE), "a name broke its line"
    return output


def test_reports_and_diffs_for_a_terminal(warpglass, stored):
    for words in (
        "report odd.wg",
        "report odd.wg --all",
        "report odd.wg --kernel cmd",
        "report odd.wg --timeline",
        "diff odd.wg odd.wg --all --fail-above 0",
        "diff twice.wg odd.wg",
    ):
        text = shown(warpglass, *words.split())
        assert ODD_NAME_AS_TEXT[:16] in text, words
        assert max(map(len, text.split("\n"))) <= 200, words


def test_json(warpglass, stored):
    for words in ("report odd.wg --timeline", "diff odd.wg odd.wg"):
        text = shown(warpglass, *words.split(), "--format", "json")
        assert json.loads(text)["kernels"][0]["name"] == NAME_IN_JSON
    events = json.loads(shown(warpglass, "report", "odd.wg", "--format", "perfetto"))["traceEvents"]
    names = {each["name"][:16] for each in events if each.get("cat") == "launch"}
    assert names == {ODD_NAME_AS_TEXT[:16]}


def test_csv(warpglass, stored):
    for table in ("kernels", "source-lines", "timeline", "hotspots"):
        cells = [
            cell for row in csv_rows(warpglass, "odd.wg", "--table", table) for cell in row.values()
        ]
        assert any(cell.startswith("'" + ODD_NAME_AS_TEXT[:16]) for cell in cells), table
        assert not any(cell.startswith("=") for cell in cells), table


def test_the_page_has_the_same_elements(warpglass, stored):
    plain, odd = (
        warpglass.command("report", name, "--format", "html").stdout
        for name in ("twice.wg", "odd.wg")
    )
    assert "&#60;/script&#62;" in odd and "\x1b" not in odd
    assert re.findall(r"</?\w+", odd) == re.findall(r"</?\w+", plain)


def test_replay(warpglass, stored):
    name = ODD_NAME.replace(b"/", b"") + "\x9b\u202e.wgc".encode()
    (stored / "twice.wgc").rename(stored / name.decode(errors="surrogateescape"))
    assert ODD_NAME_AS_TEXT[:16] in shown(warpglass, "replay", name, "--list")
    listed = json.loads(shown(warpglass, "replay", name, "--list", "--format", "json"))
    assert listed["capture"]["file"] == name.decode(errors="replace")


def test_analyze_and_occupancy(warpglass):
    require_compilers()
    literal = "".join(f"\\{byte:03o}" for byte in NAME)
    (warpglass.folder / "k.cl").write_text(
        f'kernel void k(global int* x) __asm__("{literal}");\n'
        "kernel void k(global int* x) { x[get_global_id(0)] += 1; /* \x1b[2J */ }\n"
    )
    analyze = ["analyze", "k.cl", "--target", "gfx1100", "--all", "--format"]
    assert json.loads(shown(warpglass, *analyze, "json"))["kernels"][0]["name"] == NAME_IN_JSON
    assert ODD_NAME_AS_TEXT in shown(warpglass, *analyze, "text")
    assert ODD_NAME_AS_TEXT in shown(warpglass, *analyze, "isa")
    assert r'label="=cmd \"a,b\"\\n\\x1b[2J\\ </script>' in shown(warpglass, *analyze, "dot")
    occupancy = ["occupancy", "k.cl", "--device", "gfx1100"]
    assert ODD_NAME_AS_TEXT in shown(warpglass, *occupancy)
