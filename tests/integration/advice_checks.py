"""What the advice about kernels must say of the examples and of tests/programs/advice."""

import shlex

from harness import BUILD_DIR

# The rule, and a part of the line that it must name.
EXAMPLES = {
    "divergence": ("divergence", "if (on_spring[i])"),
    "mandelbrot": ("slow_maths", "hypot"),
    "matmul": ("repeated_loads", "a[row * n + k] * b[k * n + column]"),
    "reduction": ("atomics", "(total, values[i])"),
    "saxpy": ("group_size", None),
    "stencil": ("repeated_loads", "in[y * n + x]"),
    "strided": ("uncoalesced_access", "sum[row * n + column] ="),
    "transpose": ("bank_conflicts", "= tile[x][y]"),
}
# A fault's rule, where that has another name.
RULES = {"structures": "uncoalesced_access", "gather": "uncoalesced_access", "histogram": "atomics"}
WITHOUT_LINE = {"too_few_groups", "tail_wave", "low_occupancy"}
# Those that show on a CPU too.
PORTABLE_FAULTS = [
    "double_precision",
    "wide_integers",
    "integer_division",
    "barriers",
    "divergence",
    "structures",
]


def rules_of(profile):
    return [finding["rule"] for finding in profile.report["advice"]]


def example(api, name, form):
    return BUILD_DIR / "examples" / api / name, form


def fault(api, name, form):
    return BUILD_DIR / f"tests/bin/{api}_faults", name, form, "--repeat", 3


def check_line(finding, part):
    if part is None:
        assert finding["line"] is None
        return
    with open(finding["file"], encoding="utf-8") as source:
        text = source.read().splitlines()[finding["line"] - 1].strip()
    assert part in text
    assert finding["source"] == text


def check_first(profile, rule, part):
    assert rules_of(profile)[:1] == [rule], profile.stderr
    first = profile.report["advice"][0]
    check_line(first, part)
    assert first["kernel"] == profile.kernels[0]["name"]
    assert 1 < first["estimated_speedup"] < first["estimated_kernel_speedup"]
    assert "{" not in first["evidence"] + first["fix"]
    assert f"1. {first['title']}: kernel about " in profile.stderr
    return first


def check_absent(profile, rule):
    assert profile.report["advice_kernels"], profile.stderr
    assert rule not in rules_of(profile), profile.stderr


def check_example(warpglass, api, name):
    """Returns the first finding."""
    rule, part = EXAMPLES[name]
    first = check_first(warpglass.profile(*example(api, name, "slow")), rule, part)
    check_absent(warpglass.profile(*example(api, name, "fixed")), rule)
    return first


def check_fault(warpglass, api, name):
    rule = RULES.get(name, name)
    part = None if name in WITHOUT_LINE else f"<{name}>"
    first = check_first(warpglass.profile(*fault(api, name, "slow")), rule, part)
    check_absent(warpglass.profile(*fault(api, name, "fixed")), rule)
    return first


def run_next(warpglass, finding):
    """Runs the command that the finding prints."""
    words = shlex.split(finding["next_command"])
    assert words[:2] == ["warpglass", "run"]
    end = words.index("--")
    return warpglass.profile(*words[end + 1 :], options=words[2:end])


def check_suspicion(warpglass, command, rule, part):
    """The default run cannot tell, and says what can. Returns the profile of that."""
    profile = warpglass.profile(*command)
    assert rule not in rules_of(profile)
    [suspicion] = [each for each in profile.report["suspicions"] if each["rule"] == rule]
    check_line(suspicion, part)
    assert suspicion["estimated_speedup"] is None
    assert f"Next: {suspicion['next_command']}" in profile.stderr
    closer = run_next(warpglass, suspicion)
    assert rule not in [each["rule"] for each in closer.report["suspicions"]]
    return closer


def check_fault_in_data(warpglass, api, name):
    rule, part = RULES[name], f"<{name}>"
    check_first(check_suspicion(warpglass, fault(api, name, "slow"), rule, part), rule, part)


def check_against_recorded(warpglass, api, name, figures):
    """What is read from the code equals what `cachelineprof` records of the real addresses."""
    command = (*example(api, name, "slow"), "--size", 1024 if api == "opencl" else 4096)
    derived = warpglass.profile(*command).report["advice"][0]
    recorded = warpglass.profile(*command, options=["-t", "hotspots,cachelineprof"])
    first = check_first(recorded, *EXAMPLES[name])
    assert first["next_command"] is None
    for finding in (derived, first):
        assert {key: finding["figures"][key] for key in figures} == figures
    return first


RECORDED = {
    "strided": {"sectors": 32, "ideal_sectors": 4},
    "transpose": {"wavefronts": 32, "ideal_wavefronts": 1, "stride": 128},
}
