"""What the verdict and the advice must say of real programs, on any device."""

from harness import BUILD_DIR, ROOT

BOUNDS = ["device", "transfer", "launch", "host"]
# The rule, and options that keep the planted fault the largest by far.
EXAMPLES = {
    "copies": ("repeated_copies", []),
    "tiny_launches": ("tiny_launches", ["--size", 256, "--repeat", 50]),
}


def check_sums(report):
    """The phases cover the run, and agree with the busy time that the summary finds apart."""
    offload = report["offload"]
    assert sum(offload["phases"].values()) == report["run"]["wall_ns"]
    assert offload["busy_ns"] == sum(device["busy_ns"] for device in report["devices"])
    assert min(offload["phases"].values()) >= 0


def check_bound(warpglass, api, bound):
    profile = warpglass.profile(BUILD_DIR / f"tests/bin/{api}_bound", bound)
    assert profile.kernels[0]["instrumented_launches"] > 0
    verdict = profile.report["verdict"]
    assert (verdict["bound"], verdict["doubtful"]) == (bound, False), profile.stderr
    assert "\nVerdict: bound by " in profile.stderr
    check_sums(profile.report)


def check_rule(warpglass, api, rule):
    profile = warpglass.profile(BUILD_DIR / f"tests/bin/{api}_bound", rule, options=["-t", "trace"])
    assert [finding["rule"] for finding in profile.report["advice"]] == [rule], profile.stderr


def check_example(warpglass, api, name):
    rule, options = EXAMPLES[name]
    program = BUILD_DIR / "examples" / api / name
    slow = warpglass.profile(program, "slow", *options)
    first = slow.report["advice"][0]
    assert first["rule"] == rule, slow.stderr
    assert 1 < first["estimated_speedup"] < first["estimated_steady_speedup"]
    assert "{" not in first["evidence"]
    assert f"1. {first['title']}: " in slow.stderr
    check_sums(slow.report)

    fixed = warpglass.profile(program, "fixed", *options)
    assert rule not in [finding["rule"] for finding in fixed.report["advice"]], fixed.stderr

    manual = (ROOT / first["doc"].partition("#")[0]).read_text()
    for each in slow.report["advice_rules"]:
        assert f"\n### {each}\n" in manual
