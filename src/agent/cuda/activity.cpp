#include "agent/cuda/activity.h"

#include <atomic>
#include <bit>
#include <cstdlib>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <unordered_map>

#include "agent/common/device_choice.h"
#include "agent/common/per_process.h"
#include "agent/common/recorder.h"
#include "agent/common/spool.h"
#include "agent/cuda/api_names.h"
#include "agent/cuda/copy_calls.h"
#include "agent/cuda/graph_launches.h"
#include "agent/cuda/own_work.h"
#include "agent/cuda/record_copier.h"
#include "agent/cuda/recorded_calls.h"
#include "agent/cuda/resources.h"
#include "base/error.h"

namespace warpglass::agent::cuda {
namespace {

constexpr std::size_t kBufferBytes = std::size_t{512} * 1024;

// Later versions of each record only add fields, so these read CUDA 12's and 13's alike.
using KernelActivity = CUpti_ActivityKernel9;
using CopyActivity = CUpti_ActivityMemcpy5;
using PeerCopyActivity = CUpti_ActivityMemcpyPtoP4;
using FillActivity = CUpti_ActivityMemset4;
using MemoryActivity = CUpti_ActivityMemory3;
using DeviceActivity = CUpti_ActivityDevice4;

wire::CommandKind copy_kind(std::uint8_t kind) {
  switch (kind) {
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOD:
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOA:
      return wire::CommandKind::copy_to_device;
    case CUPTI_ACTIVITY_MEMCPY_KIND_DTOH:
    case CUPTI_ACTIVITY_MEMCPY_KIND_ATOH:
      return wire::CommandKind::copy_to_host;
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOH:
      return wire::CommandKind::copy_on_host;
    default:
      return wire::CommandKind::copy_on_device;
  }
}

class Translator {
 public:
  void translate(std::uint8_t* buffer, std::size_t size) {
    const std::lock_guard lock(mutex_);
    CUpti_Activity* record = nullptr;
    while (api().cuptiActivityGetNextRecord(buffer, size, &record) == CUPTI_SUCCESS) add(record);
  }

 private:
  template <typename Activity>
  static const Activity& as(const CUpti_Activity* record) {
    return *reinterpret_cast<const Activity*>(record);
  }

  void add(const CUpti_Activity* record) {
    switch (record->kind) {
      case CUPTI_ACTIVITY_KIND_RUNTIME:
        return add_call(as<CUpti_ActivityAPI>(record), CUPTI_CB_DOMAIN_RUNTIME_API);
      case CUPTI_ACTIVITY_KIND_DRIVER:
        return add_call(as<CUpti_ActivityAPI>(record), CUPTI_CB_DOMAIN_DRIVER_API);
      case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL:
        return add_launch(as<KernelActivity>(record));
      case CUPTI_ACTIVITY_KIND_MEMCPY:
        return add_transfer(as<CopyActivity>(record), copy_kind(as<CopyActivity>(record).copyKind));
      case CUPTI_ACTIVITY_KIND_MEMCPY2:
        return add_transfer(as<PeerCopyActivity>(record), wire::CommandKind::copy_on_device);
      case CUPTI_ACTIVITY_KIND_MEMSET:
        return add_transfer(as<FillActivity>(record), wire::CommandKind::fill);
      case CUPTI_ACTIVITY_KIND_MEMORY2:
        return add_allocation(as<MemoryActivity>(record));
      case CUPTI_ACTIVITY_KIND_DEVICE:
        return add_device(as<DeviceActivity>(record));
      default:
        return;
    }
  }

  struct Function {
    std::uint32_t name = 0;
    wire::CallKind kind = wire::CallKind::other;
  };

  const Function& function(CUpti_CallbackDomain domain, CUpti_CallbackId id) {
    Function& known = functions_[std::uint64_t{domain} << 32 | id];
    if (known.name == 0) {
      const char* versioned = nullptr;
      api().cuptiGetCallbackName(domain, id, &versioned);
      const std::string_view name = plain_call_name(versioned != nullptr ? versioned : "unknown");
      known = {name_id(name), call_kind(name)};
    }
    return known;
  }

  struct Allocation {
    std::uint32_t correlation = 0;
    std::uint64_t bytes = 0;
  };

  // An allocation's record comes just before that of its call.
  Allocation& allocation(std::uint32_t correlation) {
    return allocations_[correlation % allocations_.size()];
  }

