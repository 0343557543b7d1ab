// The program's devices and contexts, and the events that we make in them.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "agent/common/handle_table.h"
#include "agent/common/per_process.h"
#include "agent/level_zero/driver.h"

namespace warpglass::agent::level_zero {

// Null if the table has no such handle.
template <typename Handle, typename State>
std::shared_ptr<State> find_shared(Handle handle) {
  const auto* found = HandleTable<Handle, std::shared_ptr<State>>::find(handle);
  return found != nullptr ? *found : nullptr;
}

template <typename Handle, typename State>
void insert_shared(Handle handle, std::shared_ptr<State> state) {
  using Shared = std::shared_ptr<State>;
  HandleTable<Handle, Shared>::insert(handle, std::make_unique<Shared>(std::move(state)));
}

class Device {
 public:
  struct Span {
    std::uint64_t start_ns;
    std::uint64_t end_ns;
  };

  // It is never destroyed, as a device is not.
  static Device& of(ze_device_handle_t handle);
  explicit Device(ze_device_handle_t own, const Device* parent = nullptr);

  std::uint32_t id(const std::string& driver_name);
  bool is_chosen() const;
  // On the host's clock, for a command that ended less than half a turn of the device's clock ago.
  Span to_host(const ze_kernel_timestamp_data_t& ticks, std::uint64_t submit_ns);

  ze_device_handle_t handle;
  ze_device_properties_t properties{ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2};
  bool has_int64_atomics = false;

 private:
  std::string key_;
  CachedId id_;
  std::mutex clock_mutex_;
  std::uint64_t ticks_ = 0;  // These two are one instant.
  std::uint64_t host_ns_ = 0;
};

// It goes back to its context, reset, with the last reference.
using OwnEvent = std::shared_ptr<std::remove_pointer_t<ze_event_handle_t>>;

class Context : public std::enable_shared_from_this<Context> {
 public:
  static std::shared_ptr<Context> find(ze_context_handle_t handle) {
    return find_shared<ze_context_handle_t, Context>(handle);
  }
  Context(ze_driver_handle_t owner, ze_context_handle_t own);

  // With timestamps. Throws base::Error.
  OwnEvent new_event();
  // Before the program destroys it. From then on, what we made in it must not be touched.
  void close();
  bool is_open() const { return is_open_; }

  ze_context_handle_t handle;
  std::string driver_name = "Level Zero";

 private:
  // Threads take their events from different stocks, so that they seldom share a lock.
  struct alignas(64) Stock {
    std::mutex mutex;
    std::vector<ze_event_pool_handle_t> pools;
    std::vector<ze_event_handle_t> made;
    std::vector<ze_event_handle_t> spare;
  };

  void refill(Stock& stock) const;

  std::atomic<bool> is_open_{true};
  std::array<Stock, 16> stocks_;
};

}  // namespace warpglass::agent::level_zero
