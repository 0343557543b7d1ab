"""`warpglass monitor`: its formats, its recordings, and a program under it."""

import csv
import json
import re
import signal
import subprocess

import pytest

from harness import BUILD_DIR, ROOT
from monitor_support import AMD_CARD, CARD, NVML, eventually, fdinfo, playing, put
from result_support import ODD_NAME, ODD_NAME_AS_TEXT, refusal

QUICK = ("--sysroot", "root", "--interval", 0.1)


@pytest.fixture(autouse=True)
def _tree(tmp_path):
    put(tmp_path / "root" / CARD, AMD_CARD)
    client = fdinfo("amdgpu", 1, "drm-memory-vram:\t1000 KiB")
    put(tmp_path / "root/proc/40", {"comm": ODD_NAME, "fdinfo/3": client})


def samples_in(path):
    """Those that have been written whole."""
    return [json.loads(line) for line in path.read_text().split("\n")[:-1]] if path.exists() else []


def total(samples, rate):
    return round(sum((rate(each["program"]) or 0) * each["interval_ns"] / 1e9 for each in samples))


def test_this_machine_has_a_load_for_each_core(warpglass):
    machine = json.loads(warpglass.command("monitor", "--once", "--format", "json").stdout)[
        "machine"
    ]
    assert 0 <= machine["cpu_percent"] <= 100
    assert machine["cpu_cores"][0]["number"] == 0
    assert 0 < machine["host_memory_used_bytes"] < machine["host_memory_total_bytes"]


def test_without_a_terminal_it_prints_text(warpglass):
    text = warpglass.command("monitor", *QUICK, "--count", 2, "--metrics", "power,tensor").stdout
    assert len(re.findall(r"AMD RX 7900 XTX.*\n +GPU power +180 W\n", text)) == 2
    assert re.search(r"Unavailable +Tensor use: the driver does not offer it", text)
    assert "GPU clock" not in text and "\x1b" not in text
    assert re.search(r"=cmd.* 40 +0% +1.02 MB", text)


def test_text_explains_whatever_was_asked_for_and_is_missing(warpglass):
    text = warpglass.command("monitor", *QUICK, "--once", "--metrics", "clock,frame_time").stdout
    assert text.startswith("AMD RX 7900 XTX")
    assert "Throttling: the driver does not offer it" in text
    assert "Frame time: it needs `monitor -- PROGRAM`" in text


def test_recordings(warpglass, tmp_path):
    assert warpglass.command("monitor", *QUICK, "--count", 3, "-o", "a.jsonl").stdout == ""
    assert [each["devices"][0]["power_w"] for each in samples_in(tmp_path / "a.jsonl")] == [180] * 3
    chosen = "busy_percent,memory-used,tensor"
    warpglass.command("monitor", *QUICK, "--count", 2, "-o", "a.csv", "--metrics", chosen)
    heading, *rows = csv.reader((tmp_path / "a.csv").read_text().splitlines(), strict=True)
    assert heading[5:] == ["busy_percent", "memory_used_bytes", "tensor_percent", "throttled_by"]
    assert [row[1:] for row in rows] == 2 * [
        ["machine", *[""] * 7],
        ["device", "0000:03:00.0", "", "AMD RX 7900 XTX", "42", "2000000000", "", ""],
        ["engine", "0000:03:00.0", "", "gfx", "0", "", "", ""],
        ["process", "0000:03:00.0", "40", f"'{ODD_NAME_AS_TEXT}", "0", "1024000", "", ""],
    ]


def test_the_docs_name_every_metric(warpglass):
    metrics = json.loads(warpglass.command("monitor", "--list", "--format", "json").stdout)
    listed, page = (
        warpglass.command("monitor", "--list").stdout,
        (ROOT / "docs/monitor.md").read_text(),
    )
    assert len(metrics) > 30
    assert [each for each in metrics if f"`{each['name']}`" not in page] == []
    assert [each for each in metrics if each["name"] not in listed] == []


@pytest.mark.parametrize(
    "words, cause",
    [
        ("--sysroot nowhere", "nowhere is not a folder"),
        ("--sysroot root/sys", "holds neither sys nor proc"),
        ("--interval 0", "0.1 to 86400"),
        ("--interval nan", "0.1 to 86400"),
        ("--count 1.5", "whole number"),
        ("--once --count 2", "contradict"),
        ("--once true", "until it ends"),
        ("--format xml", "text, json, csv or jsonl"),
        ("--metrics powr", "power"),
        ("--hud", "no program was given"),
        ("--hud fps -- true", "no metric named 'fps'"),
        ("--hud=cpu,busy,power,clock,tensor,energy,frames,launches,occupancy true", "at most 8"),
        ("-o nowhere/a.csv", "cannot write nowhere/a.csv"),
        ("--once -o /dev/full", "No space left"),
    ],
)
def test_bad_input(warpglass, words, cause):
    assert cause in refusal(warpglass, "monitor", *words.split())


def test_a_recording_is_replaced_only_once_the_program_has_started(warpglass):
    recording = warpglass.folder / "a.csv"
    recording.write_text("earlier\n" * 10_000)
    warpglass.command("monitor", "-o", "a.csv", "--", "no-such-program", check=False)
    assert recording.read_text().count("earlier") == 10_000
    warpglass.command("monitor", "-o", "a.csv", "--", "true")
    assert "earlier" not in recording.read_text()


