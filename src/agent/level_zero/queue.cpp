#include "agent/level_zero/queue.h"

#include <algorithm>

#include "agent/common/flusher.h"
#include "agent/level_zero/tracer.h"

namespace warpglass::agent::level_zero {
namespace {

constexpr std::size_t kUsualPending = 64;
constexpr std::size_t kMostTrips = 256;
constexpr std::size_t kMostRecordingTrips = 2;
constexpr std::uint64_t kPatienceNs = 2'000'000'000;
// A list's last event comes a moment before the device has left the list.
constexpr std::uint64_t kLingerNs = 50'000'000;

// One of the program's events that have timestamps.
struct Event {
  std::mutex mutex;
  std::weak_ptr<Queue> queue;  // Of the last command that signals it.
  bool is_contested = false;   // Two commands may signal it, so we cannot tell whose its times are.

  // With the lock held, before something else happens to the event.
  void settle(ze_event_handle_t handle) {
    const std::shared_ptr last = std::exchange(queue, {}).lock();
    if (last && !last->settle(handle)) is_contested = true;
  }
};

struct TimedPool {};
using Events = HandleTable<ze_event_handle_t, Event>;
using TimedPools = HandleTable<ze_event_pool_handle_t, TimedPool>;

struct Census {
  std::mutex mutex;
  std::vector<std::weak_ptr<Queue>> queues;
};

std::vector<std::shared_ptr<Queue>> all_queues() {
  auto& census = per_process<Census>();
  const std::lock_guard lock(census.mutex);
  std::vector<std::shared_ptr<Queue>> alive;
  std::erase_if(census.queues, [&](const std::weak_ptr<Queue>& each) {
    std::shared_ptr queue = each.lock();
    if (queue) alive.push_back(queue);
    return !queue;
  });
  return alive;
}

void flush_all() {
  leave_thread_untraced();
  bool awaits = false;
  for (const std::shared_ptr<Queue>& queue : all_queues()) awaits = queue->flush() || awaits;
  mark_awaiting_device(awaits);
}

void settle_event(ze_event_handle_t handle, bool ends_contest) {
  Event* event = Events::find(handle);
  if (event == nullptr) return;
  const std::lock_guard lock(event->mutex);
  event->settle(handle);
  if (ends_contest) event->is_contested = false;
}

// A command has one event, so the program's own must take the timestamps.
struct PoolUpgrade : Sequel {
  ze_event_pool_desc_t shape{};
};

std::unique_ptr<Sequel> upgrade_pool(const ze_event_pool_desc_t*& shape) {
  if (shape == nullptr || (shape->flags & ZE_EVENT_POOL_FLAG_IPC) != 0) return nullptr;
  auto upgrade = std::make_unique<PoolUpgrade>();
  upgrade->shape = *shape;
  upgrade->shape.flags |= ZE_EVENT_POOL_FLAG_HOST_VISIBLE | ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP;
  shape = &upgrade->shape;
  return upgrade;
}

}  // namespace

std::shared_ptr<Queue> Queue::make(std::shared_ptr<Context> context, ze_device_handle_t device) {
  start_flusher(flush_all);
  auto queue = std::make_shared<Queue>(std::move(context), Device::of(device));
  auto& census = per_process<Census>();
  const std::lock_guard lock(census.mutex);
  census.queues.push_back(queue);
  return queue;
}

void Queue::close_all_in(const Context& context) {
  for (const std::shared_ptr<Queue>& queue : all_queues()) {
    if (queue->context.get() == &context) queue->close();
  }
}

// Only barriers and events order the commands of a list.
std::uint32_t Queue::id() {
  return id_.get([&] {
    const wire::QueueRecord record{new_small_id(), device.id(context->driver_name), 1};
    return write(record) ? static_cast<std::uint32_t>(record.id) : 0;
  });
}

void Queue::add(ze_event_handle_t event, Pending pending) {
  std::unique_lock lock(mutex_);
  const bool has_many = pending_.size() > std::max(next_harvest_, kUsualPending);
  if (has_many) {
    lock.unlock();
    harvest();
    lock.lock();
  }
  pending.submit_ns = base::now_ns();
  pending_[event] = std::move(pending);
}

void Queue::await(const OwnEvent& event, std::uint64_t command) {
  add(event.get(), {.command = command, .own = event});
}

bool Queue::await(ze_event_handle_t handle, std::uint64_t command) {
  Event* event = Events::find(handle);
  if (event == nullptr) return false;
  const std::lock_guard lock(event->mutex);
  event->settle(handle);
  if (event->is_contested) return false;
  Pending pending{command};
  ze_kernel_timestamp_result_t stamps{};
  if (driver.zeEventQueryKernelTimestamp(handle, &stamps) == ZE_RESULT_SUCCESS)
    pending.stale_ticks = stamps.global.kernelEnd;
  add(handle, std::move(pending));
  event->queue = weak_from_this();
  return true;
}

void Queue::forget(ze_event_handle_t event) {
  const std::lock_guard lock(mutex_);
  pending_.erase(event);
}

bool Queue::try_finish(ze_event_handle_t event, const Pending& pending) {
  ze_kernel_timestamp_result_t stamps{};
  const ze_result_t status = driver.zeEventQueryKernelTimestamp(event, &stamps);
  const bool has_stamps = status == ZE_RESULT_SUCCESS;
  if (status == ZE_RESULT_NOT_READY) return false;
  if (has_stamps && pending.stale_ticks == stamps.global.kernelEnd) return false;
  if (status == ZE_RESULT_ERROR_DEVICE_LOST) {
    record_notice("the device was lost, so its last commands have no times or counts",
                  "see whether the program loses it without Warpglass too");
  }
  if (pending.command == 0) return true;
  const auto [start, end] =
      has_stamps ? device.to_host(stamps.global, pending.submit_ns) : Device::Span{};
  write(wire::TimingRecord{pending.command, 0, start, end, status});
  return true;
}

bool Queue::has_ended(ze_event_handle_t event) {
  const std::lock_guard lock(mutex_);
  const auto found = pending_.find(event);
  if (found == pending_.end()) return true;
  if (!try_finish(event, found->second)) return false;
  pending_.erase(found);
  return true;
}

bool Queue::settle(ze_event_handle_t event) {
  const std::lock_guard lock(mutex_);
  const auto node = pending_.extract(event);
  if (!node || try_finish(event, node.mapped())) return true;
  leave_untimed(node.mapped().command);
  return false;
}

void Queue::make_room(bool records) {
  const auto is_full = [&] {
    const std::lock_guard lock(mutex_);
    return trips_.size() >= (records ? kMostRecordingTrips : kMostTrips);
  };
  if (is_full()) harvest();
  while (is_full()) {
    if (records && await_trip(kPatienceNs)) continue;
    throw base::Error("too many counted launches were waiting for the device at once",
                      "count fewer launches with --launches");
  }
}

void Queue::send(std::unique_ptr<Trip> trip) {
  const std::lock_guard lock(mutex_);
  trips_.push_back(std::move(trip));
}

bool Queue::await_trip(std::uint64_t most_ns) {
  std::unique_lock lock(mutex_);
  if (trips_.empty()) return false;
  const OwnEvent end = trips_.front()->end;
  lock.unlock();
  if (driver.zeEventHostSynchronize(end.get(), most_ns) == ZE_RESULT_NOT_READY) return false;
  harvest();
  return true;
}

bool Queue::await_own_event() {
  std::unique_lock lock(mutex_);
  const auto found = std::find_if(pending_.begin(), pending_.end(),
                                  [](const auto& each) { return each.second.own != nullptr; });
  if (found == pending_.end()) return false;
  const OwnEvent event = found->second.own;
  lock.unlock();
  return driver.zeEventHostSynchronize(event.get(), kPatienceNs) == ZE_RESULT_SUCCESS;
}

bool Queue::harvest() {
  const std::lock_guard lock(mutex_);
  std::erase_if(pending_, [&](const auto& each) { return try_finish(each.first, each.second); });
  next_harvest_ = 2 * pending_.size();
  while (!trips_.empty()) {
    const ze_result_t status = driver.zeEventQueryStatus(trips_.front()->end.get());
    if (status == ZE_RESULT_NOT_READY) break;
    trips_.front()->come_home(status == ZE_RESULT_SUCCESS);
    home_.splice(home_.end(), trips_, trips_.begin());
  }
  while (!home_.empty() && base::now_ns() > home_.front()->home_ns + kLingerNs) home_.pop_front();
  return !pending_.empty() || !trips_.empty();
}

bool Queue::flush() {
  const std::lock_guard flushing(flush_mutex_);
  const auto has_only_ours = [&] {
    const std::lock_guard lock(mutex_);
    return pending_.empty() && !trips_.empty();
  };
  bool has_more = harvest();
  while (has_only_ours() && await_trip(kPatienceNs)) has_more = harvest();
  return has_more;
}

void Queue::close() {
  const std::lock_guard flushing(flush_mutex_);
  const OverheadSpan overhead(kShortestOverheadNs);
  while (harvest() && (await_trip(kPatienceNs) || await_own_event())) {
  }
  const std::lock_guard lock(mutex_);
  pending_.clear();
  home_.clear();
  for (std::unique_ptr<Trip>& trip : std::exchange(trips_, {})) abandon(std::move(trip));
}

void note_reset_on_device(ze_event_handle_t event) {
  settle_event(event, false);
}

void leave_untimed(std::uint64_t command) {
  if (command == 0) return;
  write(wire::TimingRecord{.command = command, .status = wire::TimingRecord::kUntimed});
  record_notice(
      "some Level Zero commands have no times: their events were counter-based, shared with "
      "another process, or reset or used again before they could be read",
      "reset events from the host, once their commands have ended");
}

void hook_queues() {
  WG_AFTER(CommandQueueCreate, [](auto& in) {
    if (const std::shared_ptr context = Context::find(*in.phContext))
      insert_shared(**in.pphCommandQueue, Queue::make(context, *in.phDevice));
  });
  WG_BEFORE(CommandQueueDestroy, [](Call&, auto& in) {
    ze_command_queue_handle_t handle = *in.phCommandQueue;
    if (const auto queue = find_shared<ze_command_queue_handle_t, Queue>(handle)) queue->close();
    HandleTable<ze_command_queue_handle_t, std::shared_ptr<Queue>>::release(handle);
  });
  WG_BEFORE(EventPoolCreate, [](Call&, auto& in) { return upgrade_pool(*in.pdesc); });
  WG_AFTER(EventPoolCreate, [](auto& in) {
    if (((*in.pdesc)->flags & ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP) != 0)
      TimedPools::insert(**in.pphEventPool, std::make_unique<TimedPool>());
  });
  WG_BEFORE(EventPoolDestroy, [](Call&, auto& in) {
    // The program may not have destroyed its events.
    for (const std::shared_ptr<Queue>& queue : all_queues()) queue->harvest();
    TimedPools::release(*in.phEventPool);
  });
  WG_AFTER(EventCreate, [](auto& in) {
    if (TimedPools::find(*in.phEventPool) == nullptr) return Events::release(**in.pphEvent);
    Events::insert(**in.pphEvent, std::make_unique<Event>());
  });
  WG_BEFORE(EventHostReset, [](Call&, auto& in) { settle_event(*in.phEvent, true); });
  WG_BEFORE(EventDestroy, [](Call&, auto& in) {
    settle_event(*in.phEvent, true);
    Events::release(*in.phEvent);
  });
}

}  // namespace warpglass::agent::level_zero