  void add_call(const CUpti_ActivityAPI& call, CUpti_CallbackDomain domain) {
    if (call.end == 0) return;  // It had not returned by the last flush.
    // The runtime loads its libraries inside a launch, and those calls are the program's.
    if (domain == CUPTI_CB_DOMAIN_DRIVER_API &&
        call.cbid != CUPTI_DRIVER_TRACE_CBID_cuLibraryLoadData &&
        is_nested_call(call.correlationId, call.cbid)) {
      return;
    }
    const auto [name, kind] = function(domain, call.cbid);
    const Allocation& last = allocation(call.correlationId);
    const bool allocated =
        kind == wire::CallKind::allocate && last.correlation == call.correlationId;
    const std::uint64_t bytes = allocated ? last.bytes : 0;
    write(wire::CallRecord{call_id(call.correlationId), call.start, call.end, bytes, name,
                           call.threadId, static_cast<std::int32_t>(call.returnValue), kind});
  }

  void add_allocation(const MemoryActivity& memory) {
    if (memory.memoryOperationType != CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_ALLOCATION) return;
    allocation(memory.correlationId) = {memory.correlationId, memory.bytes};
  }

  std::uint32_t device_id(std::uint32_t ordinal) {
    std::uint32_t& id = devices_[ordinal];
    if (id == 0) id = new_small_id();
    return id;
  }

  void add_device(const DeviceActivity& device) {
    if (device.isCudaVisible == 0) return;
    const std::string key = wire::key_of_gpu(
        std::bit_cast<wire::Uuid>(device.isMigEnabled != 0 ? device.migUuid : device.uuid));
    if (!is_chosen_device(key)) {
      unchosen_.insert(device.id);
      return;
    }
    generations_[device.id] = static_cast<std::uint16_t>(device.computeCapabilityMajor * 10 +
                                                         device.computeCapabilityMinor);
    const int version = api().driver_version;
    const std::string driver =
        "CUDA " + std::to_string(version / 1000) + "." + std::to_string(version % 1000 / 10);
    write(wire::DeviceRecord{device_id(device.id), name_id(device.name), name_id(driver),
                             device.numMultiprocessors, 1},
          std::as_bytes(std::span(key)));
  }

  template <typename Trailer>
  void add_command(const auto& activity, wire::CommandRecord command,
                   const std::optional<Trailer>& trailer) {
    if (unchosen_.contains(activity.deviceId)) return note_unchosen_work();
    std::uint32_t& queue = queues_[std::uint64_t{activity.contextId} << 32 | activity.streamId];
    if (queue == 0) {
      queue = new_small_id();
      write(wire::QueueRecord{queue, device_id(activity.deviceId), 0});
    }
    if (command.id == 0) command.id = new_id();
    command.call = call_id(activity.correlationId);
    command.queue = queue;
    trailer ? write(command, std::as_bytes(std::span(&*trailer, 1))) : write(command);
    if (activity.end != 0)
      write(wire::TimingRecord{command.id, 0, activity.start, activity.end, 0});
  }

  void add_transfer(const auto& activity, wire::CommandKind kind) {
    if (activity.graphId == 0 && claim_own_transfer(activity.correlationId)) return;
    add_command(activity, {.bytes = activity.bytes, .lanes = {1, 1, 1}, .kind = kind},
                ends_of_copy(activity.correlationId));
  }

  void add_launch(const KernelActivity& launch) {
    std::string_view name = launch.name != nullptr ? launch.name : "unknown";
    if (name == kRecordCopierName) return;
    if (unchosen_.contains(launch.deviceId)) return note_unchosen_work();
    const bool instrumented = name.ends_with(wire::kTwinSuffix);
    if (instrumented) name.remove_suffix(wire::kTwinSuffix.size());
    auto kernel = kernels_.find(name);
    if (kernel == kernels_.end()) kernel = kernels_.emplace(name, kernel_id(name, 0)).first;
    GraphLaunch known{0, kernel->second};
    if (launch.graphId != 0) {
      known = claim_graph_launch(launch.correlationId, launch.graphNodeId, known.kernel);
    }
    const auto lanes = [](std::int64_t groups, std::int64_t group) {
      return static_cast<std::uint64_t>(groups * group);
    };
    add_command(launch,
                {.id = known.command,
                 .lanes = {lanes(launch.gridX, launch.blockX), lanes(launch.gridY, launch.blockY),
                           lanes(launch.gridZ, launch.blockZ)},
                 .group = {static_cast<std::uint32_t>(launch.blockX),
                           static_cast<std::uint32_t>(launch.blockY),
                           static_cast<std::uint32_t>(launch.blockZ)},
                 .kernel = known.kernel,
                 .kind = wire::CommandKind::launch,
                 .instrumented = instrumented},
                resources_of(launch, instrumented, generations_[launch.deviceId]));
  }