@pytest.mark.parametrize("ending", ["signal", "reader"])
def test_it_ends_quietly(warpglass, ending):
    words = [warpglass.program, "monitor", *map(str, QUICK), "--format", "json"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(words, cwd=warpglass.folder, **pipes) as monitor:
        assert json.loads(monitor.stdout.readline())["devices"]
        monitor.send_signal(signal.SIGTERM) if ending == "signal" else monitor.stdout.close()
        assert (monitor.stderr.read(), monitor.wait()) == (b"", 0)


@pytest.mark.parametrize(
    "script, status", [("exit 3", 3), ("kill -9 $$", 137), ("kill $PPID; exec sleep 60", 143)]
)
def test_the_status_is_the_programs(warpglass, tmp_path, script, status):
    done = warpglass.command("monitor", *QUICK, "-o", "a.jsonl", "sh", "-c", script, check=False)
    assert done.returncode == status
    program = samples_in(tmp_path / "a.jsonl")[-1]["program"]
    assert program["launches_per_s"] is None
    assert "no process of the program" in program["unavailable"]["launches_per_s"]


def test_a_program_outlasts_a_recording_that_fails(warpglass):
    done = warpglass.command("monitor", *QUICK, "-o", "/dev/full", "sh", "-c", "sleep 0.3; echo on")
    assert done.stdout == "on\n" and "No space left" in done.stderr
    assert warpglass.command("monitor", "no-such-program", check=False).returncode == 127


def test_a_real_programs_launches_and_copies_are_all_counted(warpglass, tmp_path):
    saxpy = [BUILD_DIR / "examples/opencl/saxpy", "--size", 1000, "--repeat", 25]
    warpglass.command("monitor", *QUICK, "-o", "a.jsonl", "--", *saxpy)
    samples = samples_in(tmp_path / "a.jsonl")
    report = warpglass.profile(*saxpy, options=["-t", "trace"]).report
    assert total(samples, lambda each: each["launches_per_s"]) == report["kernels"][0]["launches"]
    copied = sum(each["bytes"] for each in report["copies"] if each["kind"].startswith("copy"))
    assert total(samples, lambda each: each["copy_bytes_per_s"]) == pytest.approx(copied, abs=2)
    assert {k["name"] for each in samples for k in each["program"]["kernels"]} == {"saxpy"}


def test_a_long_program_loses_no_record_and_keeps_no_spool(warpglass, tmp_path):
    frames, log = 4 * 20_000, tmp_path / "a.jsonl"
    with playing(warpglass, "monitor", *QUICK, "-o", log) as play:
        for _ in range(2):
            play("frames 10000")
        eventually(lambda: total(samples_in(log), lambda each: each["frames_per_s"]) == frames)
        [spool] = tmp_path.glob("*/*.spool")
        assert spool.stat().st_size > 50e6 and spool.stat().st_blocks * 512 < 3e6
    assert not spool.parent.exists()

    samples = samples_in(log)
    assert total(samples, lambda each: each["launches_per_s"]) == 3 * frames
    assert total(samples, lambda each: each["copy_bytes_per_s"]) == pytest.approx(1000 * frames)
    assert total(samples, lambda each: each["kernel_percent"] * 1e4) == pytest.approx(
        4 * frames, 0.01
    )
    busiest = max((each["program"] for each in samples), key=lambda each: each["frames_per_s"] or 0)
    assert (round(busiest["frame_time_ms"]), busiest["slowest_frame_ms"]) == (20, 30)
    kernels = [(each["name"], each["mean_ns"]) for each in busiest["kernels"]]
    assert kernels == [("shade(float*)", 3000), ("=odd\x1b[2J,\ufffd", 500)]


def test_the_huds_file_follows_the_program(warpglass, tmp_path):
    with playing(warpglass, "monitor", *QUICK, "-o", "a.csv", "--hud") as play:
        play("frames 0")
        [hud] = tmp_path.glob("*/hud.txt")

        def shown():
            play("frames 2")
            return re.match(r"Frame time +\d\d.\d ms\n", text := hud.read_text()) and text

        text = eventually(shown)
    assert re.search(r"GPU power +180 W\n", text)
    assert re.fullmatch(r"([ -~]{1,40}\n){6}", text)


@pytest.mark.parametrize("words", ["--hud clock,frames --", "--hud=clock,frames"])
def test_the_hud_takes_a_list(warpglass, words):
    script = 'cd /; until grep -q MHz "$WARPGLASS_HUD"; do sleep 0.02; done; cat "$WARPGLASS_HUD"'
    done = warpglass.command("monitor", *QUICK, "-o", "a.csv", *words.split(), "sh", "-c", script)
    assert done.stdout.split() == ["GPU", "clock", "2500", "MHz", "Frames", "n/a"]
    assert "--hud had no picture" in done.stderr


def test_doctor_names_each_gpus_sources(warpglass):
    assert "NVIDIA Mock 1, through nvml" in warpglass.command("doctor", env=NVML).stdout
