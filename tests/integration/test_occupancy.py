"""`warpglass occupancy` as people use it."""

import re
import shutil
from html.parser import HTMLParser

import pytest

import harness
from occupancy_support import ask, refusal

KERNELS = """
.version 8.8
.target sm_75
.address_size 64
.visible .entry _Z5tiledPf(.param .u64 p) .reqntid 16, 8 {
  .shared .align 4 .b8 tile[5000];
  .reg .b32 %r<3>;
  .reg .b64 %d;
  ld.param.u64 %d, [p];
  mov.u32 %r0, %tid.x;
  mov.u32 %r1, tile;
  mad.lo.u32 %r1, %r0, 4, %r1;
  st.shared.u32 [%r1], %r0;
  bar.sync 5;
  ld.shared.u32 %r2, [%r1+4];
  st.global.u32 [%d], %r2;
  ret;
}
.visible .entry tiled_not(.param .u64 p) .maxntid 256 { ret; }
"""


@pytest.mark.parametrize(
    ("words", "groups", "core", "peak", "average", "limiters"),
    [
        # From Intel's calculator, without its rounding.
        (
            "-d xe2_hpg --units 144 --global 40000 --group 8 --sub-group 16 --shared-mem 24K",
            *(5, 7.8125, 7.8125, 7.7505, ["shared_memory"]),
        ),
        (
            "-d xe2_hpg --units 160 --global 24 --group 8 --shared-mem 1K --barrier",
            *(3, 4.6875, 0.2344, 0.2344, ["warps", "groups", "barriers", "launch_size"]),
        ),
        (
            "-d gen12 --units 96 --global 1M --group 8 --sub-group 8 --barrier",
            *(64, 57.1429, 57.1429, 57.0315, ["barriers"]),
        ),
        (
            "-d xe_hpc_pvc --global 5120000 --group 1024 --shared-mem 9000 --large-grf",
            *(1, 50, 50, 48.8281, ["registers"]),
        ),
        # From cuda_occupancy.h.
        (
            "-d sm_86 --group 32 --registers 41 --shared-mem 12K",
            7,
            *[14.5833] * 3,
            ["shared_memory"],
        ),
        ("-d sm_100 --group 288 --registers 37", 5, *[70.3125] * 3, ["registers"]),
        ("-d sm_75 --group 1 --registers 56", 16, *[50] * 3, ["groups"]),
        # From clang 19.
        ("-d gfx1100 --group 256 --registers 97 --shared-mem 32K", 4, *[50] * 3, ["shared_memory"]),
        ("-d gfx1201 --group 256 --sub-group 64 --registers 168", 4, *[25] * 3, ["registers"]),
        ("-d gfx1030 --group 128 --shared-mem 32K --cu-mode", 2, *[25] * 3, ["shared_memory"]),
    ],
)
def test_known_answers(warpglass, words, groups, core, peak, average, limiters):
    answer = ask(warpglass, words)
    assert (answer["groups_per_core"], answer["limiters"]) == (groups, limiters)
    figures = [answer[f"{name}_occupancy"] for name in ("core", "peak", "average")]
    assert figures == pytest.approx([core, peak, average], abs=0.0001)


def test_devices_are_found_as_people_and_drivers_name_them(warpglass):
    for device, names in {
        ("xe_hpg_dg2_arc", 512): [
            *("0x56A0", "56a0", "0X56a0", "8086:56A0", "a770", "XE-HPG-DG2-ARC"),
            *("Intel® Arc™ A770 Graphics", "Intel(R) Graphics [0x56a0]"),
        ],
        ("xe_hpc_pvc", 1024): ["Intel(R) Data Center GPU Max 1550"],
        ("sm_90", 132): ["SM_90", "sm90", "sm_90a", "9.0", "compute_90", "NVIDIA H100 80GB HBM3"],
        ("sm_90", 114): ["h100-pcie"],
        ("sm_80", 108): ["a100", "NVIDIA A100-SXM4-80GB", "NVIDIA A100 80GB PCIe"],
        ("sm_89", 128): ["4090", "rtx4090", "NVIDIA GeForce RTX 4090"],
        ("gfx90a", 104): ["gfx90a:sramecc+:xnack-", "AMD Instinct MI210"],
        ("gfx1100", 84): ["Radeon RX 7900 XT", "7900xt"],
    }.items():
        for name in names:
            found = ask(warpglass, f"--device '{name}' --group 64")["device"]
            assert (found["family"], found["units"]) == device, name


def test_sizes_are_read_as_people_type_them(warpglass):
    for size in ["1024,512", "1024x512", "1024X512", "1K x 512", "(1024, 512)", "0x400x0x200"]:
        answer = ask(warpglass, f"-d sm_90 --group 10×16 --global '{size}' --shared-mem 1.5kib")
        assert (answer["lanes"], answer["group"]) == ([1024, 512, 1], [10, 16, 1]), size
        assert (answer["shared_bytes"], answer["waves"]["groups"]) == (1536, 103 * 32)


