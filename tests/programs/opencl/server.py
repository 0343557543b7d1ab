"""Does what each line of its input says, and answers it: `launch KERNEL TIMES` or `wait`."""

import os
import sys

# A kernel from another server's cached binary would be listed apart from its source's.
os.environ["PYOPENCL_NO_CACHE"] = "1"

import numpy as np  # noqa: E402
import pyopencl as cl  # noqa: E402

SOURCE = """
kernel void first(global int* x) { x[get_global_id(0)] += 1; }
kernel void second(global int* x) { x[get_global_id(0)] += 2; }
// It must outlast the call of `stop`, and end well within the 5 s that `stop` waits.
kernel void slow(global volatile int* x) { for (int i = 0; i < 1000000; ++i) x[0] += 1; }
"""

context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
queue = cl.CommandQueue(context)
kernels = {
    kernel.function_name: kernel for kernel in cl.Program(context, SOURCE).build().all_kernels()
}
values = np.zeros(128, np.int32)
buffer = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=values)
for line in sys.stdin:
    word, *rest = line.split()
    if word == "launch":
        for _ in range(int(rest[1])):
            kernels[rest[0]](queue, values.shape, (64,), buffer)
        queue.flush()
    else:
        queue.finish()
    # One write, since several servers may share the pipe.
    print("ok\n", end="", flush=True)
cl.enqueue_copy(queue, values, buffer)
print("end", values[1])
