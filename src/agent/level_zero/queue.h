// What a command queue or an immediate list has been given, until it has ended.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <shared_mutex>
#include <unordered_map>

#include "agent/level_zero/trip.h"

namespace warpglass::agent::level_zero {

class Queue : public std::enable_shared_from_this<Queue> {
 public:
  static std::shared_ptr<Queue> make(std::shared_ptr<Context> context, ze_device_handle_t device,
                                     const ze_command_queue_desc_t& shape);
  static void close_all_in(const Context& context);
  // The program has waited, and so may end at once: saves what it may know to have ended.
  static void save_all_after_wait();
  Queue(std::shared_ptr<Context> parent, Device& its_device, bool blocks)
      : context(std::move(parent)), device(its_device), is_synchronous(blocks) {}

  std::uint32_t id();

  // Both are called before the driver has the command, which is 0 outside a window.
  void await(const OwnEvent& event, std::uint64_t command);
  // For one of the program's events.
  void await(ze_event_handle_t event, std::uint64_t command);
  // The driver refused the command.
  void forget(ze_event_handle_t event);
  // Records the times of the event's command. True unless that has yet to end.
  bool has_ended(ze_event_handle_t event);
  // The same, but a command that has yet to end goes without times.
  bool settle(ze_event_handle_t event);

  // Throws base::Error if too many trips are under way. One that records waits a while for that,
  // unless the last wait was in vain and no trip has come home since.
  void make_room(bool records);
  // `is_timed` says that we will see the end of all the work before the trip's own.
  void send(std::unique_ptr<Trip> trip, bool is_timed);

  // Saves all that has ended, and waits for our own commands if only those are left. True if more
  // is to come.
  bool flush();
  // Before the program destroys it. Drivers wait for what is left, and so does this, for a while.
  void close();

  const std::shared_ptr<Context> context;
  Device& device;
  const bool is_synchronous;

 private:
  struct Pending {
    ze_event_handle_t event = nullptr;
    std::uint64_t command = 0;
    std::uint64_t submit_ns = 0;
    OwnEvent own;
    // Those of an earlier command, which the event shows until the device resets it.
    std::optional<std::uint64_t> stale_ticks;
  };
  struct SentTrip {
    std::unique_ptr<Trip> trip;
    std::uint64_t last_command = 0;  // By its number in `pending_`.
    bool is_timed = false;
  };
  // Only the last costs more as unfinished commands pile up.
  enum class Reach : std::uint8_t { oldest, all };

  void add(Pending pending);
  void save_after_wait();
  // Saves what has ended. True if more is to come.
  bool harvest(Reach reach);
  // Null if there is no trip. With `if_due`, also while the program's own work may hold it up.
  OwnEvent oldest_trips_end(bool if_due);
  OwnEvent oldest_own_event();

  // These need `mutex_`.
  bool try_finish(const Pending& pending);
  std::optional<Pending> take(ze_event_handle_t event);
  void harvest_trips();

  CachedId id_;
  std::shared_mutex closing_;  // Keeps `close` from ending while another thread waits on an event.
  std::mutex mutex_;
  std::uint64_t last_number_ = 0;
  std::map<std::uint64_t, Pending> pending_;  // Numbered as they came.
  std::unordered_map<ze_event_handle_t, std::uint64_t> numbers_;
  std::deque<SentTrip> trips_;
  std::deque<std::unique_ptr<Trip>> home_;

  // How many trips have come home: now, and when each kind of wait was last in vain.
  std::atomic<std::uint64_t> homecomings_{0};
  std::atomic<std::uint64_t> no_room_at_{UINT64_MAX};
  std::atomic<std::uint64_t> no_counts_at_{UINT64_MAX};
};

// Records that a command has no times, and why that can be.
void leave_untimed(std::uint64_t command);

}  // namespace warpglass::agent::level_zero
