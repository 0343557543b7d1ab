// A Level Zero driver that runs modules on Intel's OpenCL runtime for CPUs. It opens the library in
// TEST_RUNTIME itself, so that no OpenCL layer sees it. Each queue is a thread.
//
// Without TEST_RUNTIME it compiles nothing, and each lane of any kernel adds 1 to its own int in
// the first argument. These variables make it misbehave:
//
//   TEST_CLOCK         offset, drift, wrap or unreadable; zero or backwards for every other command
//   TEST_LAUNCH_US     the least time that a launch takes
//   TEST_LOSE_AT       the launch at which it loses the device
//   TEST_QUIET_LOSS    if set, only a wait tells of that loss
//   TEST_REFUSE_TWINS  if set, it builds one module
//   TEST_TALLY         if set, zeEventHostSignal prints what its thread has asked of events so far
//   TEST_TOGETHER      no launch ends before this many have begun
#include <CL/cl_icd.h>
#include <dlfcn.h>
#include <elf.h>
#include <level_zero/ze_ddi.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <bit>
#include <chrono>
#include <condition_variable>
#include <cstdio>
#include <cstring>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <thread>
#include <utility>
#include <vector>

namespace {

constexpr ze_result_t kOk = ZE_RESULT_SUCCESS;
constexpr std::uint64_t kTickNs = 50;

using Work = std::function<void()>;

std::string setting(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

struct Runtime {
  const std::string clock = setting("TEST_CLOCK");
  const std::uint32_t kernel_clock_bits = clock == "wrap" ? 22 : 32;
  const std::chrono::microseconds launch_time{std::atoi(setting("TEST_LAUNCH_US").c_str())};
  const int lose_at = std::atoi(setting("TEST_LOSE_AT").c_str());
  const bool loses_quietly = !setting("TEST_QUIET_LOSS").empty();
  const int together = std::atoi(setting("TEST_TOGETHER").c_str());
  const pid_t pid = getpid();

  cl_icd_dispatch* cl = nullptr;
  cl_device_id device = nullptr;
  cl_context context = nullptr;
  cl_command_queue queue = nullptr;

  std::mutex mutex;
  std::map<const char*, std::pair<std::size_t, ze_memory_type_t>, std::greater<>> memory;
  std::atomic<int> objects{0};
  std::atomic<int> modules{0};
  std::atomic<int> launches{0};
  std::atomic<int> stamps{0};
  std::atomic<bool> is_lost{false};
};

thread_local long t_queries = 0;
thread_local long t_waits = 0;

Runtime& g = *new Runtime;

// The context refuses to end while any lives, which shows what the agent leaks.
struct Object {
  Object() { ++g.objects; }
  Object(const Object&) = delete;
  virtual ~Object() { --g.objects; }
};

}  // namespace

struct _ze_event_pool_handle_t : Object {
  ze_event_pool_flags_t flags = 0;
};

struct _ze_event_handle_t : Object {
  bool has_timestamps = false;
  ze_kernel_timestamp_data_t ticks{};

  ze_result_t set(bool signalled) {
    const std::lock_guard lock(mutex_);
    is_signalled_ = signalled;
    changed_.notify_all();
    return kOk;
  }

  ze_result_t await(std::uint64_t most_ns) {
    if (getpid() != g.pid) std::abort();  // A forked child has no device.
    const auto start = std::chrono::steady_clock::now();
    for (std::unique_lock lock(mutex_); !is_signalled_;) {
      if (g.is_lost) return ZE_RESULT_ERROR_DEVICE_LOST;
      const std::chrono::nanoseconds waited = std::chrono::steady_clock::now() - start;
      if (static_cast<std::uint64_t>(waited.count()) >= most_ns) return ZE_RESULT_NOT_READY;
      changed_.wait_for(lock, std::chrono::milliseconds(5));
    }
    return kOk;
  }

 private:
  // ThreadSanitizer sees a mutex even here, where it would not see an atomic.
  std::mutex mutex_;
  std::condition_variable changed_;
  bool is_signalled_ = false;
};

struct _ze_fence_handle_t : _ze_event_handle_t {};

struct _ze_command_queue_handle_t : Object {
  bool is_synchronous = false;

  ~_ze_command_queue_handle_t() override {
    if (!worker_.joinable()) return;
    push({nullptr});
    worker_.join();
  }

  void run(const std::vector<Work>& works) {
    push(works);
    if (is_synchronous) finish();
  }

