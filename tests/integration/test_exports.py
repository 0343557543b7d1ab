"""The exports say what the JSON report says, as read by Perfetto and by Python's csv module."""

import json
from collections import Counter

import perfetto
from result_support import ODD_NAME_AS_TEXT, changed, csv_rows, refusal, run

# One call makes 5,000 launches that overlap in threes. They are stored out of order, the first 500
# last. Then a launch that never ended, ranges that overlap without nesting, and a mark.
AWKWARD = """
CREATE TEMP TABLE n AS
  WITH RECURSIVE c(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM c WHERE i < 4999) SELECT i FROM c;
INSERT INTO commands SELECT process, call, queue, kind, kernel, shape, 0, 0, 0, 0,
    start_ns + 100000000000 + (i / 100 * 100 + 99 - i % 100 + 500) % 5000 * 1001, 3003,
    NULL, NULL, NULL, NULL
  FROM n, (SELECT * FROM commands LIMIT 1);
INSERT INTO commands SELECT process, NULL, queue, kind, kernel, shape, 0, 0, 1, 0, NULL, NULL,
  NULL, NULL, NULL, NULL FROM commands LIMIT 1;
INSERT INTO range_names VALUES (900, NULL, odd_name(), odd_name());
INSERT INTO ranges VALUES (1, 7, 900, 1, 10, 100, 1, 0), (1, 8, 900, 1, 50, 100, 1, 0),
  (1, 7, 900, 2, 60, 0, 1, 0);
UPDATE kernels SET name = odd_name() WHERE id = 1;
UPDATE devices SET name = odd_name();
UPDATE processes SET command = odd_name();
"""


def awkward_result(warpglass, build_dir):
    warpglass.command("run", "-qo", "plain.wg", "--", build_dir / "bench/fake_training", "1")
    return changed(warpglass, "plain.wg", "awkward.wg", AWKWARD)


def events_of(warpglass, *results):
    report = warpglass.command("report", *results, "--timeline", "--format", "json")
    return json.loads(report.stdout)["timeline"]


def test_perfetto_reads_every_event_and_flow(warpglass, build_dir, tmp_path):
    # Twice the same process ids and call ids, as two hosts may have.
    results = [awkward_result(warpglass, build_dir), "plain.wg"]
    warpglass.command("report", *results, "--format", "perfetto", "-o", "trace.json")
    tracks = "slice s JOIN thread_track k ON s.track_id = k.id JOIN thread t USING (utid)"
    found = perfetto.query(
        tmp_path / "trace.json",
        trouble=("name, value", "FROM stats WHERE value > 0 AND severity != 'info'"),
        slices=("s.ts, s.dur, s.name, s.depth, t.name, t.upid", f"FROM {tracks}"),
        flows=(
            "a.ts, a.name, b.ts",
            "FROM flow JOIN slice a ON a.id = slice_out JOIN slice b ON b.id = slice_in",
        ),
        processes=("name", "FROM process WHERE pid > 0"),
        arguments=(
            "key, display_value",
            "FROM args WHERE arg_set_id = (SELECT arg_set_id FROM slice WHERE name = 'k1')",
        ),
    )
    assert found["trouble"] == []

    def as_shown(name):
        return ODD_NAME_AS_TEXT if name.startswith("=cmd") else name

    events = [e for e in events_of(warpglass, *results) if e["start_ns"] is not None]
    expected = Counter((e["start_ns"], e["duration_ns"], as_shown(e["name"])) for e in events)
    assert Counter(tuple(row[:3]) for row in found["slices"]) == expected
    commands = [e for e in events if e["type"] == "command"]
    flows = Counter((e["enqueue_ns"], "cudaLaunchKernel", e["start_ns"]) for e in commands)
    assert Counter(map(tuple, found["flows"])) == flows

    # No launch is drawn inside another, and nested ranges are.
    assert {depth for *_, depth, track, _ in found["slices"] if "queue" in track} == {0}
    assert {row[3] for row in found["slices"] if row[2].startswith("layer")} == {1}
    names = {row[4] for row in found["slices"]}
    assert {"API calls", "Fake GPU: queue 1", f"Process: {ODD_NAME_AS_TEXT} ranges, row 2"} <= names
    assert len([name for name in names if name.startswith(ODD_NAME_AS_TEXT + ": queue")]) < 12
    assert len({row[5] for row in found["slices"]}) == 2
    assert [f"awkward.wg: {ODD_NAME_AS_TEXT}"] in found["processes"]
    assert dict(found["arguments"]) == {
        "args.lanes": "2048x1x1",
        "args.group": "128x1x1",
        "args.range": "layer 0",
        "args.operator": "aten::op1",
        "args.line": "train.py:1",
    }


def test_the_timeline_as_csv(warpglass, build_dir):
    results = ["plain.wg", awkward_result(warpglass, build_dir)]
    rows = csv_rows(warpglass, *results, "--timeline")
    assert rows == csv_rows(warpglass, *results, "--table", "timeline")
    columns = ["type", "kind", "run", "pid", "start_ns", "duration_ns", "call", "status"]
    columns += ["queue", "device", "state"]

    def cells(event):
        name = "'" + ODD_NAME_AS_TEXT if event["name"].startswith("=cmd") else event["name"]
        own = ["" if event.get(column) is None else str(event[column]) for column in columns]
        return name, str(event.get("lanes", [""])[0]), *own

    found = Counter((row["name"], row["lanes_x"], *map(row.get, columns)) for row in rows)
    assert found == Counter(map(cells, events_of(warpglass, *results)))

    full = refusal(warpglass, "report", "plain.wg", "--format=perfetto", "-o", "/dev/full")
    assert "No space left on device" in full
    broken = changed(warpglass, "plain.wg", "broken.wg", "DELETE FROM call_names")
    assert "broken.wg is damaged" in refusal(warpglass, "report", broken, "--format", "perfetto")
    for options in (["--format=perfetto", "-k", "k1"], ["--format=csv", "--timeline", "--table=x"]):
        assert "leave out one" in refusal(warpglass, "report", "plain.wg", *options)


def test_kernels_and_lines_as_csv(warpglass):
    result = run(warpglass, "a.wg", "sum:64:16:9", "sum:64:16:9", "steady:64:16:0", options=[])
    kernels = warpglass.report(result)["kernels"]
    rows = csv_rows(warpglass, result, "--table", "kernels")
    for row, kernel in zip(rows, kernels, strict=True):
        figures = {**kernel, **kernel["counts"], **(kernel["timing"] or {})}
        figures["kernel"] = kernel["short_name"]
        assert row == {c: "" if figures.get(c) is None else str(figures[c]) for c in row}
    assert {row["global_load_bytes"] for row in rows} == {str(64 * 36), str(64 * 4)}

    lines = csv_rows(warpglass, result, "--table", "source-lines", "--kernel", "sum")
    (kernel,) = [each for each in kernels if each["name"] == "sum"]
    assert [(x["line"], x["lane_instructions"], x["text"]) for x in lines] == [
        (str(x["line"]), str(x["lane_instructions"]), x["text"]) for x in kernel["lines"]
    ]

    odd = "UPDATE kernels SET name = odd_name();"
    odd += "UPDATE sources SET text = replace(text, 'total +=', '@x')"
    changed(warpglass, result, "odd.wg", odd)
    (row,) = csv_rows(warpglass, "odd.wg", "--table", "kernels")
    assert row["name"] == "'" + ODD_NAME_AS_TEXT
    texts = [x["text"] for x in csv_rows(warpglass, "odd.wg", "--table", "source-lines")]
    assert "'@x in[k];" in texts
