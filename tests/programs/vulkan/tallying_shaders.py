"""Runs the random kernels of ../opencl/tallying_kernels.py as compute shaders, and prints the same.

usage: tallying_shaders.py SEED KERNELS SCENES_PROGRAM
"""

import json
import re
import subprocess
import sys
from pathlib import Path

from tallying_kernels import GROUP, LANES, MOST_MARKS, Writer, add_numbered, outcome

PRELUDE = [
    "#version 460",
    f"layout(local_size_x = {GROUP}) in;",
    f"layout(binding = 0) buffer Words {{ uint outs[{LANES}]; uint tallies[]; }};",
    f"shared uint shelf[{GROUP}];",
]
TO_GLSL = {
    r"kernel void .*": "void main() {",
    r"^(local|global) .*|__attribute__\S*|global volatile uint\* tally, |tally, |\(uint\)": "",
    r"tally\[": f"tallies[get_global_id(0) * {MOST_MARKS} + ",
    r"out\[": "outs[",
    r"& 1": "% 2 == 1",
    r"CLK_LOCAL_MEM_FENCE": "",
    r"get_global_id\(0\)": "gl_GlobalInvocationID.x",
    r"get_local_id\(0\)": "gl_LocalInvocationID.x",
    r"get_group_id\(0\)": "gl_WorkGroupID.x",
}


def to_glsl(line):
    for pattern, replacement in TO_GLSL.items():
        line = re.sub(pattern, replacement, line)
    return line


def main():
    writer = Writer(int(sys.argv[1]))
    marked_lines = {}
    for index in range(int(sys.argv[2])):
        name, source = f"k{index}.comp", list(PRELUDE)
        marked_lines[name] = add_numbered(writer.kernel(f"k{index}"), source)
        Path(name).write_text("\n".join(map(to_glsl, source)))
        compiling = ["--quiet", "-g", "--target-env", "vulkan1.2", "-o", f"{name}.spv", name]
        subprocess.run(["glslangValidator", *compiling], check=True, stdout=sys.stderr)
    subprocess.run([sys.argv[3], "tallying"], check=True, stdout=sys.stderr)
    found = {}
    for name, marks in marked_lines.items():
        words = Path(f"{name}.out").read_bytes()
        found[name] = outcome(words[: 4 * LANES], words[4 * LANES :], marks)
    print(json.dumps(found))


if __name__ == "__main__":
    main()