  void finish() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return waiting_.empty(); });
  }

 private:
  void push(const std::vector<Work>& works) {
    const std::lock_guard lock(mutex_);
    waiting_.insert(waiting_.end(), works.begin(), works.end());
    if (!worker_.joinable()) worker_ = std::thread([this] { work_until_null(); });
    changed_.notify_all();
  }

  void work_until_null() {
    for (std::unique_lock lock(mutex_);;) {
      changed_.wait(lock, [this] { return !waiting_.empty(); });
      const Work& work = waiting_.front();
      if (!work) return;
      lock.unlock();
      work();
      lock.lock();
      waiting_.pop_front();
      if (waiting_.empty()) changed_.notify_all();
    }
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Work> waiting_;
  std::thread worker_;
};

struct _ze_command_list_handle_t : _ze_command_queue_handle_t {
  bool is_immediate = false;
  bool is_closed = false;
  std::vector<Work> works;
};

struct _ze_module_handle_t : Object {
  cl_program program = nullptr;
  std::string code;
};

struct _ze_kernel_handle_t : Object {
  struct Settings {
    std::string name;
    cl_program program = nullptr;
    std::vector<std::pair<std::size_t, std::string>> arguments;
    std::array<std::size_t, 3> group{1, 1, 1};
    std::array<std::size_t, 3> offset{};
  } settings;
};

namespace {

// A kernel's timestamps have fewer bits. They wrap during the first command that is timed.
std::uint64_t ticks() {
  static const auto start = std::chrono::steady_clock::now();
  const auto passed =
      (std::chrono::steady_clock::now() - start) / std::chrono::nanoseconds(kTickNs);
  return (std::uint64_t{5} << 32) - 200 + passed - (g.clock == "drift" ? passed / 100 : 0);
}

ze_kernel_timestamp_data_t stamps_of(std::uint64_t start, std::uint64_t end) {
  const bool is_other = ++g.stamps % 2 == 0;
  if (is_other && g.clock == "zero") return {};
  if (is_other && g.clock == "backwards") end = start - 1000;
  const std::uint64_t offset = g.clock == "offset" ? 60'000'000'000 / kTickNs : 0;
  const std::uint64_t valid = (std::uint64_t{1} << g.kernel_clock_bits) - 1;
  return {(start + offset) & valid, (end + offset) & valid};
}

template <typename Made>
Made& make(Made** handle) {
  return *(*handle = new Made);
}

constexpr auto kDestroy = [](auto* handle) {
  if (getpid() == g.pid) delete handle;
  return kOk;
};

constexpr auto kListOne = [](std::uint32_t* count, auto** handles) {
  *count = 1;
  if (handles != nullptr) *handles = reinterpret_cast<std::decay_t<decltype(*handles)>>(&g);
  return kOk;
};

ze_result_t start(ze_init_flags_t /*flags*/) {
  if (g.queue != nullptr || setting("TEST_RUNTIME").empty()) return kOk;
  void* library = dlopen(std::getenv("TEST_RUNTIME"), RTLD_NOW);
  if (library == nullptr) return ZE_RESULT_ERROR_UNINITIALIZED;
  cl_platform_id platform = nullptr;
  reinterpret_cast<decltype(&clGetPlatformIDs)>(dlsym(library, "clGetPlatformIDs"))(1, &platform,
                                                                                    nullptr);
  g.cl = *reinterpret_cast<cl_icd_dispatch**>(platform);
  g.cl->clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &g.device, nullptr);
  g.context = g.cl->clCreateContext(nullptr, 1, &g.device, nullptr, nullptr, nullptr);
  g.queue = g.cl->clCreateCommandQueue(g.context, g.device, 0, nullptr);
  return kOk;
}

ze_memory_type_t type_of(const void* pointer) {
  const auto* at = static_cast<const char*>(pointer);
  const std::lock_guard lock(g.mutex);
  const auto found = g.memory.lower_bound(at);
  const bool is_inside = found != g.memory.end() && at < found->first + found->second.first;
  return is_inside ? found->second.second : ZE_MEMORY_TYPE_UNKNOWN;
}

ze_result_t allocate(std::size_t bytes, ze_memory_type_t type, void** pointer) {
  constexpr cl_svm_mem_flags kFlags = CL_MEM_READ_WRITE | CL_MEM_SVM_FINE_GRAIN_BUFFER;
  *pointer = g.cl != nullptr ? g.cl->clSVMAlloc(g.context, kFlags, bytes, 128) : std::malloc(bytes);
  if (*pointer == nullptr) return ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY;
  std::memset(*pointer, 0xab, std::min<std::size_t>(bytes, 1 << 20));
  ++g.objects;
  const std::lock_guard lock(g.mutex);
  g.memory[static_cast<char*>(*pointer)] = {bytes, type};
  return kOk;
}