def test_bad_input_names_its_cause(warpglass, tmp_path):
    (tmp_path / "k.cl").write_text("kernel void k() {}")
    for words, cause in {
        "-d sm_90 --group 32x33": "group size is 1056, and the limit on sm_90 is 1024",
        "-d sm_90 --group 1,1,128": "group size in z is 128",
        "-d sm_90 --group 1024 --registers 65": "32 warps, and a core of sm_90 has registers for "
        "only 28",
        "-d sm_90 --group 32 --registers 256": "registers is 256, and the limit on sm_90 is 255",
        "-d sm_90 --group 32 --shared-mem 228K": "the limit on sm_90 is 232448",
        "-d sm_90 --group 32 --shared-mem 49K --no-opt-in": "without the opt-in",
        "-d sm_90 --group 32 --global 32x64K": "groups in y is 65536",
        "-d gen9 --group 4G,4G,4G": "group size is at least",
        "-d gen9 --group 1 --global 4G,4G,4G": "number of groups is at least",
        "-d xe_hpc_pvc --group 1024 --sub-group 16 --large-grf": "large-GRF mode for only 32",
        "-d B580 --group 64 --sub-group 8": "no sub-group size of 8",
        "-d B580 --group 64 --units 4": "one core of xe2_hpg has 8 XVEs",
        "-d B580 --group 64 --units 0": "--units cannot be 0",
        "-d sm_90 --group 64 --large-grf": "--large-grf is for xe_hpc_pvc",
        "-d sm_90 --group 64 --registers=-1": "--registers takes a whole number",
        "-d sm_90 --group 64 --global 1,048,576": "no commas for thousands",
        "-d sm_90 --group 1,2,3,4": "one to three sizes",
        "-d sm_90 --group 0": "above 0",
        "-d sm_90": "no group size",
        "-d sm_90 --group 64 --format xml": "text, json or html",
        "-d sm_91 --group 64": "did you mean sm_90",
        "-d gfx110 --group 64": "did you mean gfx1100, gfx1101",
        "-d hopper --group 64": "did you mean sm_90?",
        "-d 'rtx 4095' --group 64": "did you mean RTX 4090",
        "-d '' --group 64": "no device named ''",
        "-d 1002:56a0 --group 64": "no device named",
        "-d 'UHD Graphics' --group 64": "0x8A56 (gen11, 32 XVEs)",
        "k.cl -d sm_90 --group 64 -x fortran": "k.cl: there is no language named",
        "none.cubin --group 64": "none.cubin",
        "--sysroot . --group 64": "no GPU was found",
    }.items():
        assert cause in refusal(warpglass, words)


def write(root, files):
    for path, text in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text)


def test_the_card_in_the_machine_is_the_default(warpglass, tmp_path):
    def card(folder, pci_id, revision="0x00", kind="30000"):
        event = f"PCI_CLASS={kind}\nPCI_ID={pci_id}\n"
        write(tmp_path / "sys" / folder, {"uevent": event, "revision": revision + "\n"})

    def found():
        device = ask(warpglass, "--sysroot . --group 64")["device"]
        return device["name"], device["units"]

    card("class/drm/card0/device", "1A03:2000")
    assert "not a known one: PCI ID 1a03:2000" in refusal(warpglass, "--sysroot . --group 64")
    card("class/drm/card1/device", "8086:56A5")
    assert found() == ("Intel Arc A380", 128)
    card("bus/pci/devices/0000:00:02.0", "8086:9A49")
    card("bus/pci/devices/0000:01:00.0", "8086:0BD5", kind="20000")
    card("bus/pci/devices/0000:03:00.0", "1002:744C", "0xcc")
    assert found() == ("AMD RX 7900 XT", 84)
    node = "simd_count 440\nsimd_per_cu 4\ngfx_target_version 90010\n"
    write(tmp_path / "sys/class/kfd/kfd/topology/nodes", {"0/properties": "", "1/properties": node})
    assert found() == ("AMD gfx90a", 110)
    write(tmp_path / "proc/driver/nvidia/gpus", {"0/information": "Model: \t\t NVIDIA H200\n"})
    assert found() == ("NVIDIA H200", 132)


def test_nvidias_driver_is_asked_where_files_say_nothing(warpglass, build_dir):
    if shutil.which("nvidia-smi"):
        pytest.skip("this machine has a card of its own")
    mock = {"LD_LIBRARY_PATH": str(build_dir / "tests/lib/self_test"), "MOCK_SM": "89"}
    device = ask(warpglass, "--group 64", env={**mock, "MOCK_CORES": "500"})["device"]
    assert (device["name"], device["family"], device["units"]) == ("NVIDIA Mock", "sm_89", 500)


