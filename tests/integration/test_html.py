"""The HTML report: where `run` puts it, and web/tests, which drive it in a browser."""

import base64
import json
import re
import shutil
import sqlite3
from contextlib import closing

import pytest

from browser import require_browser, run_specs
from harness import BUILD_DIR, require
from result_support import changed, refusal
from servers import serving

BOUND = BUILD_DIR / "tests/bin/opencl_bound"
TRAINING = BUILD_DIR / "bench/fake_training"
MARKUP = '</script><img src=x onerror="alert(1)"><!--\x1b\u202e'.encode() + b"\xff"
IN_TOOL_ROWS = "UPDATE tool_rows SET {0} = odd WHERE {0} LIKE '%.cl' OR {0} LIKE '%Barrier%';"
WITH_MARKUP = f"""
UPDATE run SET command = odd, host = odd;
UPDATE kernels SET name = odd;
UPDATE devices SET name = odd;
UPDATE call_names SET name = odd;
UPDATE host_frames SET name = odd;
UPDATE files SET path = odd;
UPDATE sources SET text = '// ' || odd || text;
{"".join(IN_TOOL_ROWS.format(f"v{column}") for column in range(12))}
UPDATE tool_notes SET text = odd;
UPDATE tool_views SET caption = odd;
INSERT INTO notices VALUES ('note', odd, odd, 1);
INSERT INTO range_names VALUES (900, NULL, odd, odd);
INSERT INTO ranges VALUES (1, 7, 900, 1, 10, 100, 1, 0);
""".replace("odd", f"CAST(x'{MARKUP.hex()}' AS TEXT)")
WITH_ROOFS = """
DELETE FROM ceiling_sources;
INSERT INTO ceiling_sources VALUES (1, '2026-01-01T00:00:00Z', '', '');
DELETE FROM ceilings;
INSERT INTO ceilings VALUES (1, 'f32', 1e11), (1, 'l1', 2e10), (1, 'l2', 1e10), (1, 'dram', 1e9);
"""
WITH_60_000_NAMES = """
CREATE TEMP TABLE n AS
  WITH RECURSIVE c(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM c WHERE i < 59999) SELECT i FROM c;
INSERT INTO range_names SELECT 1000 + i, NULL, '', 'request ' || i FROM n;
INSERT INTO ranges SELECT 1, 7, 1000 + i, 0, 10 * i, 5, 1, 0 FROM n;
"""
WITH_SENSORS = """
DELETE FROM sensor_devices; DELETE FROM sensor_samples;
INSERT INTO sensor_devices VALUES (1, '0000:41:00.0', 'Fake GPU', 'nvidia', '');
WITH half(ns) AS (SELECT (min(start_ns) + max(start_ns)) / 2 FROM commands)
  INSERT INTO sensor_samples (device, start_ns, end_ns, power_mw, clock_mhz)
  SELECT 1, 0, ns, 100000, 1980 FROM half UNION ALL SELECT 1, ns, 1e10, 400000, 1500 FROM half;
"""
ON_AN_H100 = """
INSERT INTO spans VALUES (3, 1, 1, 0, 16e6), (3, 1, 1, 16e6, 36e6), (4, 1, 1, 36e6, 86e6);
INSERT INTO driver_statistics SELECT id, 'CS', 'Register Count', 'In use', '64' FROM kernels;
INSERT INTO launch_resources SELECT process, queue, kernel, shape, count(*), 'sm_90', 64, 0, NULL
  FROM commands GROUP BY kernel, shape;
"""


@pytest.fixture(autouse=True)
def _built_with_pages():
    require((BUILD_DIR / "web/page.js").exists(), "the page's packages (run scripts/install build)")


def make_pages(warpglass):
    """NAME.html and NAME.json, for each name of web/tests/pages.ts."""
    every = json.loads(warpglass.command("tools", "--format", "json").stdout)["tools"]
    tools = ["-t", ",".join(tool["name"] for tool in every)]
    transpose = [BUILD_DIR / "examples/opencl/transpose", "slow", "--size", 128, "--repeat", 3]
    warpglass.command("run", "-o", "tools.wg", *tools, "--", *transpose)
    warpglass.command("run", "-o", "large.wg", "--", TRAINING, 400)
    warpglass.command("run", "-o", "host.wg", "-t", "trace", "--", BOUND, "host_work")
    warpglass.command("run", "-o", "empty.wg", "--", "true")
    warpglass.command("run", "-qo", "plain.wg", "--", TRAINING, 2)
    changed(warpglass, "plain.wg", "training.wg", ON_AN_H100 + WITH_SENSORS)
    saxpy = [BUILD_DIR / "examples/opencl/saxpy", "--size", 1 << 16, "--repeat", 3]
    warpglass.command("run", "-qo", "saxpy.wg", "-t", "hotspots,cachelineprof", "--", *saxpy)
    changed(warpglass, "saxpy.wg", "roofs.wg", WITH_ROOFS)
    changed(warpglass, "tools.wg", "odd.wg", WITH_MARKUP)
    for name in ["training", "roofs", "odd"]:
        warpglass.command("report", f"{name}.wg", "--format", "html", "-o", f"{name}.html")
    for name in ["tools", "host", "large", "training", "roofs"]:
        warpglass.command("report", f"{name}.wg", "--format", "json", "-o", f"{name}.json")
    launch = "--device h100 --group 256 --registers 64 --global 1M"
    warpglass.command("occupancy", *launch.split(), "-o", "occupancy.html")


