"""Uses Level Zero as programs do, and prints its results. usage: scenarios.py MODULE SCENARIO..."""

import ctypes
import os
import struct
import sys
import zlib
from ctypes import byref, c_float, c_size_t, c_uint32, c_uint64, c_void_p
from pathlib import Path

LANES, GROUP = 1024, 64
BYTES = c_size_t(4 * LANES)
FOREVER = c_uint64(2**64 - 1)
NO_EVENTS = (None, 0, None)
VISIBLE, SHARED, TIMESTAMPS = 1, 2, 4

# In the global scope, ctypes finds zeInit where a program that is linked to the loader would.
if os.environ.get("TEST_LINKED"):
    ctypes.CDLL("libze_loader.so.1", ctypes.RTLD_GLOBAL)
loader = ctypes.CDLL(None if os.environ.get("TEST_LINKED") else "libze_loader.so.1")
owned = []


def ze(name, *arguments):
    status = getattr(loader, "ze" + name)(*arguments)
    if status != 0:
        print(f"ze{name}: {status:#x}")


def described(kind, layout="", *fields):
    return struct.pack("IP" + layout, kind, 0, *fields)


def make(kind, *arguments, how="Create"):
    handle = c_void_p()
    ze(kind + how, *arguments, byref(handle))
    owned.append((kind + "Destroy", handle))
    return handle


def allocate():
    pointer = c_void_p()
    ze(
        "MemAllocDevice",
        context,
        described(0x15, "II", 0, 0),
        BYTES,
        c_size_t(64),
        device,
        byref(pointer),
    )
    owned.append(("MemFree", context, pointer))
    return pointer


def address(buffer):
    return ctypes.cast(buffer, c_void_p).value


def load(code, rounds=None):
    number, value = (c_uint32 * 1)(7), (c_uint32 * 1)(rounds or 0)
    values = (c_void_p * 1)(address(value))
    constants = struct.pack("IPP", int(rounds is not None), address(number), address(values))
    is_native = code[:4] in (b"\x7fELF", b"!<ar")
    shape = described(0x1B, "INPPP", is_native, len(code), address(code), 0, address(constants))
    module = c_void_p()
    ze("ModuleCreate", context, device, shape, byref(module), None)
    if module:
        owned.append(("ModuleDestroy", module))
    return module


def set_arguments(kernel, *arguments):
    for index, value in enumerate(arguments):
        size, at = (value, None) if isinstance(value, int) else (ctypes.sizeof(value), byref(value))
        ze("KernelSetArgumentValue", kernel, index, c_size_t(size), at)


def new_kernel(name, *arguments, source=None):
    kernel = make("Kernel", source or module, described(0x1D, "IP", 0, address(name)))
    ze("KernelSetGroupSize", kernel, GROUP, 1, 1)
    set_arguments(kernel, *arguments)
    return kernel


def new_event(flags=VISIBLE):
    pool = make("EventPool", context, described(0x10, "II", flags, 1), 0, None)
    return make("Event", pool, described(0x11, "III", 0, 0, 0))


def new_list():
    return make("CommandList", context, device, described(0xF, "II", 0, 0))