ze_result_t query(ze_event_handle_t event) {
  ++t_queries;
  const ze_result_t status = event->await(0);
  return status != kOk && g.loses_quietly ? ZE_RESULT_NOT_READY : status;
}

ze_result_t append(ze_command_list_handle_t list, const Work& body,
                   ze_event_handle_t signal = nullptr, std::uint32_t count = 0,
                   ze_event_handle_t* waits = nullptr) {
  if (list->is_closed) return ZE_RESULT_ERROR_INVALID_ARGUMENT;
  const Work work = [body, signal, awaited = std::vector(waits, waits + count)] {
    for (ze_event_handle_t event : awaited) event->await(UINT64_MAX);
    const bool is_timed = signal != nullptr && signal->has_timestamps;
    const std::uint64_t start = is_timed ? ticks() : 0;
    if (!g.is_lost) body();
    if (signal == nullptr || g.is_lost) return;
    if (is_timed) signal->ticks = stamps_of(start, ticks());
    signal->set(true);
  };
  list->is_immediate ? list->run({work}) : list->works.push_back(work);
  return kOk;
}

void run_on_runtime(const _ze_kernel_handle_t::Settings& settings, const ze_group_count_t& groups) {
  cl_kernel kernel = g.cl->clCreateKernel(settings.program, settings.name.c_str(), nullptr);
  for (cl_uint i = 0; i < settings.arguments.size(); ++i) {
    const auto& [size, bytes] = settings.arguments[i];
    void* pointer = nullptr;
    if (bytes.size() == sizeof pointer) std::memcpy(&pointer, bytes.data(), sizeof pointer);
    type_of(pointer) != ZE_MEMORY_TYPE_UNKNOWN
        ? g.cl->clSetKernelArgSVMPointer(kernel, i, pointer)
        : g.cl->clSetKernelArg(kernel, i, size, bytes.empty() ? nullptr : bytes.data());
  }
  const auto [x, y, z] = settings.group;
  const std::array lanes{x * groups.groupCountX, y * groups.groupCountY, z * groups.groupCountZ};
  if (g.cl->clEnqueueNDRangeKernel(g.queue, kernel, 3, settings.offset.data(), lanes.data(),
                                   settings.group.data(), 0, nullptr, nullptr) != CL_SUCCESS)
    g.is_lost = true;
  g.cl->clFinish(g.queue);
  g.cl->clReleaseKernel(kernel);
}

void run_kernel(const _ze_kernel_handle_t::Settings& settings, const ze_group_count_t& groups) {
  if (++g.launches == g.lose_at) g.is_lost = true;
  while (g.launches < g.together) std::this_thread::sleep_for(std::chrono::microseconds(50));
  std::this_thread::sleep_for(g.launch_time);
  if (g.cl != nullptr) return run_on_runtime(settings, groups);
  int* data = nullptr;
  std::memcpy(static_cast<void*>(&data), settings.arguments.at(0).second.data(), sizeof data);
  for (std::size_t lane = 0; lane < settings.group[0] * groups.groupCountX; ++lane) ++data[lane];
}

// It cannot run a zebin's machine code, so it takes the SPIR-V beside that, by the section's type.
std::string_view spirv_in(std::string_view binary) {
  constexpr Elf64_Word kSpirvSection = 0xff000009;
  binary.remove_prefix(binary.starts_with(ELFMAG) ? 0 : binary.rfind(ELFMAG));
  Elf64_Ehdr file{};
  std::memcpy(&file, binary.data(), sizeof file);
  for (std::size_t i = 0; i < file.e_shnum; ++i) {
    Elf64_Shdr section{};
    std::memcpy(&section, &binary[file.e_shoff + i * sizeof section], sizeof section);
    if (section.sh_type == kSpirvSection) return binary.substr(section.sh_offset, section.sh_size);
  }
  return {};
}

