"""What the tests of Vulkan share, on lavapipe and on a GPU."""

import json
import re
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import pytest

from harness import BUILD_DIR, ROOT, Warpglass, require

SCENES = BUILD_DIR / "tests/bin/vulkan/scenes"
EXAMPLES = BUILD_DIR / "examples/vulkan"
VALIDATION = "VK_LAYER_KHRONOS_validation"
UNSUPPORTED = 77
PIXELS = 64 * 32
WAYS_TO_WAIT = [
    "fence",
    "lone_fence",
    "any_fence",
    "fence_poll",
    "semaphore",
    "semaphore_poll",
    "device",
]

# For one launch: how often each marked line of each shader runs.
BRANCHES = {
    "entry": 1024,
    "inside": 1000,
    "loop": 5000,
    "first case": 250,
    "second case": 500,
    "callee": 500,
    "default": 250,
}
STRIPES = {"entry": PIXELS, "stripe": PIXELS // 4}
QUAD = {"quad.vert": {"entry": 4}, "stripes.frag": STRIPES}
CUT = {"entry": PIXELS, "kept": PIXELS * 3 // 4}
THREE_QUADS = {"quad.vert": {"entry": 12}, "stripes.frag": STRIPES}


def times(counts, factor):
    return {mark: factor * count for mark, count in counts.items()}


ALL_THREE_QUADS = {**THREE_QUADS, "stripes.frag": times(STRIPES, 2.25)}
DELAY_THE_DEPTH_TEST = (
    "discard",
    "demote",
    "coverage_on",
    "coverage_in_libraries",
    "objects_drawn",
)

# For a whole scene.
CLOSED_FORMS = {
    "once": {"branches.comp": BRANCHES},
    "indirect": {"branches.comp": BRANCHES},
    "pushed_descriptors": {"branches.comp": BRANCHES},
    "cached": {"branches.comp": BRANCHES},
    "more_turns": {"branches.comp": {**BRANCHES, "loop": 9000}},
    "secondary_twice": {"branches.comp": times(BRANCHES, 2)},
    "reused": {"branches.comp": times(BRANCHES, 3)},
    "in_flight": {"branches.comp": times(BRANCHES, 3)},
    "repeats": {"branches.comp": times(BRANCHES, 3)},
    "quad": QUAD,
    "indirect_draw": QUAD,
    "libraries": QUAD,
    "two_views": {"stripes.frag": times(STRIPES, 2)},
    "hidden": THREE_QUADS,
    "secondary": THREE_QUADS,
    "coverage_off": THREE_QUADS,
    "coverage_on": ALL_THREE_QUADS,
    "coverage_in_libraries": ALL_THREE_QUADS,
    "discard": {"discard.frag": CUT},
    "demote": {"demote.frag": CUT},
    "patches": {
        **QUAD,
        "patch.tesc": {"entry": 4},
        "patch.tese": {"entry": 4},
        "copy.geom": {"entry": 2, "corner": 6},
    },
    "mesh": {
        "spread.task": {"entry": 10},
        "quad.mesh": {"entry": 60, "triangle": 30},
        "stripes.frag": STRIPES,
    },
    "rays": {
        "grid.rgen": {"entry": 128},
        "slab.rint": {"inside": 64},
        "holes.rahit": {"entry": 64},
        "hit.rchit": {"entry": 48},
        "square.rcall": {"entry": 48},
        "sky.rmiss": {"entry": 80},
    },
}


def complaints(run):
    """The kinds of message that Khronos's validation layer printed."""
    return set(re.findall(r"Validation \w+: \[ ([\w-]+) \]", run.stdout + run.stderr))


def answers(run):
    return re.findall(r"(?:checksum|cache|MD5=) ?\w+", run.stdout)


@dataclass
class Vulkan:
    """Runs programs on one driver, and checks that they cannot tell."""

    warpglass: Warpglass
    env: dict

    def profile(self, *command, options=(), env=None):
        env = {**self.env, **(env or {})}
        plain = self.warpglass.plain(*command, env=env, check=False)
        if plain.returncode == UNSUPPORTED:
            pytest.skip("the driver lacks an extension for that")
        assert plain.returncode == 0, plain.stderr
        profile = self.warpglass.profile(*command, options=options, env=env)
        assert answers(profile) == answers(plain) != []
        assert complaints(profile) <= complaints(plain), profile.stdout[:3000]
        return profile

    def scene(self, *names, **settings):
        return self.profile(SCENES, *names, **settings)

    def timeline(self, profile):
        text = self.warpglass.command("report", profile.path, "--format", "json", "--timeline")
        return json.loads(text.stdout)["timeline"]


def on_lavapipe(warpglass, share=Path("/usr/share"), what="lavapipe"):
    drivers = sorted((share / "vulkan/icd.d").glob("lvp_icd*.json"))
    require(drivers and SCENES.exists(), f"{what} (run scripts/install vulkan test)")
    require(
        list(Path("/usr/share/vulkan").glob("*/*khronos_validation*")), "Vulkan's validation layer"
    )
    return Vulkan(
        warpglass, {"VK_ICD_FILENAMES": str(drivers[0]), "VK_INSTANCE_LAYERS": VALIDATION}
    )


def with_fault(*faults, validated=False):
    """The environment for our layer of faults; tests/programs/vulkan/faulty_*.cpp name them."""
    layers = ["VK_LAYER_WARPGLASS_faults", *([VALIDATION] if validated else [])]
    return {
        "VK_ADD_LAYER_PATH": str(SCENES.parent),
        "VK_INSTANCE_LAYERS": ":".join(layers),
        "VULKAN_FAULT": ",".join(faults),
    }


def line_of(shader, mark):
    lines = (ROOT / "tests/programs/vulkan" / shader).read_text().splitlines()
    (number,) = (n for n, text in enumerate(lines, 1) if text.endswith(f"// {mark}"))
    return number


def executions(kernel, marks):
    assert kernel["skip_reason"] is None
    lines = {line["line"]: line for line in kernel["lines"]}
    found = {mark: lines[line_of(kernel["name"], mark)] for mark in marks}
    assert all(line["text"].endswith(mark) for mark, line in found.items())
    return {mark: line["executions"] for mark, line in found.items()}


def check_closed_form(vulkan, scene, forms=None):
    profile = vulkan.scene(scene)
    forms = forms or CLOSED_FORMS[scene]
    assert {name: executions(profile.kernel(name), marks) for name, marks in forms.items()} == forms
    commands = profile.report["commands"]
    assert commands["incomplete"] == commands["failed"] == commands["absurd"] == 0
    assert bool(commands["untimed"]) == (scene == "secondary_twice")
    marked = [each for each in profile.report["notices"] if "depth or stencil" in each["text"]]
    assert len(marked) == (scene in DELAY_THE_DEPTH_TEST)
    return profile


def check_times_lie_between_submit_and_wait(vulkan, env=None, scene="reused"):
    profile = vulkan.scene(scene, options=["-t", "trace"], env=env)
    events = vulkan.timeline(profile)
    launches = [each for each in events if each["kind"] == "launch"]
    waits = [each for each in events if each["name"] == "vkWaitForFences"]
    assert len(launches) == len(waits) == 20
    slack_ns = 100_000
    for launch, wait in zip(launches, waits, strict=True):
        assert launch["enqueue_ns"] < launch["start_ns"] + (slack_ns if env else 0)
        # A clock that runs fast makes a long launch, such as one that compiles, look longer.
        stretch = 1.001 if "drift" in (env or {}).get("VULKAN_FAULT", "") else 1
        end_ns = launch["start_ns"] + launch["duration_ns"] / stretch
        assert launch["start_ns"] < end_ns < wait["start_ns"] + wait["duration_ns"] + slack_ns
    assert sum(each["kind"] == "barrier" for each in events) == 20


def states_of(profile):
    return {state: count for state, count in profile.report["commands"].items() if count}


def check_relay(vulkan, env=None, slack_ns=0):
    for options in (["--launches", "all"], ["-t", "trace"]):
        profile = vulkan.scene("relay", options=options, env=env)
        found = re.search(r"(\d+) queues, (\d+) compute", profile.stdout)
        queues, computing = map(int, found.groups())
        assert queues > computing >= 3
        # Each of a queue's six submits has a command and a barrier.
        assert states_of(profile) == {"completed": 12 * queues}
        work = [x for x in vulkan.timeline(profile) if x["kind"] in ("launch", "fill")]
        by_queue = {}
        for each in sorted(work, key=lambda each: each["enqueue_ns"]):
            by_queue.setdefault(each["queue"], []).append(each["start_ns"])
        assert len(by_queue) == queues
        # The queue that got its work last goes first.
        starts = [start for lap in zip(*reversed(by_queue.values()), strict=True) for start in lap]
        assert all(earlier < later + slack_ns for earlier, later in pairwise(starts))
        assert sum(each["kind"] == "launch" for each in work) == 6 * computing
        if "all" in options:
            counts = executions(profile.kernel("branches.comp"), BRANCHES)
            assert counts == times(BRANCHES, 6 * computing)


def check_shared_command_buffer(vulkan, env=None):
    """Runs that may disturb each other have no times, and only the first of them has counts."""
    profile = vulkan.scene("shared", options=["--launches", "all"], env=env)
    assert states_of(profile) == {"completed": 2, "untimed": 400}
    kernel = profile.kernel("branches.comp")
    assert (kernel["launches"], kernel["instrumented_launches"]) == (101, 2)
    assert executions(kernel, BRANCHES) == times(BRANCHES, 2)
    assert "still running on another queue" in json.dumps(kernel["notes"])
    return profile


def check_sudden_end(vulkan, way):
    env = {**vulkan.env, "WAY": way}
    profile = vulkan.warpglass.profile(SCENES, "sudden_end", env=env, check=False, timeout=90)
    assert profile.returncode == 7
    assert states_of(profile) == {"completed": 8}
    assert executions(profile.kernel("branches.comp"), BRANCHES) == times(BRANCHES, 2)


def on_line(rows, shader, mark):
    return [row for row in rows if row["line"] == line_of(shader, mark)]


def check_records(vulkan):
    tools = ["-t", "cachelineprof,simdprof,memorytrace", "--sample", "all"]
    profile = vulkan.scene("indirect", "discard", "quad", options=tools)
    found = profile.kernel("branches.comp")["tools"]
    (load,) = on_line(found["cachelineprof"]["accesses"], "branches.comp", "inside")
    assert (load["lanes"], load["sectors"], load["stride"]) == (1000, 125, 4)
    (store,) = on_line(found["cachelineprof"]["shared_accesses"], "branches.comp", "shared")
    assert (store["wavefronts"], store["ideal_wavefronts"]) == (64, 32)
    (case,) = on_line(found["simdprof"]["lines"], "branches.comp", "default")
    assert case["lane_instructions"] * 128 == case["lane_slots"] * 31.25
    for shader, mark, lanes in (
        ("discard.frag", "kept", CUT["kept"]),
        ("stripes.frag", "stripe", PIXELS // 4),
    ):
        rows = profile.kernel(shader)["tools"]["simdprof"]["instructions"]
        first = on_line(rows, shader, mark)[0]
        assert first["lane_instructions"] == lanes


def check_clocks(vulkan):
    profile = vulkan.scene("once", "quad", options=["-t", "funtime"])
    for shader, lanes in (("branches.comp", 1024), ("stripes.frag", PIXELS)):
        totals = profile.kernel(shader)["tools"]["funtime"]["totals"]
        assert totals["warps"] == lanes
        assert totals["cycles"] > 0
    kernel = vulkan.scene("once", options=["-t", "latency"]).kernel("branches.comp")
    assert any(row["cycles"] > 0 for row in kernel["tools"]["latency"]["lines"])


def check_example(vulkan, name, form):
    size = {"saxpy": 65536, "copies": 4096, "divergence": 4096, "reduction": 65536}.get(name, 64)
    command = [EXAMPLES / name, form, "--size", size, "--repeat", 2]
    profile = vulkan.profile(*command)
    assert profile.report["coverage"]["kernel_share"] == 1
    assert all(kernel["lines"][0]["text"] for kernel in profile.kernels)
    return profile, size


def check_overdraw(vulkan):
    for form, layers in (("slow", 8), ("fixed", 1)):
        profile, size = check_example(vulkan, "overdraw", form)
        shader = profile.kernel("marble.frag")
        assert (shader["stage"], shader["launches"], shader["instrumented_launches"]) == (
            "fragment",
            1024,
            512,
        )
        assert shader["lines"][0]["executions"] == 48 * layers * size * size