  std::mutex mutex_;
  std::unordered_map<std::uint64_t, Function> functions_;
  std::map<std::uint32_t, std::uint32_t> devices_;
  std::set<std::uint32_t> unchosen_;
  std::map<std::uint32_t, std::uint16_t> generations_;
  std::unordered_map<std::uint64_t, std::uint32_t> queues_;
  std::map<std::string, std::uint32_t, std::less<>> kernels_;
  std::array<Allocation, 256> allocations_{};
};

// A forked child inherits the parent's buffers, but no working CUDA.
std::uint32_t g_generation = 0;
std::atomic<bool> g_may_flush{false};

// The buffers that CUPTI has, and since when.
struct LentBuffers {
  std::mutex mutex;
  std::map<const std::uint8_t*, std::uint64_t> since_ns;
};

void CUPTIAPI give_buffer(std::uint8_t** buffer, std::size_t* size, std::size_t* most_records) {
  *buffer = static_cast<std::uint8_t*>(std::malloc(kBufferBytes));
  *size = *buffer != nullptr ? kBufferBytes : 0;
  *most_records = 0;
  if (*buffer == nullptr) return;
  auto& lent = per_process<LentBuffers>();
  const std::lock_guard lock(lent.mutex);
  lent.since_ns[*buffer] = base::now_ns();
}

void CUPTIAPI take_buffer(CUcontext context, std::uint32_t stream, std::uint8_t* buffer,
                          std::size_t /*size*/, std::size_t used) {
  const std::unique_ptr<std::uint8_t, decltype(&std::free)> owner(buffer, std::free);
  if (process_generation() != g_generation) return;
  try {
    per_process<Translator>().translate(buffer, used);
    auto& lent = per_process<LentBuffers>();
    {
      const std::lock_guard lock(lent.mutex);
      lent.since_ns.erase(buffer);
    }
    std::size_t dropped = 0;
    api().cuptiActivityGetNumDroppedRecords(context, stream, &dropped);
    if (dropped > 0) record_notice("CUPTI dropped some records for want of memory");
  } catch (const std::exception&) {
    return;  // Out of memory, and nothing may unwind into CUPTI.
  }
}

CUptiResult register_as_client() {
  for (const CUptiResult result :
       {api().cuptiSetThreadIdType(CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM),
        api().cuptiActivityRegisterTimestampCallback(base::now_ns),
        api().cuptiActivityRegisterCallbacks(give_buffer, take_buffer)}) {
    if (result != CUPTI_SUCCESS) return result;
  }
  return CUPTI_SUCCESS;
}

void note_refusal(CUptiResult result) try {
  check(result, "some CUDA work was not recorded, as CUPTI refused", kUseDriversCupti);
} catch (const base::Error& error) {
  record_notice(error.what(), error.remedy());
}

}  // namespace

void start_activity() {
  g_generation = process_generation();
  check(register_as_client(), kCuptiRefused, kUseDriversCupti);
  // CUPTI describes the devices only as the driver starts.
  check(api().cuptiActivityEnable(CUPTI_ACTIVITY_KIND_DEVICE), kCuptiRefused, kUseDriversCupti);
}

void switch_activity(bool on) {
  for (const CUpti_ActivityKind kind : kActivityKinds) {
    if (kind != CUPTI_ACTIVITY_KIND_DEVICE) note_refusal(switch_kind(kind, on));
  }
}

void release_activity() {
  api().cuptiActivityDisable(CUPTI_ACTIVITY_KIND_DEVICE);
  flush_all_activity();
  mark_withheld(0);
}

void claim_activity() {
  switch_whole_kinds_from_now();
  note_refusal(register_as_client());
}

void allow_flushes() {
  g_may_flush = true;
}

bool flush_finished_activity() {
  if (!g_may_flush) return false;
  api().cuptiActivityFlushAll(0);
  auto& lent = per_process<LentBuffers>();
  const std::lock_guard lock(lent.mutex);
  std::uint64_t oldest_ns = 0;
  for (const auto& [buffer, since_ns] : lent.since_ns) {
    if (oldest_ns == 0 || since_ns < oldest_ns) oldest_ns = since_ns;
  }
  mark_withheld(oldest_ns);
  return oldest_ns != 0;
}

void flush_all_activity() {
  if (process_generation() != g_generation) return;
  api().cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
}

}  // namespace warpglass::agent::cuda