ze_result_t build(ze_context_handle_t /*context*/, ze_device_handle_t /*device*/,
                  const ze_module_desc_t* given, ze_module_handle_t* module,
                  ze_module_build_log_handle_t* /*log*/) {
  constexpr ze_result_t kFailure = ZE_RESULT_ERROR_MODULE_BUILD_FAILURE;
  std::string_view code(reinterpret_cast<const char*>(given->pInputModule), given->inputSize);
  if (given->format == ZE_MODULE_FORMAT_NATIVE) code = spirv_in(code);
  if (!code.starts_with("\x03\x02\x23\x07")) return kFailure;
  if (++g.modules > 1 && std::getenv("TEST_REFUSE_TWINS") != nullptr) return kFailure;
  if (g.cl == nullptr) return make(module).code = code, kOk;
  cl_program program = g.cl->clCreateProgramWithIL(g.context, code.data(), code.size(), nullptr);
  for (std::uint32_t i = 0; given->pConstants != nullptr && i < given->pConstants->numConstants;
       ++i) {
    g.cl->clSetProgramSpecializationConstant(program, given->pConstants->pConstantIds[i], 4,
                                             given->pConstants->pConstantValues[i]);
  }
  if (g.cl->clBuildProgram(program, 0, nullptr, "", nullptr, nullptr) != 0) return kFailure;
  make(module).program = program;
  return kOk;
}

void fill(void* /*other*/) {}

void fill(ze_global_dditable_t* table) {
  table->pfnInit = start;
}

void fill(ze_driver_dditable_t* table) {
  table->pfnGet = kListOne;
  table->pfnGetExtensionFunctionAddress = [](auto, auto, void** found) { return *found = &g, kOk; };
}

void fill(ze_device_dditable_t* table) {
  table->pfnGet = [](auto, auto... list) { return kListOne(list...); };
  table->pfnGetProperties = [](auto, ze_device_properties_t* properties) {
    const bool is_new = properties->stype == ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2;
    *properties = {.type = ZE_DEVICE_TYPE_CPU,
                   .maxMemAllocSize = 1 << 26,
                   .numSubslicesPerSlice = 2,
                   .numSlices = 1,
                   .timerResolution = is_new ? 1'000'000'000 / kTickNs : kTickNs,
                   .timestampValidBits = 36,
                   .kernelTimestampValidBits = g.kernel_clock_bits};
    std::strcpy(properties->name, "Test device");
    return kOk;
  };
  table->pfnGetModuleProperties = [](auto, ze_device_module_properties_t* properties) {
    properties->flags = ZE_DEVICE_MODULE_FLAG_INT64_ATOMICS;
    return kOk;
  };
  table->pfnGetGlobalTimestamps = [](auto, std::uint64_t* host, std::uint64_t* device) {
    if (g.clock == "unreadable") return ZE_RESULT_ERROR_UNSUPPORTED_FEATURE;
    *host = 0;
    *device = ticks();
    return kOk;
  };
}

void fill(ze_context_dditable_t* table) {
  table->pfnCreate = [](auto, auto, ze_context_handle_t* context) {
    std::uint32_t count = 0;
    return kListOne(&count, context);
  };
  table->pfnDestroy = [](auto) {
    return g.objects == 0 ? kOk : ZE_RESULT_ERROR_HANDLE_OBJECT_IN_USE;
  };
}

void fill(ze_command_queue_dditable_t* table) {
  table->pfnCreate = [](auto, auto, auto* shape, auto* queue) {
    return make(queue).is_synchronous = shape->mode == ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS, kOk;
  };
  table->pfnDestroy = kDestroy;
  table->pfnExecuteCommandLists = [](auto* queue, std::uint32_t count, auto* lists, auto* fence) {
    for (std::uint32_t i = 0; i < count; ++i) {
      if (!lists[i]->is_closed) return ZE_RESULT_ERROR_INVALID_ARGUMENT;
      queue->run(lists[i]->works);
    }
    if (fence != nullptr) queue->run({[fence] { fence->set(true); }});
    return kOk;
  };
  table->pfnSynchronize = [](auto* queue, auto) {
    queue->finish();
    return g.is_lost ? ZE_RESULT_ERROR_DEVICE_LOST : kOk;
  };
}

