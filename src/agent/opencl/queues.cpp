// Turns profiling on in every queue, and keeps that from the program.
#include "agent/opencl/queues.h"

#include <utility>

#include "agent/common/handle_table.h"
#include "agent/opencl/nvidia.h"
#include "agent/opencl/wrapper.h"

namespace warpglass::agent::opencl {
namespace {

// A program can still reach a released queue through its events.
using Queues = HandleTable<cl_command_queue, Queue, 512>;
using Properties = std::vector<cl_queue_properties>;

constexpr cl_command_queue_properties kProfiling = CL_QUEUE_PROFILING_ENABLE;

// With the closing zero; empty for a null list.
Properties copy_properties(const cl_queue_properties* list) {
  if (list == nullptr) return {};
  const cl_queue_properties* end = list;
  while (*end != 0) end += 2;
  return {list, end + 1};
}

// Empty where the program's own list will do.
std::optional<Properties> with_profiling(Properties list) {
  if (list.empty()) list.push_back(0);
  for (std::size_t key = 0; list[key] != 0; key += 2) {
    if (list[key] != CL_QUEUE_PROPERTIES) continue;
    if ((list[key + 1] & (kProfiling | CL_QUEUE_ON_DEVICE)) != 0) return std::nullopt;
    list[key + 1] |= kProfiling;
    return list;
  }
  list.insert(list.begin(), {CL_QUEUE_PROPERTIES, kProfiling});
  return list;
}

cl_command_queue adopt(cl_command_queue handle, bool hides_profiling = false,
                       std::optional<Properties> own_properties = {}) {
  if (handle == nullptr) return nullptr;
  auto queue = std::make_unique<Queue>(handle);
  queue->hides_profiling = hides_profiling;
  queue->own_properties = std::move(own_properties);
  Queues::insert(handle, std::move(queue));
  return handle;
}

// Where the driver refuses our properties, the program's own get its verdict.
cl_command_queue create(Call& /*call*/, auto real, cl_context context, cl_device_id device,
                        cl_command_queue_properties flags, cl_int* status) {
  if ((flags & kProfiling) == 0) {
    if (auto* handle = real(context, device, flags | kProfiling, status))
      return adopt(handle, true);
  }
  return adopt(real(context, device, flags, status));
}

cl_command_queue create_with_list(Call& /*call*/, auto real, cl_context context,
                                  cl_device_id device, const cl_queue_properties* list,
                                  cl_int* status) {
  Properties own = copy_properties(list);
  if (const auto ours = with_profiling(own)) {
    if (auto* handle = real(context, device, ours->data(), status)) {
      return adopt(handle, true, std::move(own));
    }
  }
  return adopt(real(context, device, list, status));
}

cl_int get_info(Call& /*call*/, auto real, cl_command_queue handle, cl_command_queue_info name,
                std::size_t room, void* value, std::size_t* size) {
  Queue* queue = Queue::find(handle);
  if (queue == nullptr) return real(handle, name, room, value, size);
  // In some drivers each event that we hold holds its queue.
  if (name == CL_QUEUE_REFERENCE_COUNT) {
    queue->backlog().harvest(Effort::everything);
    Backlog::await_records();
  }
  if (std::size_t ours = 0; name == CL_QUEUE_PROPERTIES_ARRAY && queue->own_properties &&
                            real(handle, name, 0, nullptr, &ours) == CL_SUCCESS) {
    auto bytes = std::as_bytes(std::span(*queue->own_properties));
    // NVIDIA's driver forgets a list that holds only its closing zero.
    if (queue->own_properties->size() == 1 && is_nvidia(queue->device())) bytes = {};
    return answer(bytes.data(), bytes.size(), room, value, size);
  }
  const cl_int status = real(handle, name, room, value, size);
  if (status == CL_SUCCESS && name == CL_QUEUE_PROPERTIES && value != nullptr &&
      queue->hides_profiling) {
    amend<cl_command_queue_properties>(value, [](auto flags) { return flags & ~kProfiling; });
  }
  return status;
}

cl_int set_property(Call& /*call*/, auto real, cl_command_queue handle,
                    cl_command_queue_properties flags, cl_bool enable,
                    cl_command_queue_properties* before) {
  const cl_int status = real(handle, enable ? flags : flags & ~kProfiling, enable, before);
  Queue* queue = Queue::find(handle);
  if (status != CL_SUCCESS || queue == nullptr) return status;
  if (before != nullptr && queue->hides_profiling) *before &= ~kProfiling;
  if ((flags & kProfiling) != 0) queue->hides_profiling = !enable;
  if ((flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0) queue->backlog().allow_out_of_order();
  return status;
}

cl_int finish(Call& call, auto real, cl_command_queue handle) {
  const cl_int status = real(handle);
  call.finish(status);
  if (Queue* queue = Queue::find(handle)) queue->harvest_after_wait(Effort::everything);
  return status;
}

// Our events must not put off the queue's end.
cl_int release(Call& call, auto real, cl_command_queue handle) {
  if (Queue* queue = Queue::find(handle)) queue->backlog().harvest(Effort::after_wait);
  call.restart();
  return release_in<Queues>(call, real, handle);
}

}  // namespace

Queue* Queue::find(cl_command_queue handle) {
  return Queues::find(handle);
}

Queue* Queue::of(cl_event event) {
  return find(query<cl_command_queue>(driver.clGetEventInfo, event, CL_EVENT_COMMAND_QUEUE)
                  .value_or(nullptr));
}

Queue::Queue(cl_command_queue handle)
    : device_(
          describe_device(query<cl_device_id>(driver.clGetCommandQueueInfo, handle, CL_QUEUE_DEVICE)
                              .value_or(nullptr))),
      context_(query<cl_context>(driver.clGetCommandQueueInfo, handle, CL_QUEUE_CONTEXT)
                   .value_or(nullptr)),
      out_of_order_((query<cl_bitfield>(driver.clGetCommandQueueInfo, handle, CL_QUEUE_PROPERTIES)
                         .value_or(0) &
                     CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0) {}

std::uint32_t Queue::id() {
  struct Naming {
    std::mutex mutex;
  };
  return id_.get_once(per_process<Naming>().mutex, [this] {
    const std::uint32_t fresh = new_small_id();
    const std::uint32_t device = device_id(device_);
    return device != 0 && write(wire::QueueRecord{fresh, device, out_of_order_}) ? fresh : 0;
  });
}

Backlog& Queue::backlog() {
  // The commands that a forked child inherits are the parent's to record, and their locks may be
  // held. The parent's list of backlogs keeps a busy one from being destroyed here.
  if (generation_ != process_generation()) [[unlikely]] {
    backlog_ = std::make_shared<Backlog>(out_of_order_);
    generation_ = process_generation();
  }
  return *backlog_;
}

void Queue::harvest_after_wait(Effort effort) {
  const OverheadSpan overhead(kShortestHarvestNs);
  backlog().harvest(effort);
  if (has_wait_lists_.load(std::memory_order_relaxed)) Backlog::harvest_all(Effort::after_wait);
  Backlog::await_records();
}

void track_command(Call& call, cl_command_queue handle, const Events& events,
                   wire::CommandRecord command, cl_event event, std::unique_ptr<Readback> readback,
                   const std::optional<wire::LaunchResources>& resources,
                   const wire::CopyEnds& ends) {
  const auto leave_untracked = [&] {
    if (events.event != nullptr) *events.event = event;
    if (events.event == nullptr && event != nullptr) driver.clReleaseEvent(event);
  };
  if (!call.recorded()) return leave_untracked();
  call.finish(CL_SUCCESS);
  Queue* queue = Queue::find(handle);
  if (queue == nullptr) queue = Queue::find(adopt(handle));  // Made by some extension.
  if (events.count > 0) queue->note_wait_list();
  if (!queue->is_chosen()) {
    note_unchosen_work();
    leave_untracked();
    if (call.waits()) queue->harvest_after_wait(Effort::after_wait);
    return;
  }
  command.id = new_id();
  command.call = call.id();
  command.queue = queue->id();
  if (resources) {
    write(command, std::as_bytes(std::span(&*resources, 1)));
  } else {
    ends.source != 0 ? write(command, std::as_bytes(std::span(&ends, 1))) : write(command);
  }
  if (event == nullptr) {
    write(wire::TimingRecord{.command = command.id, .status = CL_PROFILING_INFO_NOT_AVAILABLE});
  } else {
    if (events.event != nullptr) {
      driver.clRetainEvent(event);
      *events.event = event;
    }
    queue->backlog().add({event, command.id, std::move(readback)});
  }
  if (call.waits()) queue->harvest_after_wait(Effort::after_wait);
}

void wrap_queues(cl_icd_dispatch& table) {
  WG_WRAP(table, clCreateCommandQueue, other, create);
  WG_WRAP(table, clCreateCommandQueueWithProperties, other, create_with_list);
  WG_WRAP_EXTENSION(decltype(table.clCreateCommandQueueWithProperties),
                    clCreateCommandQueueWithPropertiesKHR, other, create_with_list);
  WG_WRAP(table, clGetCommandQueueInfo, other, get_info);
  WG_WRAP(table, clSetCommandQueueProperty, other, set_property);
  WG_WRAP(table, clFinish, wait, finish);
  WG_WRAP(table, clRetainCommandQueue, other, retain_in<Queues>);
  WG_WRAP(table, clReleaseCommandQueue, other, release);
}

}  // namespace warpglass::agent::opencl
