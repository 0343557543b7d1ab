// An OpenCL driver that runs nothing. It has no threads and no locks, so it survives a fork and
// hides no race from ThreadSanitizer. These variables make it misbehave:
//
//   MOCK_CLOCK   offset, drift, wrap or zero; or late, for an hour more in every other command
//   MOCK_IL      the value of CL_DEVICE_IL_VERSION; without it the device takes no SPIR-V
//   MOCK_REFUSE  load, build, launch or read: the step that fails for a program made from SPIR-V
//   MOCK_TALLY   if set, the first thread prints what it was asked to do, at exit
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <string_view>

#include "agent/opencl/driver.h"
#include "base/clock.h"
#include "base/environment.h"

namespace {

using warpglass::base::now_ns;

constexpr std::uint64_t kCommandNs = 20'000;
constexpr std::uint64_t kHourNs = 3'600'000'000'000;
constexpr std::uint64_t kNsBeforeWrap = 100'000'000;

const std::uint64_t g_start_ns = now_ns();
const std::string g_clock = warpglass::base::environment("MOCK_CLOCK").value_or("");
const std::string g_il = warpglass::base::environment("MOCK_IL").value_or("");
const std::string g_refuse = warpglass::base::environment("MOCK_REFUSE").value_or("");

struct Tally {
  long originals;
  long twins;
  long status_queries;
};
thread_local Tally t_tally{};
thread_local long t_commands = 0;

cl_icd_dispatch make_table();
const cl_icd_dispatch g_table = make_table();

// Every kind of object in one.
struct Object {
  const cl_icd_dispatch* table = &g_table;
  std::atomic<int> references{1};
  Object* parent = nullptr;  // A kernel's program or an event's queue; not owned.
  bool from_il = false;
  std::string name;
  cl_bitfield flags = 0;
  std::uint64_t queued_ns = 0;
  std::uint64_t claimed_ns = kCommandNs;
  const Object* gate = nullptr;  // The user event that a command waits for.
  std::atomic<bool> closed{false};
};

Object g_platform;
Object g_device;
Object g_context;

Object& object(void* handle) {
  return *static_cast<Object*>(handle);
}

template <typename Handle>
Handle give(Object* made, cl_int* status) {
  if (status != nullptr) *status = made == nullptr ? CL_OUT_OF_RESOURCES : CL_SUCCESS;
  return reinterpret_cast<Handle>(made);
}

struct Reply {
  size_t room;
  void* value;
  size_t* size;

