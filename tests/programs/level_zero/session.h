// A Level Zero context with the module in TEST_MODULE, and streams that launch its kernel.
#pragma once

#include <level_zero/ze_api.h>

#include <algorithm>
#include <atomic>
#include <fstream>
#include <iterator>

#include "backend.h"

inline constexpr std::uint32_t kLanes = 64;
inline constexpr std::size_t kBytes = kLanes * sizeof(int);
inline constexpr ze_group_count_t kOneGroup{1, 1, 1};
inline constexpr std::uint64_t kForever = UINT64_MAX;

// Calls a function whose last argument is the place for a new handle.
template <typename Handle>
Handle make(auto create, auto... arguments) {
  Handle handle = nullptr;
  MUST(create(arguments..., &handle));
  return handle;
}

struct Session {
  ze_device_handle_t device = nullptr;
  ze_context_handle_t context = nullptr;
  ze_module_handle_t module = nullptr;

  Session() {
    std::uint32_t one = 1;
    MUST(zeInit(0));
    auto* driver = make<ze_driver_handle_t>(zeDriverGet, &one);
    device = make<ze_device_handle_t>(zeDeviceGet, driver, &one);
    const ze_context_desc_t shape{ZE_STRUCTURE_TYPE_CONTEXT_DESC};
    context = make<ze_context_handle_t>(zeContextCreate, driver, &shape);
    std::ifstream file(MUST(std::getenv("TEST_MODULE")));
    const std::vector<std::uint8_t> code(std::istreambuf_iterator<char>(file), {});
    const ze_module_desc_t given{ZE_STRUCTURE_TYPE_MODULE_DESC, nullptr, ZE_MODULE_FORMAT_IL_SPIRV,
                                 code.size(), code.data()};
    MUST(zeModuleCreate(context, device, &given, &module, nullptr));
  }

  ze_event_pool_handle_t pool(ze_event_pool_flags_t flags = ZE_EVENT_POOL_FLAG_HOST_VISIBLE) const {
    const ze_event_pool_desc_t shape{ZE_STRUCTURE_TYPE_EVENT_POOL_DESC, nullptr, flags, 1};
    return make<ze_event_pool_handle_t>(zeEventPoolCreate, context, &shape, 0, nullptr);
  }
  static ze_event_handle_t event_in(ze_event_pool_handle_t pool) {
    const ze_event_desc_t shape{ZE_STRUCTURE_TYPE_EVENT_DESC};
    return make<ze_event_handle_t>(zeEventCreate, pool, &shape);
  }
  ze_event_handle_t event() const { return event_in(pool()); }

  ze_command_list_handle_t regular_list() const {
    const ze_command_list_desc_t shape{ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC};
    return make<ze_command_list_handle_t>(zeCommandListCreate, context, device, &shape);
  }
  ze_command_list_handle_t immediate_list(ze_command_queue_mode_t mode = {}) const {
    const ze_command_queue_desc_t shape{.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
                                        .mode = mode};
    return make<ze_command_list_handle_t>(zeCommandListCreateImmediate, context, device, &shape);
  }
  ze_command_queue_handle_t queue(ze_command_queue_mode_t mode = {}) const {
    const ze_command_queue_desc_t shape{.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
                                        .mode = mode};
    return make<ze_command_queue_handle_t>(zeCommandQueueCreate, context, device, &shape);
  }
};

// A kernel object with a buffer of its own.
struct Bumper {
  int* data = nullptr;
  ze_kernel_handle_t kernel = nullptr;

  explicit Bumper(const Session& session, const char* name = "bump") {
    const ze_host_mem_alloc_desc_t memory{ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC};
    data = static_cast<int*>(make<void*>(zeMemAllocHost, session.context, &memory, kBytes, 0));
    std::fill_n(data, kLanes, 0);
    const ze_kernel_desc_t shape{ZE_STRUCTURE_TYPE_KERNEL_DESC, nullptr, 0, name};
    kernel = make<ze_kernel_handle_t>(zeKernelCreate, session.module, &shape);
    MUST(zeKernelSetGroupSize(kernel, kLanes, 1, 1));
    MUST(zeKernelSetArgumentValue(kernel, 0, sizeof data, static_cast<void*>(&data)));
  }

  void launch(ze_command_list_handle_t list, int times = 1, ze_event_handle_t after = nullptr,
              ze_event_handle_t signal = nullptr) const {
    for (int i = 0; i < times; ++i) {
      MUST(zeCommandListAppendLaunchKernel(list, kernel, &kOneGroup, signal, after ? 1 : 0,
                                           after ? &after : nullptr));
    }
  }

  // A closed list with those launches.
  ze_command_list_handle_t record(const Session& session, auto... launches) const {
    ze_command_list_handle_t list = session.regular_list();
    launch(list, launches...);
    MUST(zeCommandListClose(list));
    return list;
  }

  void print_launches() const { std::printf("%d launches\n", data[kLanes - 1]); }
};

inline void execute(ze_command_queue_handle_t queue, ze_command_list_handle_t list,
                    ze_fence_handle_t fence = nullptr) {
  MUST(zeCommandQueueExecuteCommandLists(queue, 1, &list, fence));
}

class ImmediateStream : public Stream, public Bumper {
 public:
  explicit ImmediateStream(const Session& session, const char* name = "bump")
      : Bumper(session, name),
        list(session.immediate_list()),
        gate(session.event()),
        done(session.event()) {}
  ~ImmediateStream() override { MUST(zeCommandListDestroy(list)); }

  void enqueue(int launches) override { launch(list, launches); }
  void finish() override {
    MUST(zeCommandListAppendBarrier(list, done, 0, nullptr));
    MUST(zeEventHostSynchronize(done, kForever));
    MUST(zeEventHostReset(done));
  }
  int launches_run() override { return data[kLanes - 1]; }
  void enqueue_three_around(const std::function<void()>& meanwhile) override {
    launch(list, 3, gate);
    meanwhile();
    MUST(zeEventHostSignal(gate));
  }
  using Bumper::print_launches;

  ze_command_list_handle_t list;
  ze_event_handle_t gate;
  ze_event_handle_t done;
};
