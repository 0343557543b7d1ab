"""The options that choose tools, kernels and groups, and where their output goes."""

import json
import os
import sys

from harness import BUILD_DIR, saved_files
from sample_tools import PROGRAMS

SAXPY = (BUILD_DIR / "examples/opencl/saxpy", "fixed", "--size", "4096", "--repeat", "1")
TWO_KERNELS = (sys.executable, PROGRAMS / "nans.py")


def filtered(warpglass, *filters):
    return warpglass.profile(*TWO_KERNELS, options=[f"--filter={text}" for text in filters])


def counted(profile):
    return {kernel["name"] for kernel in profile.kernels if kernel["counts"]}


def notices(profile):
    return {each["code"]: f"{each['text']}; {each['remedy']}" for each in profile.report["notices"]}


def test_tools_lists_each_tool_with_its_options(warpglass):
    text = warpglass.command("tools").stdout
    tools = json.loads(warpglass.command("tools", "--format", "json").stdout)["tools"]
    assert [tool["name"] for tool in tools if tool["is_default"]] == ["hotspots"]
    for tool in tools:
        assert f"\n{tool['name']} " in "\n" + text
        presets = [f"--option={each['name']}={each['default']}" for each in tool["options"]]
        assert all(f" {each['name']}=" in text for each in tool["options"])
        warpglass.command("run", "-q", "-t", tool["name"], *presets, "true")


def test_bad_choices_are_refused_before_the_program_starts(warpglass):
    for options, cause in [
        ("-t hotspots,hotpsots", "did you mean hotspots?"),
        ("-t hotspots,", "leaves a tool's name empty"),
        ("-t opcodeprof funtime", "'funtime' comes before --"),
        ("\u2013dump_isa", "two plain dashes"),
        ("-t latency:of=reads", "-t TOOL --option NAME=VALUE"),
        ("-t latency --of reads", "--option NAME=VALUE"),
        ("--option of=reads", "add -t latency"),
        ("--fliter a", "did you mean --filter?"),
        ("--option depth=1", "names no option of hotspots"),
        ("--filter I:nam:a --profile-dir d", "did you mean name?"),
        ("--thread_group_scope X:min:3:max:2", "'X:min:3:max:2' has a min above its max"),
        ("--hw-profile-scope EU:1", "'EU:1'"),
        ("--buffer-size 64", "from 1K to 16G"),
        ("--buffer-size 17G", "'17G'"),
        ("--sample half", "'half'"),
        ("--warp-size 65", "from 1 to 64"),
        ("--warp-size -1", "from 1 to 64"),
        ("--per lanuch", "did you mean launch?"),
        ("--tool-timeout 5m", "whole number of seconds"),
        ("--profile-dir /dev/null/d", "cannot use /dev/null/d"),
        ("-t trace --dump-isa", "instruments none"),
        ("--filter", "--filter needs a value"),
    ]:
        run = warpglass.command("run", *options.split(), "--", "touch", "ran", check=False)
        assert (run.returncode, run.stdout) == (2, ""), options
        assert cause in " ".join(run.stderr.split())
        assert "remedy: " in run.stderr
        assert os.listdir(warpglass.folder) == []


def test_filters_choose_kernels_by_name_and_by_the_hash_that_reports_show(warpglass):
    profile = filtered(warpglass, "spo*", "spraed")
    assert counted(profile) == {"spoil"}
    left_out = profile.kernel("spread")
    assert (left_out["launches"], left_out["skip_reason"]) == (1, "--filter leaves it out")
    assert "'spraed' names no kernel" in notices(profile)["unused_filter"]
    assert "did you mean spread?" in notices(profile)["unused_filter"]

    profile = filtered(warpglass, f"I:hash:0x{left_out['hash']}", "I:simd:1")
    assert counted(profile) == {"spread"}
    assert not {"unused_filter", "filter_matched_nothing"} & notices(profile).keys()


def test_a_filter_that_matched_nothing_lists_the_kernels_that_ran(warpglass):
    for text in ("gemm", "I:simd:64"):
        profile = filtered(warpglass, text)
        assert (profile.stdout, counted(profile)) == ("6\n", set())
        assert "matched no kernel; these ran: spoil and spread" in " ".join(profile.stderr.split())


def test_a_group_scope_counts_just_those_groups(warpglass):
    profile = warpglass.profile(*SAXPY, options=["--thread-group-scope", "X:min:2:step:5,Y:0"])
    assert profile.kernel("saxpy")["counts"]["global_store_bytes"] == 3 * 256 * 4  # 2, 7 and 12


def test_gtpins_command_line_fills_the_profile_dir(warpglass, runtime):
    warpglass.command("-t", "opcodeprof", "--profile_dir", "a/d", "--dump_isa", "--", *SAXPY)
    assert os.listdir(warpglass.folder) == ["a"]
    home = warpglass.folder / "a/d"
    (kernel,) = warpglass.report(home / "saxpy.wg")["kernels"]
    assert kernel["tools"]["opcodeprof"]
    after, before = sorted((home / "saxpy.isa").iterdir())
    assert (before.stem, after.stem) == tuple(
        f"saxpy-{kernel['hash']}.{side}" for side in ("before", "after")
    )
    assert "saxpy" in before.read_text()
    assert "atom" not in before.read_text().lower()
    assert "atom" in after.read_text().lower()


def test_with_an_output_the_profile_dir_takes_traces_and_listings(warpglass):
    options = ["-t", "memorytrace", "--profile-dir", "d-%r", "--dump-isa"]
    profile = warpglass.profile(*SAXPY, options=options, env={"RANK": "3"})
    assert saved_files(warpglass.folder) == {profile.path.name, "d-3"}
    assert set(os.listdir(warpglass.folder / "d-3")) == {"result-1.isa", "result-1.traces"}