  cl_int bytes(const void* data, size_t length) const {
    return warpglass::agent::opencl::answer(data, length, room, value, size);
  }
  cl_int text(const char* data) const { return bytes(data, std::strlen(data) + 1); }
  template <typename T>
  cl_int of(T data) const {
    return bytes(&data, sizeof(T));  // NOLINT(bugprone-sizeof-expression)
  }
};

std::uint64_t device_time(std::uint64_t host_ns) {
  if (g_clock == "offset") return host_ns + kHourNs;
  if (g_clock == "drift") return host_ns - host_ns / 1000;
  if (g_clock == "wrap") return (host_ns - g_start_ns - kNsBeforeWrap) & UINT32_MAX;
  return g_clock == "zero" ? 0 : host_ns;
}

cl_int platform_info(cl_platform_id /*platform*/, cl_uint name, size_t room, void* value,
                     size_t* size) {
  const Reply reply{room, value, size};
  if (name == CL_PLATFORM_EXTENSIONS) return reply.text("cl_khr_icd");
  return reply.text(name == CL_PLATFORM_VERSION ? "OpenCL 3.0" : "Mock");
}

cl_int device_info(cl_device_id /*device*/, cl_uint name, size_t room, void* value, size_t* size) {
  const Reply reply{room, value, size};
  switch (name) {
    case CL_DEVICE_NAME:
      return reply.text("Mock");
    case CL_DEVICE_VERSION:
      return reply.text("OpenCL 3.0");
    case CL_DEVICE_OPENCL_C_VERSION:
      return reply.text("OpenCL C 1.2");
    case CL_DEVICE_PROFILE:
      return reply.text("FULL_PROFILE");
    case CL_DEVICE_EXTENSIONS:
      return reply.text("cl_khr_int64_base_atomics");
    case CL_DEVICE_IL_VERSION:
      return reply.text(g_il.c_str());
    case CL_DEVICE_PLATFORM:
      return reply.of(&g_platform);
    case CL_DEVICE_TYPE:
      return reply.of<cl_device_type>(CL_DEVICE_TYPE_GPU);
    case CL_DEVICE_ADDRESS_BITS:
      return reply.of<cl_uint>(64);
    case CL_DEVICE_ENDIAN_LITTLE:
      return reply.of<cl_bool>(CL_TRUE);
    default:
      return CL_INVALID_VALUE;
  }
}

cl_int event_state(const Object& event) {
  if (event.gate != nullptr && event.gate->closed) return CL_QUEUED;
  return now_ns() < event.queued_ns + kCommandNs ? CL_RUNNING : CL_COMPLETE;
}

// The names of queries differ between kinds of object.
cl_int object_info(auto handle, cl_uint name, size_t room, void* value, size_t* size) {
  const Reply reply{room, value, size};
  const Object& asked = object(handle);
  const bool profiled = (asked.flags & CL_QUEUE_PROFILING_ENABLE) != 0;
  switch (name) {
    case CL_QUEUE_DEVICE:
      return reply.of(&g_device);
    case CL_QUEUE_CONTEXT:
    case CL_KERNEL_CONTEXT:
      return reply.of(&g_context);
    case CL_QUEUE_PROPERTIES:
      return reply.of(asked.flags);
    case CL_KERNEL_FUNCTION_NAME:
      return reply.text(asked.name.c_str());
    case CL_KERNEL_NUM_ARGS:
      return reply.of<cl_uint>(1);
    case CL_KERNEL_PROGRAM:
    case CL_EVENT_COMMAND_QUEUE:
      return reply.of(asked.parent);
    case CL_EVENT_REFERENCE_COUNT:
      return reply.of(asked.references.load());
    case CL_EVENT_COMMAND_EXECUTION_STATUS:
      ++t_tally.status_queries;
      return reply.of(event_state(asked));
    case CL_PROFILING_COMMAND_QUEUED:
    case CL_PROFILING_COMMAND_START:
    case CL_PROFILING_COMMAND_END:
      if (!profiled) return CL_PROFILING_INFO_NOT_AVAILABLE;
      return reply.of(
          device_time(asked.queued_ns + (name == CL_PROFILING_COMMAND_END ? asked.claimed_ns : 0)));
    default:
      return CL_INVALID_VALUE;
  }
}

cl_int enqueue(cl_command_queue queue, cl_uint count, const cl_event* wait_list, cl_event* event) {
  if (event == nullptr) return CL_SUCCESS;
  auto* made =
      new Object{.parent = &object(queue), .flags = object(queue).flags, .queued_ns = now_ns()};
  if (g_clock == "late" && ++t_commands % 2 == 0) made->claimed_ns += kHourNs;
  if (count > 0) made->gate = object(wait_list[0]).gate;
  *event = give<cl_event>(made, nullptr);
  return CL_SUCCESS;
}

// Outlasts every command that is not gated.
cl_int wait_a_command() {
  for (const std::uint64_t end_ns = now_ns() + kCommandNs; now_ns() < end_ns;) {
  }
  return CL_SUCCESS;
}

cl_int get_platforms(cl_uint /*room*/, cl_platform_id* platforms, cl_uint* count) {
  if (platforms != nullptr) *platforms = give<cl_platform_id>(&g_platform, nullptr);
  if (count != nullptr) *count = 1;
  return CL_SUCCESS;
}

void* extension(const char* name) {
  const std::string_view wanted = name;
  if (wanted == "clIcdGetPlatformIDsKHR") return reinterpret_cast<void*>(get_platforms);
  if (wanted == "clGetPlatformInfo") return reinterpret_cast<void*>(platform_info);
  return wanted.ends_with("MOCK") ? reinterpret_cast<void*>(wait_a_command) : nullptr;
}

void add_objects(cl_icd_dispatch& table) {
  table.clGetDeviceIDs = [](auto, auto, auto, cl_device_id* devices, cl_uint* count) {
    if (devices != nullptr) *devices = give<cl_device_id>(&g_device, nullptr);
    if (count != nullptr) *count = 1;
    return CL_SUCCESS;
  };
  table.clCreateContext = [](auto, auto, auto, auto, auto, cl_int* status) {
    return give<cl_context>(&g_context, status);
  };
  table.clCreateCommandQueue = [](auto, auto, cl_bitfield flags, cl_int* status) {
    return give<cl_command_queue>(new Object{.flags = flags}, status);
  };
  table.clCreateBuffer = [](auto, auto, auto, auto, cl_int* status) {
    return give<cl_mem>(new Object, status);
  };
  table.clCreateProgramWithSource = [](auto, auto, auto, auto, cl_int* status) {
    return give<cl_program>(new Object, status);
  };
  table.clCreateProgramWithBinary = [](auto, auto, auto, auto, auto, auto, cl_int* status) {
    return give<cl_program>(new Object, status);
  };
  table.clCreateProgramWithIL = [](auto, auto, auto, cl_int* status) {
    return give<cl_program>(g_refuse == "load" ? nullptr : new Object{.from_il = true}, status);
  };
  table.clCreateKernel = [](cl_program program, const char* name, cl_int* status) {
    return give<cl_kernel>(
        new Object{.parent = &object(program), .from_il = object(program).from_il, .name = name},
        status);
  };
  table.clCreateUserEvent = [](auto, cl_int* status) {
    auto* made = new Object{.closed = true};
    made->gate = made;
    return give<cl_event>(made, status);
  };
  table.clCreateSampler = [](auto, auto, auto, auto, cl_int* status) {
    return give<cl_sampler>(new Object, status);
  };
  const auto retain = [](auto handle) {
    ++object(handle).references;
    return CL_SUCCESS;
  };
  table.clRetainEvent = retain;
  table.clRetainMemObject = retain;
  table.clRetainSampler = retain;
  const auto release = [](auto handle) {
    if (--object(handle).references == 0) delete &object(handle);
    return CL_SUCCESS;
  };
  table.clReleaseEvent = release;
  table.clReleaseKernel = release;
  table.clReleaseProgram = release;
  table.clReleaseMemObject = release;
  table.clReleaseSampler = release;
  table.clReleaseCommandQueue = release;
}

void add_work(cl_icd_dispatch& table) {
  table.clBuildProgram = [](cl_program program, auto...) {
    return object(program).from_il && g_refuse == "build" ? CL_BUILD_PROGRAM_FAILURE : CL_SUCCESS;
  };
  table.clSetKernelArg = [](auto...) { return CL_SUCCESS; };
  table.clEnqueueNDRangeKernel = [](auto queue, cl_kernel kernel, auto, auto, auto, auto,
                                    auto... events) {
    const bool twin = object(kernel).from_il;
    if (twin && g_refuse == "launch") return CL_OUT_OF_RESOURCES;
    ++(twin ? t_tally.twins : t_tally.originals);
    return enqueue(queue, events...);
  };
  table.clEnqueueReadBuffer = [](auto queue, auto, cl_bool blocking, auto, auto, auto,
                                 auto... events) {
    if (!blocking && g_refuse == "read") return CL_OUT_OF_RESOURCES;
    enqueue(queue, events...);
    return blocking ? wait_a_command() : CL_SUCCESS;
  };
  table.clSetUserEventStatus = [](cl_event event, auto) {
    object(event).closed = false;
    return CL_SUCCESS;
  };
  table.clFinish = [](auto) { return wait_a_command(); };
  table.clWaitForEvents = [](auto...) { return wait_a_command(); };
}

cl_icd_dispatch make_table() {
  cl_icd_dispatch table{};
  table.clGetPlatformInfo = platform_info;
  table.clGetDeviceInfo = device_info;
  table.clGetExtensionFunctionAddressForPlatform = [](auto, const char* name) {
    return extension(name);
  };
  table.clGetCommandQueueInfo = object_info;
  table.clGetMemObjectInfo = object_info;
  table.clGetKernelInfo = object_info;
  table.clGetEventInfo = object_info;
  table.clGetEventProfilingInfo = object_info;
  table.clGetKernelWorkGroupInfo = [](auto...) { return CL_INVALID_VALUE; };
  table.clGetProgramBuildInfo = [](auto, auto, auto, auto... reply) {
    return Reply{reply...}.text("the mock's log");
  };
  add_objects(table);
  add_work(table);
  return table;
}

[[gnu::destructor]] void print_tally() {
  if (std::getenv("MOCK_TALLY") == nullptr) return;
  std::printf("{\"originals\": %ld, \"twins\": %ld, \"status_queries\": %ld}\n", t_tally.originals,
              t_tally.twins, t_tally.status_queries);
}

}  // namespace

extern "C" [[gnu::visibility("default")]] void* clGetExtensionFunctionAddress(const char* name) {
  return extension(name);
}