def launch(into, kernel, signal=None, after=None, lanes=LANES):
    groups = struct.pack("III", lanes // GROUP, 1, 1)
    ze(
        "CommandListAppendLaunchKernel",
        into,
        kernel,
        groups,
        signal,
        int(bool(after)),
        after and byref(after),
    )
    ze("CommandListAppendBarrier", into, *NO_EVENTS)


def finish():
    ze("CommandListAppendBarrier", direct, done, 0, None)
    ze("EventHostSynchronize", done, FOREVER)
    ze("EventHostReset", done)


def execute(closed, wait=True):
    ze("CommandQueueExecuteCommandLists", queue, 1, byref(closed), None)
    if wait:
        ze("CommandQueueSynchronize", queue, FOREVER)


def recorded(*arguments, **options):
    made = new_list()
    launch(made, *arguments, **options)
    ze("CommandListClose", made)
    return made


def immediate():
    for _ in range(5):
        launch(direct, saxpy)


def reused():
    """The kernel object changes between the appends, and afterwards."""
    made = new_list()
    launch(made, saxpy)
    set_arguments(saxpy, c_float(3))
    launch(made, saxpy)
    launch(made, new_kernel(b"mirror", y, 4 * GROUP))
    ze("CommandListAppendMemoryCopy", made, x, y, BYTES, *NO_EVENTS)
    ze("CommandListClose", made)
    set_arguments(saxpy, c_float(100))
    for _ in range(5):
        execute(made)


def overlapping():
    gate = new_event()
    made = recorded(saxpy, after=gate)
    for _ in range(5):
        execute(made, wait=False)
    ze("EventHostSignal", gate)
    ze("CommandQueueSynchronize", queue, FOREVER)


def own_events():
    """Resets and destroys each as soon as it can."""
    for flags in (VISIBLE, VISIBLE | TIMESTAMPS):
        event = new_event(flags)
        for _ in range(3):
            ze("EventHostReset", event)
            launch(direct, saxpy, event)
            ze("EventHostSynchronize", event, FOREVER)
        if flags & TIMESTAMPS:
            ticks = (c_uint64 * 4)()
            ze("EventQueryKernelTimestamp", event, ticks)
            print("last launch:", (ticks[1] - ticks[0]) % 2**32 * 50, file=sys.stderr)
        ze(*owned.pop())


def reset_on_device():
    event, gate, made = new_event(), new_event(), new_list()
    ze("CommandListAppendWaitOnEvents", made, 1, byref(gate))
    ze("CommandListAppendEventReset", made, event)
    launch(made, saxpy, event)
    ze("CommandListClose", made)
    for _ in range(3):
        ze("EventHostReset", gate)
        execute(made, wait=False)
        # The agent looks meanwhile, and must not take the last run's times for this one's.
        loader.zeEventHostSynchronize(gate, c_uint64(150_000_000))
        ze("EventHostSignal", gate)
        ze("CommandQueueSynchronize", queue, FOREVER)


def left_running():
    """Destroys a list without waiting for it."""
    hasty = make("CommandList", context, device, queue_shape, how="CreateImmediate")
    for _ in range(5):
        launch(hasty, saxpy)
    ze(*owned.pop())


def shared_event():
    launch(direct, saxpy, new_event(VISIBLE | SHARED))


def offset():
    ze("KernelSetGlobalOffsetExp", saxpy, LANES // 2, 0, 0)
    launch(direct, saxpy, lanes=LANES // 2)


def specialised():
    for rounds in (3, 5):
        launch(direct, new_kernel(b"repeat", y, source=load(code, rounds)))


def indirect():
    groups = allocate()
    ze(
        "CommandListAppendMemoryFill",
        direct,
        groups,
        byref(c_uint32(1)),
        c_size_t(4),
        BYTES,
        *NO_EVENTS,
    )
    ze("CommandListAppendLaunchKernelIndirect", direct, saxpy, groups, *NO_EVENTS)


def unknown_command():
    event, made = new_event(VISIBLE | TIMESTAMPS), new_list()
    launch(made, saxpy, event)
    ze(
        "CommandListAppendQueryKernelTimestamps",
        made,
        1,
        byref(event),
        allocate(),
        None,
        *NO_EVENTS,
    )
    ze("CommandListClose", made)
    execute(made)


def fetch(name):
    ze("DriverGetExtensionFunctionAddress", driver, name, byref(c_void_p()))


def unseen_appends():
    fetch(b"zexCommandListAppendWriteToMemory")
    execute(recorded(saxpy))


def graphs():
    fetch(b"zeCommandListBeginGraphCaptureExp")
    launch(direct, saxpy)


def mistakes():
    load(b"this is no module")
    ze("CommandListAppendLaunchKernel", direct, saxpy, None, *NO_EVENTS)
    ze("CommandListAppendLaunchKernel", direct, None, bytes(12), *NO_EVENTS)
    ze("CommandListAppendMemoryCopy", direct, y, x, BYTES, None, 1, None)
    ze("CommandQueueExecuteCommandLists", queue, 1, None, None)
    still_open = new_list()
    launch(still_open, saxpy)
    execute(still_open)
    launch(recorded(saxpy), saxpy)
    print("has zeInitDrivers:", hasattr(loader, "zeInitDrivers"))


def serve():
    """Runs a list for each line of its input."""
    made = recorded(saxpy)
    for _ in sys.stdin:
        execute(made)
        print("ok", flush=True)


def abrupt():
    """Exits as soon as its launch has ended, and frees nothing."""
    launch(direct, saxpy, done)
    ze("EventHostSynchronize", done, FOREVER)
    sys.exit()


ze("Init", 0)
driver, device = c_void_p(), c_void_p()
ze("DriverGet", byref(c_uint32(1)), byref(driver))
ze("DeviceGet", driver, byref(c_uint32(1)), byref(device))
context = make("Context", driver, described(0xD, "I", 0))
code = Path(sys.argv[1]).read_bytes()
module = load(code) or sys.exit("the driver refused the module")
x, y, done = allocate(), allocate(), new_event()
saxpy = new_kernel(b"saxpy", c_float(2), x, y)
queue_shape = described(0xE, "IIIII", 0, 0, 0, 2, 0)
queue = make("CommandQueue", context, device, queue_shape)
direct = make("CommandList", context, device, queue_shape, how="CreateImmediate")

host = (c_float * LANES)(*range(LANES))
ze("CommandListAppendMemoryCopy", direct, x, host, BYTES, *NO_EVENTS)
ze("CommandListAppendMemoryFill", direct, y, byref(c_float(1)), c_size_t(4), BYTES, *NO_EVENTS)
finish()
for scenario in sys.argv[2:]:
    globals()[scenario]()
    finish()
ze("CommandListAppendMemoryCopy", direct, host, y, BYTES, *NO_EVENTS)
finish()
print("y:", host[1], zlib.crc32(host))
for call in reversed(owned):
    ze(*call)