def test_the_pages_work_in_chromium(warpglass):
    require_browser()
    make_pages(warpglass)
    run_specs(warpglass, "report")


def test_run_writes_the_page_beside_the_result(warpglass, tmp_path):
    (tmp_path / "out").mkdir()
    assert warpglass.command("run", "-o", "out/a.wg", "true").stderr.endswith("Open: out/a.html\n")
    page = tmp_path / "out/a.html"
    assert page.read_text() == warpglass.command("report", "out/a.wg", "--format", "html").stdout
    assert page.stat().st_mode == (tmp_path / "out/a.wg").stat().st_mode
    assert "preact/LICENSE\nThe MIT License" in page.read_text()

    warpglass.command("run", "--no-html", "-o", "out/b.wg", "true")
    warpglass.command("run", "-qo", "out/c.wg", "true")
    assert warpglass.command("run", "--html", "-qo", "out/d.wg", "true").stderr == ""
    assert {path.name for path in page.parent.glob("*.html")} == {"a.html", "d.html"}
    assert "contradict" in refusal(warpglass, "run", "--html", "--no-html", "true")


def test_a_page_replaces_only_an_earlier_one_of_its_result(warpglass, tmp_path):
    warpglass.command("run", "-o", "a.wg", "true")
    warpglass.command("run", "-o", "a.wg", "true", "again")
    kept = (tmp_path / "a.html").read_text()
    assert "true again" in kept

    (tmp_path / "b.html").write_text(kept)
    assert warpglass.command("run", "-o", "b.wg", "true").stderr.endswith("Open: b.wg.html\n")
    (tmp_path / "b.wg.html").write_text("mine")
    done = warpglass.command("run", "-o", "b.wg", "sh", "-c", "exit 3", check=False)
    assert done.returncode == 3
    assert "More: warpglass report b.wg" in done.stderr
    assert "no page was written, as b.wg.html holds something else" in done.stderr
    assert (tmp_path / "b.html").read_text() == kept
    assert (tmp_path / "b.wg.html").read_text() == "mine"

    for name in ("a.wg", "b.wg"):
        warpglass.command("run", "-q", "-o", name, "true")
    assert {path.name for path in tmp_path.glob("*.html")} == {"b.html", "b.wg.html"}


def test_a_window_gets_its_page_while_the_program_goes_on(warpglass):
    idle = ("sh", "-c", "while read line; do echo ok; done")
    with serving(warpglass, ["--duration", "0.1"], *idle) as server:
        server.await_log("the program goes on")
        assert '"exit_status":null' in server.path.with_suffix(".html").read_text()


def test_what_cannot_be_a_page_says_why(warpglass, tmp_path):
    warpglass.command("run", "-qo", "a.wg", "--", TRAINING, 1)
    html = ("--format", "html", "-o", "a.html")
    (tmp_path / "a.html").write_text("mine")
    assert "do not go with" in refusal(warpglass, "report", "a.wg", "--timeline", *html)
    with closing(sqlite3.connect(tmp_path / "a.wg")) as database:
        database.executescript("UPDATE calls SET name = 9999")
    assert "a.wg is damaged" in refusal(warpglass, "report", "a.wg", *html)
    assert (tmp_path / "a.html").read_text() == "mine"


def test_ranges_with_names_of_their_own_cannot_swell_the_timeline(warpglass, tmp_path):
    require(shutil.which("zstd"), "zstd (run scripts/install test)")
    warpglass.command("run", "-qo", "a.wg", "--", TRAINING, 1)
    changed(warpglass, "a.wg", "b.wg", WITH_60_000_NAMES)
    page = warpglass.command("report", "b.wg", "--format", "html").stdout
    (tmp_path / "tracks.zst").write_bytes(base64.b64decode(re.search('"tracks">(.*?)<', page)[1]))
    timeline = json.loads(warpglass.plain("zstd", "-dc", "tracks.zst").stdout)
    names = [label["name"] for label in timeline["labels"] if label["kind"] == "push_pop"]
    assert (len(names), names[-1]) == (50_001, "(other ranges)")
    assert sum(track["bars"] for track in timeline["tracks"] if track["id"] == 7) == 60_000
