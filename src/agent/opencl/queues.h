#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "agent/common/call.h"
#include "agent/common/device_choice.h"
#include "agent/common/per_process.h"
#include "agent/opencl/backlog.h"
#include "agent/opencl/devices.h"
#include "agent/opencl/driver.h"
#include "wire/copy_ends.h"
#include "wire/resources.h"

namespace warpglass::agent::opencl {

class Queue {
 public:
  // Null for a handle that was never a queue.
  static Queue* find(cl_command_queue handle);
  // The queue of an event; null for a user event or an invalid one.
  static Queue* of(cl_event event);

  explicit Queue(cl_command_queue handle);

  // The id of its QueueRecord.
  std::uint32_t id();
  cl_device_id device() const { return device_.handle; }
  cl_context context() const { return context_; }
  // False if `run --device` chose another device.
  bool is_chosen() const { return is_chosen_; }
  Backlog& backlog();

  // Records what the program may know to be finished, now that it has waited for this queue.
  void harvest_after_wait(Effort effort);
  void note_wait_list() { has_wait_lists_.store(true, std::memory_order_relaxed); }

  // Profiling is on, but the program did not ask for it.
  std::atomic<bool> hides_profiling{false};
  // The program's own property list, where we passed another.
  std::optional<std::vector<cl_queue_properties>> own_properties;

 private:
  DeviceDescription device_;
  cl_context context_;
  bool out_of_order_;
  bool is_chosen_ = is_chosen_device(device_.key);
  std::atomic<bool> has_wait_lists_{false};
  CachedId id_;
  std::uint32_t generation_ = process_generation();
  std::shared_ptr<Backlog> backlog_ = std::make_shared<Backlog>(out_of_order_);
};

// The last arguments of nearly every enqueue.
struct Events {
  cl_uint count;
  const cl_event* wait_list;
  cl_event* event;

  bool has_valid_list() const { return (count == 0) == (wait_list == nullptr); }
  // Some drivers store an event, alive or not, even when the call fails.
  void hand_over_after_failure(cl_event stored) const {
    if (event != nullptr && stored != nullptr) *event = stored;
  }
};

// Records a command that the driver accepted, and gives the program its event. We own `event`.
void track_command(Call& call, cl_command_queue handle, const Events& events,
                   wire::CommandRecord command, cl_event event,
                   std::unique_ptr<Readback> readback = nullptr,
                   const std::optional<wire::LaunchResources>& resources = {},
                   const wire::CopyEnds& ends = {});

}  // namespace warpglass::agent::opencl
