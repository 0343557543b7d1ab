"""The Vulkan layer on lavapipe, with Khronos's validation layer below it."""

import json
import re
import shutil
import signal
import struct
from pathlib import Path

import pytest

import vulkan_checks as checks
from harness import DATA_DIR, ROOT, require
from marked_lines import range_tree
from vulkan_checks import BRANCHES, SCENES, complaints, executions, on_lavapipe, with_fault

# Debian 12's lavapipe lacks what these need.
NEED_NEWER = ["mesh", "rays", "demote", "coverage_on", "coverage_in_libraries"]
EXAMPLES = sorted({path.parent.name for path in ROOT.glob("examples/*/*.comp")})


@pytest.fixture
def vulkan(warpglass):
    return on_lavapipe(warpglass)


@pytest.fixture
def newer(warpglass):
    found = on_lavapipe(warpglass, DATA_DIR / "mesa/share", "a recent lavapipe")
    found.env["LD_PRELOAD"] = str(DATA_DIR / "mesa/lib/libstdc++.so.6")
    return found


@pytest.mark.parametrize("scene", [name for name in checks.CLOSED_FORMS if name not in NEED_NEWER])
def test_counts_equal_closed_forms(vulkan, scene):
    checks.check_closed_form(vulkan, scene)


@pytest.mark.parametrize("scene", [*NEED_NEWER, "libraries"])
def test_newer_stages_equal_closed_forms(newer, scene):
    checks.check_closed_form(newer, scene)


def test_shader_objects_equal_closed_forms(newer):
    newer.env["VK_INSTANCE_LAYERS"] = ""  # It is older than they are.
    twice = {"branches.comp": checks.times(BRANCHES, 2)}
    profile = checks.check_closed_form(newer, "objects_dispatched", twice)
    assert profile.kernel("branches.comp")["timing"]["samples"] == 3
    drawn = {**checks.QUAD, "quad.vert": {"entry": 8}, "discard.frag": checks.CUT}
    checks.check_closed_form(newer, "objects_drawn", drawn)


def test_newer_binding_commands_are_followed(newer):
    newer.env["VK_INSTANCE_LAYERS"] = ""
    checks.check_closed_form(newer, "newer_binds", {"branches.comp": BRANCHES})


def with_float_controls(code):
    """Adds what SPV_KHR_float_controls2 brings, which Debian 12's SPIRV-Tools cannot read."""
    words = list(struct.unpack(f"{len(code) // 4}I", code))
    header, ops, at = words[:5], [], 5
    while at < len(words):
        ops.append(words[at : at + (words[at] >> 16)])
        at += words[at] >> 16

    def place(opcode):
        return next(i for i, op in enumerate(ops) if op[0] & 0xFFFF == opcode)

    def insert(where, opcode, *operands):
        ops.insert(where, [(len(operands) + 1) << 16 | opcode, *operands])

    entry, real, whole, quotient = (
        ops[place(opcode)][n] for opcode, n in ((15, 2), (22, 1), (21, 1), (136, 2))
    )
    flags = header[3]
    header[3] += 1
    insert(place(54), 43, whole, flags, 0)
    insert(place(71), 71, quotient, 40, 0x70000)
    insert(place(16), 331, entry, 6028, real, flags)
    insert(place(11), 10, *struct.unpack("6I", b"SPV_KHR_float_controls2\0"))
    insert(0, 17, 6029)
    words = header + [word for op in ops for word in op]
    return struct.pack(f"{len(words)}I", *words)


def test_a_twin_keeps_hints_that_are_newer_than_our_tools(newer, tmp_path):
    shutil.copytree(SCENES.parent, tmp_path / "own")
    module = tmp_path / "own/shaders/stripes.frag.spv"
    module.write_bytes(with_float_controls(module.read_bytes()))
    profile = newer.profile(tmp_path / "own/scenes", "quad", env=with_fault("hints"))
    assert executions(profile.kernel("stripes.frag"), checks.STRIPES) == checks.STRIPES
    assert profile.stdout.count("hints: capability mode decoration\n") == 2


def test_rays_are_recorded_and_clocked(newer):
    tools = newer.scene("rays", options=["-t", "memorytrace,funtime"]).kernel("grid.rgen")["tools"]
    assert tools["memorytrace"]["totals"]["records"] == 128
    assert tools["funtime"]["totals"]["warps"] == 128


def test_the_validation_layer_is_listening(vulkan):
    profile = vulkan.scene("once", "reserved_flag")
    assert complaints(profile) == {"VUID-VkSemaphoreCreateInfo-flags-zerobitmask"}


