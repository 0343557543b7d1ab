"""Uses a profiler of its own between other work, and prints what that profiler saw."""

import ctypes
import sys
import tempfile
import time
from pathlib import Path


def torch_profiler(warm):
    import torch

    def work(function, times):
        x = torch.empty(1 << 16, device="cuda")
        for _ in range(times):
            function(x)
        torch.cuda.synchronize()

    if warm:
        work(torch.sin, 10)
    for function, later, times in [(torch.cos, torch.tanh, 20), (torch.exp, torch.sqrt, 30)]:
        with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
            work(function, 50)
        kernels = [event for event in profile.events() if event.device_type.name == "CUDA"]
        calls = sum(event.name == "cudaLaunchKernel" for event in profile.events())
        print(len(kernels), calls, all(0 < kernel.device_time < 1e5 for kernel in kernels))
        print({kernel.name for kernel in kernels})
        work(later, times)


def jax_profiler():
    import jax

    x = jax.numpy.ones(1 << 16)
    sine, cosine = jax.jit(jax.numpy.sin), jax.jit(jax.numpy.cos)
    with tempfile.TemporaryDirectory() as folder:
        with jax.profiler.trace(folder):
            for _ in range(50):
                sine(x).block_until_ready()
        (trace,) = Path(folder).glob("**/*.xplane.pb")
        gpu = jax.profiler.ProfileData.from_file(str(trace)).find_plane_with_name("/device:GPU:0")
        print(sum("sine" in event.name for line in gpu.lines for event in line.events))
    for _ in range(20):
        cosine(x).block_until_ready()


def bare_client(library, when):
    """Counts fills. It starts `after` the driver does, or `before`, or has `subscribed` too."""
    fill_kind, buffer_bytes = 2, 1 << 20
    cuda, cupti = ctypes.CDLL("libcuda.so.1"), ctypes.CDLL(library)
    pointer, size = ctypes.c_void_p, ctypes.c_size_t
    buffers, starts = [], []

    @ctypes.CFUNCTYPE(None, ctypes.POINTER(pointer), ctypes.POINTER(size), ctypes.POINTER(size))
    def give(place, room, most):
        buffers.append(ctypes.create_string_buffer(buffer_bytes))
        place[0], room[0], most[0] = ctypes.addressof(buffers[-1]), buffer_bytes, 0

    @ctypes.CFUNCTYPE(None, pointer, ctypes.c_uint, pointer, size, size)
    def take(_context, _stream, buffer, _room, used):
        record = ctypes.POINTER(ctypes.c_uint64)()
        while not cupti.cuptiActivityGetNextRecord(
            pointer(buffer), size(used), ctypes.byref(record)
        ):
            starts.append(record[2] if record[0] & 0xFFFFFFFF == fill_kind else 0)

    def fill(times):
        for _ in range(times):
            assert cuda.cuMemsetD32_v2(memory, 0, size(256)) == 0
        assert cuda.cuCtxSynchronize() == 0

    def begin():
        assert cupti.cuptiActivityRegisterCallbacks(give, take) == 0
        assert cupti.cuptiActivityEnable(fill_kind) == 0

    if when == "subscribed":
        assert cupti.cuptiSubscribe(ctypes.byref(pointer()), give, None) == 0
    if when != "after":
        begin()
    context, memory = pointer(), pointer()
    cuda.cuInit(0)
    cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0)
    cuda.cuCtxSetCurrent(context)
    cuda.cuMemAlloc_v2(ctypes.byref(memory), size(1024))
    if when == "after":
        fill(3)
        begin()
    fill(50)
    cupti.cuptiActivityDisable(fill_kind)
    cupti.cuptiActivityFlushAll(1)
    fill(4)
    print(len(starts), all(abs(start / 1e9 - time.time()) < 60 for start in starts))


if sys.argv[1] == "torch":
    torch_profiler(warm=sys.argv[2] == "after")
elif sys.argv[1] == "jax":
    jax_profiler()
else:
    bare_client(*sys.argv[1:])
