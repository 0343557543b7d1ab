"""Makes random kernels that tally their own statements, runs them, and prints what they give.

usage: tallying_kernels.py SEED KERNELS
"""

import hashlib
import json
import random
import struct
import sys
from pathlib import Path

from bare_opencl import Device, Loader

GROUP = 80
LANES = 3 * GROUP
MOST_MARKS = 256
MARK = "tally[MARK] += 1;"
PARAMETERS = "global volatile uint* tally, uint v"


class Writer:
    """Each of its methods gives a list of lines."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.callees = []

    def number(self, low=2, high=9):
        return self.random.randint(low, high)

    def condition(self):
        by_lane = f"(v >> {self.number(0)}) % {self.number()} < {self.number(1, 2)}"
        return self.random.choice([by_lane] * 4 + ["get_local_id(0) < 40", "get_group_id(0) & 1"])

    def statement(self, depth, leave, in_loop):
        def body(loops=in_loop):
            return ["{", *self.statements(self.number(1, 2), depth - 1, leave, loops), "}"]

        def switch():
            lines = ["switch (v % 5) {"]
            for label in ("case 0:", "case 1:", "case 3:", "default:"):
                lines += [label, *body(), self.random.choice(["break;", "break;", ""])]
            return [*lines, "}"]

        def loop():
            turn = f"turn{depth}"
            if self.number(0, 1):
                return [f"for (uint {turn} = v % 4; {turn} > 0; --{turn})", *body(True)]
            start = f"{{ uint {turn} = v % 3; do"
            return [start, *body(True), f"while ({turn}-- > 0); }}"]

        kinds = [lambda: [f"v = v * {2 * self.number(1, 99) + 1} + {self.number()};"]]
        for jump in [leave] + ["break;", "continue;"] * in_loop:
            if jump:
                kinds.append(lambda jump=jump: [f"if ({self.condition()}) {{", MARK, jump, "}"])
        if self.callees:
            kinds.append(lambda: [f"v += {self.random.choice(self.callees)}(tally, v);"])
        if depth > 0:
            kinds += [
                lambda: [f"if ({self.condition()})", *body()],
                lambda: [f"if ({self.condition()})", *body(), "else", *body()],
                loop,
                loop,
                switch,
            ]
        return [*self.random.choice(kinds)(), MARK]

    def statements(self, count, depth, leave, in_loop=False):
        return [line for _ in range(count) for line in self.statement(depth, leave, in_loop)]

    def exchange(self):
        fence = "barrier(CLK_LOCAL_MEM_FENCE);"
        swap = ["shelf[get_local_id(0)] = v;", fence, MARK, f"v += shelf[v % {GROUP}];", fence]
        turns = f"get_group_id(0) + {self.number(0, 2)}"
        return [f"for (uint turn = {turns}; turn > 0; --turn) {{", *swap, "}"]

    def kernel(self, name):
        lines, self.callees = [], []
        for index in range(self.number(0, 2)):
            inlining = self.random.choice(["", "__attribute__((noinline))"])
            lines += [f"{inlining} uint {name}_{index}({PARAMETERS}) {{", MARK]
            lines += [*self.statements(2, 1, "return v + 1;"), "return v; }"]
            self.callees.append(f"{name}_{index}")
        leave = "out[get_global_id(0)] = v; return;"
        lines += [
            f"kernel void {name}(global uint* out, global uint* tallies) {{",
            f"local uint shelf[{GROUP}];",
            f"global volatile uint* tally = tallies + get_global_id(0) * {MOST_MARKS};",
            f"uint v = (uint)get_global_id(0) * 2654435761u >> {self.number(3, 9)};",
        ]
        # No lane may leave before the last barrier.
        for _ in range(self.number(0, 1)):
            lines += self.statements(1, self.number(1, 2), None) + self.exchange()
        lines += [*self.statements(self.number(1, 3), self.number(1, 3), leave), leave, "}"]
        return lines if lines.count(MARK) <= MOST_MARKS else self.kernel(name)


def add_numbered(lines, source):
    """Adds a kernel to `source`, with a number for each mark, and returns the marks' lines."""
    marks = []
    for line in lines:
        source.append(line.replace("MARK", str(len(marks))))
        if line == MARK:
            marks.append(len(source))
    return marks


def outcome(out, tallies, marks):
    words = struct.unpack(f"{LANES * MOST_MARKS}I", tallies)
    return {
        "digest": hashlib.sha256(out + tallies).hexdigest(),
        "lanes": LANES,
        "tallies": [[line, sum(words[index::MOST_MARKS])] for index, line in enumerate(marks)],
    }


def main():
    seed, count = map(int, sys.argv[1:])
    writer = Writer(seed)
    source, marked_lines = [], {}
    for name in (f"k{index}" for index in range(count)):
        marked_lines[name] = add_numbered(writer.kernel(name), source)
    text = "\n".join(source)
    Path("random.cl").write_text(text)
    loader = Loader()
    device = Device(loader, loader.platforms()[0][1])
    program = device.build(device.from_source(text), "-w")
    found = {}
    for name, marks in marked_lines.items():
        out, tallies = device.buffer(bytes(4 * LANES)), device.buffer(bytes(4 * LANES * MOST_MARKS))
        device.launch(device.kernel(program, name, [out, tallies]), [LANES], [GROUP])
        raw = device.read(tallies, 4 * LANES * MOST_MARKS)
        found[name] = outcome(device.read(out, 4 * LANES), raw, marks)
    print(json.dumps(found))


if __name__ == "__main__":
    main()