def test_a_reused_command_buffer_gives_clean_times_and_exact_bytes(vulkan):
    kernel = vulkan.scene("reused").kernel("branches.comp")
    assert (kernel["launches"], kernel["timing"]["samples"], kernel["stage"]) == (20, 17, "compute")
    assert [(shape["lanes"], shape["group"]) for shape in kernel["shapes"]] == [
        ([1024, 1, 1], [64, 1, 1])
    ]
    counts = kernel["counts"]
    assert (counts["global_load_bytes"], counts["global_store_bytes"]) == (12000, 12000)


@pytest.mark.parametrize(("launches", "counted"), [("all", 20), ("3-5", 3)])
@pytest.mark.parametrize("scene", ["in_flight", "repeats"])
def test_launches_are_counted_as_chosen(vulkan, scene, launches, counted):
    kernel = vulkan.scene(scene, options=["--launches", launches]).kernel("branches.comp")
    assert (kernel["instrumented_launches"], kernel["notes"]) == (counted, [])
    assert executions(kernel, BRANCHES) == checks.times(BRANCHES, counted)


def test_a_launch_without_a_counted_form_is_made_up_for(vulkan):
    vulkan.env["VK_INSTANCE_LAYERS"] = ""
    events = vulkan.timeline(vulkan.scene("long_run"))
    launches = [each for each in events if each["kind"] == "launch"]
    assert [n for n, each in enumerate(launches, 1) if each["instrumented"]] == [1, 4, 16, 65]


def test_constants_tell_shaders_apart(vulkan):
    kernels = vulkan.scene("once", "more_turns").kernels
    assert sorted(executions(each, ["loop"])["loop"] for each in kernels) == [5000, 9000]


def test_each_draw_has_its_own_results(vulkan):
    profile = vulkan.scene("hidden", options=["--per", "launch"])
    launches = profile.kernel("stripes.frag")["tools"]["hotspots"]["slices"]["launch"]
    totals = [each["tables"]["totals"]["lane_instructions"] for each in launches]
    assert sum(totals) == profile.kernel("stripes.frag")["counts"]["lane_instructions"]
    assert totals == [totals[0], 3 * totals[0], 0]


def test_a_filter_chooses_a_stage(vulkan):
    profile = vulkan.scene("quad", "once", options=["--filter", "I:type:PS"])
    assert [each["name"] for each in profile.kernels if each["counts"]] == ["stripes.frag"]
    assert executions(profile.kernel("stripes.frag"), checks.STRIPES) == checks.STRIPES
    assert "--filter" in profile.kernel("quad.vert")["skip_reason"]


def test_a_scope_chooses_groups(vulkan):
    profile = vulkan.scene("once", "quad", options=["--thread-group-scope", "X:min:2:max:3"])
    assert executions(profile.kernel("branches.comp"), ["entry"]) == {"entry": 128}
    assert executions(profile.kernel("stripes.frag"), checks.STRIPES) == checks.STRIPES


def test_times_are_on_the_hosts_clock(vulkan):
    checks.check_times_lie_between_submit_and_wait(vulkan)


def test_a_draw_has_the_time_of_its_shading(vulkan):
    events = vulkan.timeline(vulkan.scene("slow_draws", options=["-t", "trace"]))
    draws = [each for each in events if each["name"] == "slow.frag"][1:]  # The first compiles.
    assert any(each["duration_ns"] > each["start_ns"] - each["enqueue_ns"] for each in draws)


def test_tools_that_record(vulkan):
    checks.check_records(vulkan)


def test_tools_that_read_the_clock(vulkan):
    checks.check_clocks(vulkan)


def test_labels_and_names(vulkan):
    profile = vulkan.scene("labelled")
    shader = "physics </script>.comp"
    assert range_tree(profile.report) == {
        "frame": (1, {shader: 3}),
        "frame/weights": (1, {}),
        "frame/update": (1, {shader: 2}),
        "frame/update/inner": (1, {shader: 1}),
    }
    assert [(each["kind"], each["bytes"]) for each in profile.report["copies"]] == [
        ("copy_to_device", 400)
    ]
    events = vulkan.timeline(profile)
    (inner,) = (each for each in events if each["name"] == "inner")
    second = [each for each in events if each["kind"] == "launch"][1]
    assert inner["start_ns"] == second["start_ns"]


@pytest.mark.parametrize("name", EXAMPLES)
def test_examples_are_counted(vulkan, name):
    profile, size = checks.check_example(vulkan, name, "slow")
    if name == "matmul":
        assert profile.kernels[0]["counts"]["flops"] == 2 * size**3


def test_examples_get_advice(vulkan):
    for name, rule in (("strided", "uncoalesced_access"), ("transpose", "bank_conflicts")):
        for form in ("slow", "fixed"):
            profile = vulkan.profile(checks.EXAMPLES / name, form, "--size", 512, "--repeat", 2)
            rules = [each["rule"] for each in profile.report["advice"]]
            assert (rule in rules) == (form == "slow"), rules


