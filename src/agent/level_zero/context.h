// The program's contexts, and the events that we make in them.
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

// It goes back to its context, reset, with the last reference.
using OwnEvent = std::shared_ptr<std::remove_pointer_t<ze_event_handle_t>>;

class Context : public std::enable_shared_from_this<Context> {
 public:
  // Null unless it is open.
  static std::shared_ptr<Context> find(ze_context_handle_t handle);
  Context(ze_driver_handle_t owner, ze_context_handle_t own);

  // With timestamps. Throws base::Error.
  OwnEvent new_event();
  // Before the program destroys it.
  void close();
  // False from then on, and in a forked child: what we made in it must not be touched, nor the
  // locks that our threads take.
  bool is_open() const { return is_open_ && generation_ == process_generation(); }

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
  std::uint32_t generation_ = process_generation();
  std::array<Stock, 16> stocks_;
};

}  // namespace warpglass::agent::level_zero
