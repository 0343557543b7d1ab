"""Makes a folder of seeds for each parser of parsers.cpp, and the files that go with them.

usage: seeds.py FOLDER
"""

import os
import shutil
import sqlite3
import struct
import subprocess
import sys
from pathlib import Path

from analyze_support import AMD_CLANG
from harness import BUILD_DIR, DATA_DIR, ROOT, Warpglass
from monitor_support import AMD_CARD, CARD, fdinfo, put
from stand_in_collector import SPOOL_HEADER_BYTES

BODY = """
  for (int turn = 0; turn < x[0]; ++turn) {
    switch (x[turn] % 4) {
      case 0: x[1] += 3; break;
      case 1: x[2] = twice(turn); break;
      case 2: return;
    }
  }
}"""
CUDA = """__device__ __noinline__ int twice(int v) { return 2 * v; }
extern "C" __global__ void seed(int* x) {"""
OPENCL = "int twice(int v) { return 2 * v; }\nkernel void seed(global int* x) {"
HOST = """
import sys
from bare_opencl import Device, Loader
loader = Loader()
device = Device(loader, loader.platforms()[0][1])
program, buffer = device.build(device.from_source(sys.argv[1])), device.buffer(bytes(64))
device.launch(device.kernel(program, "seed", [buffer]), [4], [2])
device.read(buffer, 4)
"""
ENGINES = {
    "amdgpu": "drm-engine-gfx:\t{0}000 ns\ndrm-memory-vram:\t{0} KiB\n",
    "xe": "drm-cycles-rcs:\t{0}\ndrm-total-cycles-rcs:\t{0}0\ndrm-engine-capacity-rcs:\t2\n",
}


def output(*command, **settings):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, **settings).stdout


def cuda_tool(name):
    return shutil.which(name) or DATA_DIR / "cuda/bin" / name


def seeds_from_cuda():
    for architecture in ("sm_75", "sm_120", "sm_90"):
        Path("seed.cu").write_text(CUDA + BODY)
        output(cuda_tool("nvcc"), "-cubin", "-lineinfo", f"-arch={architecture}", "seed.cu")
        yield "cubin", Path("seed.cubin").read_bytes()
    yield "listing", output(cuda_tool("nvdisasm"), "-c", "-gi", "seed.cubin")


def seeds_from_amd():
    Path("seed.cl").write_text(OPENCL + BODY)
    for target in ("gfx90a", "gfx1100"):
        output(*AMD_CLANG, f"-mcpu={target}", "-gline-tables-only", "-o", "seed.co", "seed.cl")
        lines = output("llvm-objdump-19", "-d", "seed.co").splitlines(keepends=True)
        # Most of the listing would be padding.
        code = [line for line in lines if b"s_code_end" not in line and b"s_nop" not in line]
        Path("seed.co.txt").write_bytes(b"".join(code))
        yield "code_object", Path("seed.co").read_bytes()
        yield "amd_listing", Path("seed.co.txt").read_bytes()


def seeds_from_intel():
    Path("seed.cl").write_text(OPENCL + BODY)
    naming = ["-output", "seed.zebin", "-output_no_suffix", "--format", "zebin"]
    output("ocloc", "compile", "-file", "seed.cl", "-device", "acm-g10", "-options", "-g", *naming)
    code = ["--dump-section", ".text.seed=seed.code", "seed.zebin", "/dev/null"]
    output("llvm-objcopy-19", *code)
    listing = output("iga64", "-d", "-Xprint-pc", "-Xprint-deps", "-p=12p71", "seed.code")
    Path("seed.zebin.txt").write_bytes(listing)
    yield "zebin", Path("seed.zebin").read_bytes()
    yield "xe_listing", listing


def seeds_from_opencl(folder):
    env = {
        "OCL_ICD_VENDORS": os.environ["WARPGLASS_POCL_ICD"],
        "PYTHONPATH": str(ROOT / "tests/programs/opencl"),
    }
    warpglass = Warpglass(folder, env)
    host = [sys.executable, "-c", HOST, OPENCL + BODY]
    warpglass.command("run", "-qo", "seed.wg", "--capture", "-t", "memorytrace,itrace", "--", *host)
    for (code,) in sqlite3.connect("seed.wg").execute("SELECT bytes FROM code"):
        yield "spirv", code
    for trace in Path("seed.traces").glob("*.wgtrace"):
        yield "trace", output("zstd", "-dc", trace)
    capture = Path("seed.wgc").read_bytes()
    start, size = struct.unpack_from("<QQ", capture, 16)
    yield "capture", output("zstd", "-dc", input=capture[start : start + size])

    shutil.rmtree("killed.wg.spool", ignore_errors=True)
    killing = ["sh", "-c", '"$@"; kill -9 $PPID', "sh", *host]
    warpglass.command(
        "run", "-o", "killed.wg", "-t", "trace", "--sample-rate", 0, "--", *killing, check=False
    )
    (spool,) = Path("killed.wg.spool").glob("*/*.spool")
    yield "spool", spool.read_bytes()[SPOOL_HEADER_BYTES:][:4096].rstrip(b"\0")


def other_seeds(folder):
    yield "shader", (BUILD_DIR / "tests/bin/vulkan/shaders/branches.comp.spv").read_bytes()
    yield "filter", b"_ZN2ns4blurIfEEvPT_\nI:name:blur*,X:hash:12ab\nI:type:CS\nsum_?,I:simd:32"
    put(folder / "root" / CARD, AMD_CARD)
    put(folder / "root/proc/40", {"comm": "game", "fdinfo/3": ""})
    for driver, lines in ENGINES.items():
        yield "fdinfo", "".join(fdinfo(driver, 1, lines.format(n)) for n in (1000, 2000)).encode()


def main():
    folder = Path(sys.argv[1]).resolve()
    os.chdir(folder)
    seeds = [*seeds_from_cuda(), *seeds_from_amd(), *seeds_from_intel()]
    seeds += [*seeds_from_opencl(folder), *other_seeds(folder)]
    for number, (parser, content) in enumerate(seeds):
        Path(parser).mkdir(exist_ok=True)
        Path(parser, f"seed-{number}").write_bytes(content)


if __name__ == "__main__":
    main()
