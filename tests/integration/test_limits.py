"""Code beyond a limit of docs/limits.md is refused with the cause and a remedy."""

import struct

import pytest

from analyze_support import refusal
from harness import DATA_DIR, require
from test_opencl_counts import ARGUMENTS, launch, profile_job

MIB = 1 << 20
AMDGPU = 224


def elf_start(machine, rest=b""):
    return b"\x7fELF\2\1\1".ljust(16, b"\0") + struct.pack("<HHI", 2, machine, 1) + rest


@pytest.mark.parametrize(
    ("name", "start", "mebibytes"),
    [
        ("a.cl", b"kernel", 64),
        ("a.spv", b"\x03\x02\x23\x07", 128),
        ("a.ptx", b".version", 256),
        ("a.cubin", elf_start(190), 512),
        ("a.co", elf_start(AMDGPU), 512),
        ("a.zebin", elf_start(205), 512),
        ("a.fatbin", b"\x50\xed\x55\xba", 4096),
        ("a.so", elf_start(62), 4096),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_analyze_refuses_a_file_one_byte_too_large(warpglass, tmp_path, name, start, mebibytes):
    with (tmp_path / name).open("wb") as file:
        file.write(start)
        file.truncate(mebibytes * MIB + 1)  # A hole, which takes no room.
    said = refusal(warpglass, name, "-t", "sm_90")
    (tmp_path / name).unlink()
    assert f"{name}: " in said
    assert f"larger than the limit of {mebibytes} MiB" in said
    assert ("cuobjdump" if mebibytes == 4096 else "split it") in said


def test_analyze_reads_a_source_at_the_limit_but_not_an_endless_one(warpglass, tmp_path):
    with (tmp_path / "a.txt").open("wb") as file:
        file.truncate(64 * MIB)
    assert "it is not text, SPIR-V" in refusal(warpglass, "a.txt", "-t", "sm_90")
    assert "limit of 64 MiB" in refusal(warpglass, "/dev/zero", "-t", "sm_90")


@pytest.mark.parametrize(("depth", "words"), [(64, "is damaged"), (65, "nests more than 64 deep")])
def test_analyze_bounds_the_nesting_of_metadata(warpglass, tmp_path, depth, words):
    arrays = (b"\x91" * depth + b"\0").ljust(68, b"\0")
    note = struct.pack("<III8s", 7, len(arrays), 32, b"AMDGPU") + arrays
    header = elf_start(AMDGPU, struct.pack("<QQQI6H", 0, 0, 64, 0, 64, 0, 0, 64, 3, 1))
    sections = [(0, 0, 0), (3, 256, 4), (7, 260, len(note))]
    table = b"".join(
        struct.pack("<IIQQQQIIQQ", 0, kind, 0, 0, offset, size, 0, 0, 4, 0)
        for kind, offset, size in sections
    )
    (tmp_path / "a.co").write_bytes(header + table + bytes(4) + note)
    assert words in refusal(warpglass, "a.co")


def test_analyze_passes_on_the_compilers_limit_on_includes(warpglass, tmp_path):
    require((DATA_DIR / "rocm").exists(), "AMD's libraries (run scripts/install analyze)")
    (tmp_path / "a.cl").write_text('#include "a.cl"\n')
    assert "nested too deeply" in refusal(warpglass, "a.cl", "-t", "gfx1100")


def test_a_kernel_beyond_a_limit_runs_unmodified(warpglass):
    pairs = "".join(f"typedef struct {{ t{n} a, b; }} t{n + 1};\n" for n in range(19))
    source = f"""typedef char t0; {pairs}
        kernel void beyond({ARGUMENTS}) {{ out[0] = *(global float*)&((global t19*)in)[n].a; }}
        kernel void within({ARGUMENTS}) {{ out[get_global_id(0)] = in[0] + 1; }}"""
    launches = [launch("beyond", n=0), launch("within")]
    profile = profile_job(warpglass, units=[{"source": source}], launches=launches)
    assert profile.kernel("beyond")["counts"] is None
    assert "more than 1000000 members" in profile.kernel("beyond")["skip_reason"]
    assert "keep like members in arrays" in profile.stderr
    assert profile.kernel("within")["counts"]["flops"] == 1024