def test_no_wait_is_called_needless(vulkan):
    """The host may have read mapped memory after it, which no call shows."""
    profile = vulkan.scene("polled", options=["-t", "trace"])
    assert profile.kernel("branches.comp")["launches"] == 20
    assert "needless_waits" not in [each["rule"] for each in profile.report["advice"]]


def test_hidden_fragments_are_not_counted(vulkan):
    checks.check_overdraw(vulkan)


def test_full_push_constants_leave_a_shader_timed(vulkan):
    profile = vulkan.scene("no_room", "quad")
    assert "no room" in profile.kernel("branches.comp")["skip_reason"]
    assert profile.kernel("branches.comp")["timing"]["samples"] == 1
    assert profile.kernel("stripes.frag")["counts"]


def test_an_invalid_module_goes_to_the_driver_untouched(vulkan, tmp_path):
    shutil.copytree(SCENES.parent, tmp_path / "own")
    module = tmp_path / "own/shaders/branches.comp.spv"
    # A name for an id that nothing defines, which drivers pass over.
    code = module.read_bytes()
    main = re.search(b"\x05\x00\x04\x00....main", code).start()
    bound = int.from_bytes(code[12:16], "little")
    name = b"\x05\x00\x03\x00" + code[12:16] + b"x\0\0\0"
    module.write_bytes(
        code[:12] + (bound + 1).to_bytes(4, "little") + code[16:main] + name + code[main:]
    )
    kernel = vulkan.profile(tmp_path / "own/scenes", "once").kernel("branches.comp")
    assert "not valid SPIR-V" in kernel["skip_reason"]
    assert "spirv-val" in kernel["skip_remedy"]
    assert kernel["timing"]["samples"] == 1


@pytest.mark.parametrize(
    ("fault", "reason"), [("no_int64", "lacks shaderInt64"), ("refusal", "refused the features")]
)
def test_a_device_that_lacks_a_feature_is_traced(vulkan, fault, reason):
    kernel = vulkan.scene("reused", env=with_fault(fault)).kernel("branches.comp")
    assert reason in kernel["skip_reason"]
    assert kernel["timing"]["samples"] == 20


def test_a_device_without_calibration_is_placed_by_its_submits(vulkan):
    checks.check_times_lie_between_submit_and_wait(vulkan, with_fault("uncalibrated"))


def test_on_a_card_the_host_reads_the_times_of_what_runs_once(vulkan):
    env = with_fault("card", validated=True)
    profile = vulkan.scene("once", "two_views", "hidden", options=["-t", "trace"], env=env)
    assert profile.report["commands"]["untimed"] == profile.report["commands"]["absurd"] == 0
    assert profile.kernel("stripes.frag")["timing"]["samples"] == 4
    assert profile.kernel("branches.comp")["timing"]["min_ns"] > 0


def test_the_driver_tells_of_its_machine_code(vulkan):
    profile = vulkan.scene("once", options=["--dump-isa"], env=with_fault("telling"))
    (figure,) = profile.kernel("branches.comp")["driver_statistics"]
    assert (figure["name"], figure["value"]) == ("Registers", 24)
    (before,) = Path(profile.path).with_suffix(".isa").glob("*.before.spvasm")
    listing = before.with_name(before.name.replace("before.spvasm", "driver.txt"))
    assert listing.read_text() == "= CS\n== Assembly\ns_endpgm\n"


def test_a_lost_device_ends_with_a_whole_report(vulkan):
    env = {**vulkan.env, **with_fault("lost")}
    profile = vulkan.warpglass.profile(SCENES, "long_run", env=env, check=False)
    assert profile.returncode == 1
    assert "Vulkan error -4" in profile.stderr
    assert "device was lost" in profile.stderr
    kernel = profile.kernel("branches.comp")
    assert (kernel["launches"], kernel["untimed_launches"]) == (3, 1)
    assert executions(kernel, BRANCHES) == BRANCHES


def test_two_devices_on_one_gpu_are_one_in_the_report(vulkan):
    profile = vulkan.scene("two_devices", options=["--launches", "all"])
    assert len(profile.report["devices"]) == 1
    assert executions(profile.kernel("branches.comp"), BRANCHES) == checks.times(BRANCHES, 2)


def test_a_second_device_may_be_left_open_at_exit(vulkan):
    assert executions(vulkan.scene("left_open").kernel("branches.comp"), BRANCHES) == BRANCHES


def test_a_killed_program_keeps_its_counts(vulkan):
    profile = vulkan.warpglass.profile(SCENES, "killed", env=vulkan.env, check=False)
    assert profile.returncode == 128 + signal.SIGKILL
    assert executions(profile.kernel("branches.comp"), BRANCHES) == BRANCHES