void fill(ze_command_list_dditable_t* table) {
  table->pfnCreate = [](auto, auto, auto, auto* list) { return make(list), kOk; };
  table->pfnCreateImmediate = [](auto, auto, auto* shape, auto* list) {
    make(list).is_synchronous = shape->mode == ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS;
    return (*list)->is_immediate = true, kOk;
  };
  table->pfnDestroy = kDestroy;
  table->pfnClose = [](auto* list) { return list->is_closed = true, kOk; };
  table->pfnReset = [](auto* list) { return list->is_closed = false, list->works.clear(), kOk; };
  table->pfnAppendBarrier = [](auto* list, auto... events) {
    return append(
        list, [] {}, events...);
  };
  table->pfnAppendWaitOnEvents = [](auto* list, auto... waits) {
    return append(
        list, [] {}, nullptr, waits...);
  };
  table->pfnAppendEventReset = [](auto* list, auto* event) {
    return append(list, [event] { event->set(false); });
  };
  table->pfnAppendWriteGlobalTimestamp = [](auto* list, std::uint64_t* to, auto... events) {
    return append(
        list, [to] { std::atomic_ref<std::uint64_t>(*to).store(ticks()); }, events...);
  };
  table->pfnAppendQueryKernelTimestamps = [](auto* list, std::uint32_t /*one*/, auto* events,
                                             void* to, auto, auto... order) {
    return append(
        list, [to, of = *events] { std::memcpy(to, &of->ticks, sizeof of->ticks); }, order...);
  };
  table->pfnAppendMemoryCopy = [](auto* list, void* to, const void* from, std::size_t bytes,
                                  auto... events) {
    return append(
        list, [=] { std::memcpy(to, from, bytes); }, events...);
  };
  table->pfnAppendMemoryFill = [](auto* list, void* to, const void* given, std::size_t size,
                                  std::size_t bytes, auto... events) {
    if (!std::has_single_bit(size) || size > bytes) return ZE_RESULT_ERROR_INVALID_SIZE;
    const auto work = [=, pattern = std::string(static_cast<const char*>(given), size)] {
      for (std::size_t i = 0; i < bytes; ++i) static_cast<char*>(to)[i] = pattern[i % size];
    };
    return append(list, work, events...);
  };
  table->pfnAppendLaunchKernel = [](auto* list, auto* kernel, auto* groups, auto... events) {
    if (kernel->settings.group[0] > 1024) return ZE_RESULT_ERROR_INVALID_GROUP_SIZE_DIMENSION;
    return append(list, std::bind_front(run_kernel, kernel->settings, *groups), events...);
  };
  table->pfnAppendLaunchKernelIndirect = [](auto* list, auto* kernel, auto* groups,
                                            auto... events) {
    return append(
        list, [groups, now = kernel->settings] { run_kernel(now, *groups); }, events...);
  };
}

void fill(ze_event_pool_dditable_t* table) {
  table->pfnCreate = [](auto, auto* shape, auto, auto, auto* pool) {
    return make(pool).flags = shape->flags, kOk;
  };
  table->pfnDestroy = kDestroy;
}

void fill(ze_event_dditable_t* table) {
  table->pfnCreate = [](auto* pool, auto, auto* event) {
    return make(event).has_timestamps = (pool->flags & ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP) != 0,
           kOk;
  };
  table->pfnDestroy = kDestroy;
  table->pfnHostSignal = [](auto* event) {
    if (!setting("TEST_TALLY").empty())
      std::printf("{\"queries\": %ld, \"waits\": %ld}\n", t_queries, t_waits);
    return event->set(true);
  };
  table->pfnHostReset = [](auto* event) { return event->set(false); };
  table->pfnHostSynchronize = [](auto* event, std::uint64_t most_ns) {
    return ++t_waits, event->await(most_ns);
  };
  table->pfnQueryStatus = query;
  table->pfnQueryKernelTimestamp = [](auto* event, ze_kernel_timestamp_result_t* result) {
    const ze_result_t status =
        event->has_timestamps ? query(event) : ZE_RESULT_ERROR_INVALID_ARGUMENT;
    if (status == kOk) *result = {event->ticks, event->ticks};
    return status;
  };
}

void fill(ze_fence_dditable_t* table) {
  table->pfnCreate = [](auto, auto, auto* fence) { return make(fence), kOk; };
  table->pfnHostSynchronize = [](auto* fence, auto most_ns) { return fence->await(most_ns); };
  table->pfnQueryStatus = [](auto* fence) { return fence->await(0); };
}

void fill(ze_module_dditable_t* table) {
  table->pfnCreate = build;
  table->pfnGetNativeBinary = [](auto* module, std::size_t* size, std::uint8_t* to) {
    if (to != nullptr) module->code.copy(reinterpret_cast<char*>(to), *size);
    return *size = module->code.size(), kOk;
  };
  table->pfnDestroy = kDestroy;
}

