"""Launches a kernel on each of two devices; the second waits for the first."""

import os

os.environ["PYOPENCL_NO_CACHE"] = "1"

import numpy as np  # noqa: E402
import pyopencl as cl  # noqa: E402

SOURCE = """kernel void on_first(global int* x) { x[get_global_id(0)] += 1; }
kernel void on_second(global int* x) { x[get_global_id(0)] *= 3; }"""

context = cl.Context(cl.get_platforms()[0].get_devices())
program = cl.Program(context, SOURCE).build()
values = np.ones(64, np.int32)
buffer = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=values)
first, second = (cl.CommandQueue(context, device) for device in context.devices)
added = program.on_first(first, (64,), (64,), buffer)
first.flush()
program.on_second(second, (64,), (64,), buffer, wait_for=[added])
cl.enqueue_copy(second, values, buffer)
print(values.sum())