def test_ffmpegs_filters_give_the_same_video(vulkan):
    require(shutil.which("ffmpeg"), "ffmpeg")
    filters = "format=rgba,hwupload,avgblur_vulkan,hflip_vulkan,hwdownload,format=rgba"
    profile = vulkan.profile(
        *("ffmpeg", "-v", "error", "-init_hw_device", "vulkan=v", "-filter_hw_device", "v"),
        *("-f", "lavfi", "-i", "testsrc=s=128x96:d=0.2", "-vf", filters, "-f", "md5", "-"),
        options=["--launches", "all"],
    )
    assert [kernel["instrumented_launches"] for kernel in profile.kernels] == [5, 5, 5]
    for kernel in profile.kernels:
        rows = kernel["tools"]["hotspots"]["instructions"]
        assert sum(row["lanes"] for row in rows if row["opcode"] == "OpImageWrite") == 5 * 128 * 96


def test_vkcube_has_frames(vulkan):
    require(shutil.which("vkcube") and shutil.which("xvfb-run"), "vkcube and Xvfb")
    command = ["xvfb-run", "-a", "vkcube", "--c", 20]
    plain = vulkan.warpglass.plain(*command, env=vulkan.env)
    profile = vulkan.warpglass.profile(*command, env=vulkan.env)
    assert complaints(profile) <= complaints(plain)
    by_stage = {kernel["stage"]: kernel for kernel in profile.kernels}
    assert [kernel["launches"] for kernel in profile.kernels] == [20, 20]
    # Twelve triangles, in each of the three counted frames.
    assert by_stage["vertex"]["tools"]["hotspots"]["instructions"][0]["lanes"] == 3 * 36
    assert by_stage["fragment"]["counts"]["lane_instructions"] > 0
    (frames,) = profile.report["frames"]
    assert frames["count"] == 19
    assert "19 frames, " in profile.stderr


def test_direct3d_is_counted_through_vkd3d(vulkan):
    require(shutil.which("vkd3d-triangle") and shutil.which("xvfb-run"), "vkd3d's demos and Xvfb")
    # It runs until its window is closed.
    command = ["xvfb-run", "-a", "timeout", 4, "vkd3d-triangle"]
    profile = vulkan.warpglass.profile(*command, env=vulkan.env, check=False)
    assert complaints(profile) <= complaints(
        vulkan.warpglass.plain(*command, env=vulkan.env, check=False)
    )
    by_stage = {kernel["stage"]: kernel for kernel in profile.kernels}
    vertex = by_stage["vertex"]
    lanes = vertex["tools"]["hotspots"]["instructions"][0]["lanes"]
    assert lanes == 3 * vertex["instrumented_launches"] > 0
    assert by_stage["fragment"]["counts"]["lane_instructions"] > 0


@pytest.mark.parametrize(("program", "frames"), [("vkcube", 8), ("vkd3d-triangle", 1)])
def test_counted_pictures_equal_the_plain_ones(vulkan, tmp_path, program, frames):
    require(shutil.which(program) and shutil.which("xvfb-run"), f"{program} and Xvfb")
    command = ["xvfb-run", "-a", "-s", "-screen 0 640x640x24 -fbdir .", program]
    env = {**vulkan.env, **with_fault("freeze"), "FRAMES": str(frames)}

    def picture_in(folder):
        return memoryview((folder / "picture").read_bytes()[-640 * 640 * 4 :]).cast("I")

    # In a folder of its own, since Xvfb deletes its screen's file only after xvfb-run has ended.
    (tmp_path / "plain").mkdir()
    vulkan.warpglass.plain(*command, env=env, timeout=60, cwd=tmp_path / "plain")
    plain = picture_in(tmp_path / "plain")
    assert len(set(plain)) > 100
    profile = vulkan.warpglass.profile(*command, env=env, options=["--launches", "all"])
    assert [kernel["instrumented_launches"] for kernel in profile.kernels] == [frames, frames]
    assert sum(a != b for a, b in zip(picture_in(tmp_path), plain, strict=True)) == 0


def test_doctor_and_devices_know_lavapipe(vulkan):
    env = {**vulkan.env, "VK_INSTANCE_LAYERS": ""}
    assert (
        "Vulkan programs can be traced and counted."
        in vulkan.warpglass.command("doctor", env=env).stdout
    )
    profile = vulkan.scene("once", options=["--device", "llvmpipe", "--ceilings", "again"])
    assert profile.kernel("branches.comp")["counts"]
    assert "neither shows this device" in json.dumps(profile.report)
    assert profile.report["notices"] == []