void fill(ze_kernel_dditable_t* table) {
  table->pfnCreate = [](auto* module, auto* shape, auto* kernel) {
    make(kernel).settings = {shape->pKernelName, module->program};
    return kOk;
  };
  table->pfnDestroy = kDestroy;
  // It tells what has been set, which a twin's settings must not change.
  table->pfnGetProperties = [](auto* kernel, ze_kernel_properties_t* properties) {
    properties->numKernelArgs = kernel->settings.arguments.size();
    properties->maxSubgroupSize = kernel->settings.group[0];
    return kOk;
  };
  table->pfnGetName = [](auto* kernel, std::size_t* size, char* to) {
    if (to != nullptr) std::strcpy(to, kernel->settings.name.c_str());
    return *size = kernel->settings.name.size() + 1, kOk;
  };
  table->pfnSetGroupSize = [](auto* kernel, auto... sides) {
    return kernel->settings.group = {sides...}, kOk;
  };
  table->pfnSetArgumentValue = [](auto* kernel, std::uint32_t index, std::size_t size,
                                  auto* value) {
    auto& arguments = kernel->settings.arguments;
    arguments.resize(std::max<std::size_t>(arguments.size(), index + 1));
    arguments[index] = {size, value ? std::string(static_cast<const char*>(value), size) : ""};
    return kOk;
  };
}

void fill(ze_kernel_exp_dditable_t* table) {
  table->pfnSetGlobalOffsetExp = [](auto* kernel, auto... at) {
    return kernel->settings.offset = {at...}, kOk;
  };
}

void fill(ze_mem_dditable_t* table) {
  table->pfnAllocDevice = [](auto, auto, std::size_t bytes, auto, auto, void** pointer) {
    return allocate(bytes, ZE_MEMORY_TYPE_DEVICE, pointer);
  };
  table->pfnAllocHost = [](auto, auto, std::size_t bytes, auto, void** pointer) {
    return allocate(bytes, ZE_MEMORY_TYPE_HOST, pointer);
  };
  table->pfnFree = [](auto, void* pointer) {
    const std::lock_guard lock(g.mutex);
    g.objects -= static_cast<int>(g.memory.erase(static_cast<char*>(pointer)));
    g.cl != nullptr ? g.cl->clSVMFree(g.context, pointer) : std::free(pointer);
    return kOk;
  };
  table->pfnGetAllocProperties = [](auto, const void* pointer, auto* properties, auto) {
    return properties->type = type_of(pointer), kOk;
  };
}

}  // namespace

// The loader wants every table, also those that stay empty.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names.
#define TABLE(name, Table)                                                                    \
  extern "C" [[gnu::visibility("default")]] ze_result_t name##ProcAddrTable(ze_api_version_t, \
                                                                            Table* table) {   \
    return fill(table), kOk;                                                                  \
  }
// NOLINTEND(bugprone-macro-parentheses)
#define CORE(name, kind) TABLE(zeGet##name, ze_##kind##_dditable_t)
#define EMPTY(name) TABLE(name, void)

// clang-format off
CORE(Global, global) CORE(Driver, driver) CORE(Device, device) CORE(Context, context)
CORE(CommandQueue, command_queue) CORE(CommandList, command_list) CORE(Image, image)
CORE(Fence, fence) CORE(EventPool, event_pool) CORE(Event, event) CORE(Module, module)
CORE(ModuleBuildLog, module_build_log) CORE(Kernel, kernel) CORE(KernelExp, kernel_exp)
CORE(Sampler, sampler) CORE(PhysicalMem, physical_mem) CORE(Mem, mem) CORE(VirtualMem, virtual_mem)
EMPTY(zesGetDriver) EMPTY(zesGetDevice) EMPTY(zesGetScheduler) EMPTY(zesGetPerformanceFactor)
EMPTY(zesGetPower) EMPTY(zesGetFrequency) EMPTY(zesGetEngine) EMPTY(zesGetStandby)
EMPTY(zesGetFirmware) EMPTY(zesGetMemory) EMPTY(zesGetFabricPort) EMPTY(zesGetTemperature)
EMPTY(zesGetPsu) EMPTY(zesGetFan) EMPTY(zesGetLed) EMPTY(zesGetRas) EMPTY(zesGetDiagnostics)
EMPTY(zetGetDevice) EMPTY(zetGetContext) EMPTY(zetGetCommandList) EMPTY(zetGetModule)
EMPTY(zetGetKernel) EMPTY(zetGetMetricGroup) EMPTY(zetGetMetric) EMPTY(zetGetMetricStreamer)
EMPTY(zetGetMetricQueryPool) EMPTY(zetGetMetricQuery) EMPTY(zetGetTracerExp) EMPTY(zetGetDebug)
    // clang-format on