def test_the_text_says_what_to_change(warpglass):
    words = ["-d", "H100", "--group", "16x16", "--global", "1Kx1K", "--registers", "40"]
    plain = {"COLUMNS": "80", "LC_ALL": "C"}
    text = warpglass.command("occupancy", *words, "--shared-mem", "36K", env=plain).stdout
    assert text.isascii()
    assert max(map(len, text.splitlines())) <= 80
    for said in [
        "theoretical 75% a core has room for 6 groups: 48 of its 64 warps",
        "Limited by: registers and shared memory",
        "To raise it: registers from 40 to 32 and shared memory from 36 KiB to 32,256 B: 87.5%",
        "5 full waves of 792 groups, then a tail of 136 at 12.9% occupancy",
        *(f"Occupancy by {axis}" for axis in ("group size", "registers", "shared memory", "wave")),
    ]:
        assert said in " ".join(text.split())
    assert "+----^---------------------------" in text  # The fifth step of 8 registers.


def test_the_list_has_every_name_and_source(warpglass):
    text = warpglass.command("occupancy", "--list", env={"COLUMNS": "80"}).stdout
    for family in ask(warpglass, "--list")["families"]:
        assert family["source"] in " ".join(text.split())
        for name in [family["name"], *(product["name"] for product in family["products"])]:
            assert name in text


class Tags(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.found = []
        self.feed(page)

    def handle_starttag(self, tag, attrs):
        self.found.append(tag)
        assert not {"src", "href"} & dict(attrs).keys()


def assemble(warpglass, target, *options):
    """Writes k.cubin, and returns what ptxas says of it."""
    ptxas = shutil.which("ptxas", path=harness.DATA_DIR / "cuda/bin") or shutil.which("ptxas")
    harness.require(ptxas, "ptxas (run scripts/install cuda)")
    (warpglass.folder / "k.ptx").write_text(KERNELS)
    return warpglass.plain(ptxas, "-v", "-arch", target, "k.ptx", "-o", "k.cubin", *options).stderr


@pytest.mark.parametrize("target", ["sm_75", "sm_86", "sm_90", "sm_100", "sm_120"])
def test_a_cubin_gives_the_compilers_figures(warpglass, target):
    said = assemble(warpglass, target)
    used = r"function '(\w+)'.*?Used (\d+) registers, used (\d+) barriers(?:, (\d+) bytes smem)?"
    kernels = re.findall(used, said, re.S)
    assert len(kernels) == 2
    for name, *figures in kernels:
        answer = ask(warpglass, f"k.cubin --kernel {name}")
        assert answer["device"]["family"] == target
        ours = [answer["registers"], answer["barriers"], answer["shared_bytes"]]
        assert ours == [int(figure or 0) for figure in figures]
        assert answer["group"] == ([256, 1, 1] if name == "tiled_not" else [16, 8, 1])


def test_cubins_that_cannot_be_used_say_why(warpglass, tmp_path):
    assemble(warpglass, "sm_90")
    assert ask(warpglass, "k.cubin -k tiled --shared-mem 9K")["shared_bytes"] == 9216
    assert "--kernel: tiled(float*) or tiled_not" in refusal(warpglass, "k.cubin")
    assert "no kernels named 'other'" in refusal(warpglass, "k.cubin -k other")
    assert "exactly 16x8" in refusal(warpglass, "k.cubin -k tiled --group 128")
    assert "at most 256" in refusal(warpglass, "k.cubin -k tiled_not --group 512")
    assert "nothing about AMD" in refusal(warpglass, "k.cubin -k tiled -d gfx942")
    assert "overwrite" in refusal(warpglass, "k.cubin -k tiled -o k.cubin")
    (tmp_path / "cut.cubin").write_bytes((tmp_path / "k.cubin").read_bytes()[:900])
    assert "cut.cubin: " in refusal(warpglass, "cut.cubin --group 64")
    assemble(warpglass, "sm_90", "--compile-only")
    assert "not linked" in refusal(warpglass, "k.cubin -k tiled")


def test_the_page_stands_alone_and_keeps_names_as_text(warpglass, tmp_path):
    assemble(warpglass, "sm_90")
    cubin = tmp_path / "k.cubin"
    cubin.write_bytes(cubin.read_bytes().replace(b"tiled_not", b"<script>\x1b"))
    warpglass.command("occupancy", cubin, "-k", "script", "--global", "1M", "-o", "page.html")
    page = (tmp_path / "page.html").read_text()
    tags = Tags(page).found
    assert (tags.count("svg"), tags.count("circle"), tags.count("script")) == (4, 3, 0)
    assert "&#60;script&#62;" in page
    assert "\x1b" not in page
