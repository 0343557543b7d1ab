// What a command queue or an immediate list has been given, until it has ended.
#pragma once

#include <list>
#include <optional>
#include <unordered_map>

#include "agent/level_zero/trip.h"

namespace warpglass::agent::level_zero {

// Less is not worth an OverheadRecord.
inline constexpr std::uint64_t kShortestOverheadNs = 20'000;

class Queue : public std::enable_shared_from_this<Queue> {
 public:
  static std::shared_ptr<Queue> make(std::shared_ptr<Context> context, ze_device_handle_t device);
  static void close_all_in(const Context& context);
  Queue(std::shared_ptr<Context> parent, Device& its_device)
      : context(std::move(parent)), device(its_device) {}

  std::uint32_t id();

  // Both are called before the driver has the command, which is 0 outside a window.
  void await(const OwnEvent& event, std::uint64_t command);
  // For one of the program's events. False if that cannot give this command's times.
  bool await(ze_event_handle_t event, std::uint64_t command);
  // The driver refused the command.
  void forget(ze_event_handle_t event);
  // Records the times of the event's command. True unless that has yet to end.
  bool has_ended(ze_event_handle_t event);
  // The same, but a command that has yet to end goes without times.
  bool settle(ze_event_handle_t event);

  // Throws base::Error if too many trips are under way. One that records waits a while for that.
  void make_room(bool records);
  void send(std::unique_ptr<Trip> trip);

  // Saves what has ended. True if more is to come.
  bool harvest();
  // The same, but it waits for our own commands if only those are left.
  bool flush();
  // Before the program destroys it. Drivers wait for what is left, and so does this, for a while.
  void close();

  const std::shared_ptr<Context> context;
  Device& device;

 private:
  struct Pending {
    std::uint64_t command = 0;
    std::uint64_t submit_ns = 0;
    OwnEvent own;
    // Those of an earlier command, which the event shows until the device resets it.
    std::optional<std::uint64_t> stale_ticks;
  };

  void add(ze_event_handle_t event, Pending pending);
  bool try_finish(ze_event_handle_t event, const Pending& pending);
  // Waits for the oldest trip. False if none has come home.
  bool await_trip(std::uint64_t most_ns);
  // Waits for one of the commands that have an event of ours. False if none has ended.
  bool await_own_event();

  CachedId id_;
  std::mutex flush_mutex_;  // Keeps `close` from ending while `flush` waits on an event.
  std::mutex mutex_;
  std::unordered_map<ze_event_handle_t, Pending> pending_;
  std::size_t next_harvest_ = 0;  // At this size of `pending_`.
  std::list<std::unique_ptr<Trip>> trips_;
  std::list<std::unique_ptr<Trip>> home_;
};

// Before the driver gets a command that resets one of the program's events.
void note_reset_on_device(ze_event_handle_t event);
// Records that a command has no times, and why that can be.
void leave_untimed(std::uint64_t command);

}  // namespace warpglass::agent::level_zero
