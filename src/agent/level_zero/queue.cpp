#include "agent/level_zero/queue.h"

#include <chrono>
#include <thread>
#include <utility>

#include "agent/common/flusher.h"
#include "agent/level_zero/tracer.h"

namespace warpglass::agent::level_zero {
namespace {

constexpr std::uint64_t kCommandsPerHarvest = 64;
// A device starts a queue's commands in their order, so few that have ended lie behind these.
constexpr std::size_t kMostUnfinished = 8;
constexpr std::size_t kUnfinishedPerPause = 256;
constexpr std::chrono::microseconds kPause{20};
constexpr std::size_t kMostTrips = 256;
constexpr std::size_t kMostRecordingTrips = 2;
constexpr std::uint64_t kPatienceNs = 2'000'000'000;
constexpr std::uint64_t kLongestCopyNs = 500'000'000;
// A list's last event comes a moment before the device has left the list.
constexpr std::uint64_t kLingerNs = 50'000'000;

struct Census {
  std::mutex mutex;
  std::vector<std::weak_ptr<Queue>> queues;
};

std::vector<std::shared_ptr<Queue>> all_queues() {
  auto& census = per_process<Census>();
  std::vector<std::shared_ptr<Queue>> alive;
  const std::lock_guard lock(census.mutex);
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

// False for no event, and on a lost device, whose events may never say so when asked.
bool comes_within(const OwnEvent& event, std::uint64_t most_ns) {
  return event && driver.zeEventHostSynchronize(event.get(), most_ns) == ZE_RESULT_SUCCESS;
}

}  // namespace

std::shared_ptr<Queue> Queue::make(std::shared_ptr<Context> context, ze_device_handle_t device,
                                   const ze_command_queue_desc_t& shape) {
  start_flusher(flush_all);
  auto queue = std::make_shared<Queue>(std::move(context), Device::of(device),
                                       shape.mode == ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS);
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

void Queue::save_all_after_wait() {
  const OverheadSpan overhead(kShortestHarvestNs);
  for (const std::shared_ptr<Queue>& queue : all_queues()) queue->save_after_wait();
}

// Only barriers and events order the commands of a list.
std::uint32_t Queue::id() {
  return id_.get_once(mutex_, [&] {
    const wire::QueueRecord record{new_small_id(), device.id(context->driver_name), 1};
    return write(record) ? static_cast<std::uint32_t>(record.id) : 0;
  });
}

void Queue::add(Pending pending) {
  std::unique_lock lock(mutex_);
  if (last_number_ % kCommandsPerHarvest == kCommandsPerHarvest - 1) {
    lock.unlock();
    const OverheadSpan overhead(kShortestHarvestNs);
    harvest(Reach::oldest);
    lock.lock();
  }
  take(pending.event);
  pending.submit_ns = base::now_ns();
  numbers_[pending.event] = ++last_number_;
  pending_.emplace_hint(pending_.end(), last_number_, std::move(pending));
}

void Queue::await(const OwnEvent& event, std::uint64_t command) {
  add({.event = event.get(), .command = command, .own = event});
}

void Queue::await(ze_event_handle_t event, std::uint64_t command) {
  Pending pending{event, command};
  ze_kernel_timestamp_result_t stamps{};
  if (driver.zeEventQueryKernelTimestamp(event, &stamps) == ZE_RESULT_SUCCESS)
    pending.stale_ticks = stamps.global.kernelEnd;
  add(std::move(pending));
}

std::optional<Queue::Pending> Queue::take(ze_event_handle_t event) {
  const auto number = numbers_.extract(event);
  if (!number) return std::nullopt;
  return std::move(pending_.extract(number.mapped()).mapped());
}

void Queue::forget(ze_event_handle_t event) {
  const std::lock_guard lock(mutex_);
  take(event);
}

bool Queue::try_finish(const Pending& pending) {
  ze_kernel_timestamp_result_t stamps{};
  const ze_result_t status = driver.zeEventQueryKernelTimestamp(pending.event, &stamps);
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
  const auto number = numbers_.find(event);
  if (number == numbers_.end()) return true;
  if (!try_finish(pending_.at(number->second))) return false;
  take(event);
  return true;
}

bool Queue::settle(ze_event_handle_t event) {
  if (!context->is_open()) return true;
  const std::lock_guard lock(mutex_);
  const std::optional<Pending> pending = take(event);
  if (!pending || try_finish(*pending)) return true;
  leave_untimed(pending->command);
  return false;
}

void Queue::make_room(bool records) {
  const auto is_full = [&] {
    const std::lock_guard lock(mutex_);
    return trips_.size() >= (records ? kMostRecordingTrips : kMostTrips);
  };
  while (is_full()) {
    harvest(Reach::oldest);
    if (!is_full()) return;
    const std::uint64_t seen = homecomings_;
    if (records && no_room_at_ != seen) {
      if (comes_within(oldest_trips_end(false), kPatienceNs) || !is_full()) continue;
      no_room_at_ = seen;
    }
    throw base::Error("too many counted launches were waiting for the device at once",
                      "count fewer launches with --launches");
  }
}

void Queue::send(std::unique_ptr<Trip> trip, bool is_timed) {
  const std::lock_guard lock(mutex_);
  trips_.push_back({std::move(trip), last_number_, is_timed});
}

OwnEvent Queue::oldest_trips_end(bool if_due) {
  const std::lock_guard lock(mutex_);
  if (trips_.empty()) return nullptr;
  const SentTrip& oldest = trips_.front();
  const bool is_due =
      oldest.is_timed && (pending_.empty() || pending_.begin()->first > oldest.last_command);
  return is_due || !if_due ? oldest.trip->end : nullptr;
}

OwnEvent Queue::oldest_own_event() {
  const std::lock_guard lock(mutex_);
  for (const auto& [number, pending] : pending_) {
    if (pending.own) return pending.own;
  }
  return nullptr;
}

bool Queue::harvest(Reach reach) {
  std::unique_lock lock(mutex_);
  std::size_t unfinished = 0;
  for (auto each = pending_.begin(); each != pending_.end();) {
    const std::uint64_t number = each->first;
    if (try_finish(each->second)) {
      numbers_.erase(each->second.event);
      each = pending_.erase(each);
    } else if (++unfinished == kMostUnfinished && reach == Reach::oldest) {
      break;
    } else if (unfinished % kUnfinishedPerPause == 0) {
      // An append must not wait for the whole backlog.
      lock.unlock();
      std::this_thread::sleep_for(kPause);
      lock.lock();
      each = pending_.upper_bound(number);
    } else {
      ++each;
    }
  }
  harvest_trips();
  return !pending_.empty() || !trips_.empty();
}

void Queue::harvest_trips() {
  for (; !trips_.empty(); trips_.pop_front()) {
    const ze_result_t status = driver.zeEventQueryStatus(trips_.front().trip->end.get());
    if (status == ZE_RESULT_NOT_READY) break;
    trips_.front().trip->come_home(status == ZE_RESULT_SUCCESS);
    home_.push_back(std::move(trips_.front().trip));
    ++homecomings_;
  }
  while (!home_.empty() && base::now_ns() > home_.front()->home_ns + kLingerNs) home_.pop_front();
}

// The program can wait for a launch, but not for the copy of its counters.
void Queue::save_after_wait() {
  const std::shared_lock waiting(closing_, std::try_to_lock);
  while (harvest(Reach::oldest) && waiting) {
    const std::uint64_t seen = homecomings_;
    const OwnEvent end = oldest_trips_end(true);
    if (!end || no_counts_at_ == seen) return;
    if (!comes_within(end, kLongestCopyNs)) no_counts_at_ = seen;
  }
}

bool Queue::flush() {
  const std::shared_lock waiting(closing_);
  const auto has_only_ours = [&] {
    const std::lock_guard lock(mutex_);
    return pending_.empty();
  };
  bool has_more = harvest(Reach::all);
  for (std::size_t left = kMostTrips; left > 0; --left) {
    if (!comes_within(oldest_trips_end(!has_only_ours()), kPatienceNs)) break;
    has_more = harvest(Reach::oldest);
  }
  return has_more;
}

void Queue::close() {
  if (!context->is_open()) return;
  const std::lock_guard alone(closing_);
  const OverheadSpan overhead(kShortestOverheadNs);
  while (harvest(Reach::oldest) && comes_within(oldest_trips_end(false), kPatienceNs)) {
  }
  while (const OwnEvent event = oldest_own_event()) {
    if (!comes_within(event, kPatienceNs) || !has_ended(event.get())) break;
  }
  harvest(Reach::all);
  const std::lock_guard lock(mutex_);
  for (auto& [number, pending] : std::exchange(pending_, {})) {
    if (pending.own) abandon(std::move(pending.own));
  }
  for (SentTrip& sent : std::exchange(trips_, {})) abandon(std::move(sent.trip));
  numbers_.clear();
  home_.clear();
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
      insert_shared(**in.pphCommandQueue, Queue::make(context, *in.phDevice, **in.pdesc));
  });
  WG_BEFORE(CommandQueueDestroy, [](Call&, auto& in) {
    ze_command_queue_handle_t handle = *in.phCommandQueue;
    if (const auto queue = find_shared<ze_command_queue_handle_t, Queue>(handle)) queue->close();
    HandleTable<ze_command_queue_handle_t, std::shared_ptr<Queue>>::release(handle);
  });
  // Polling is a way of waiting.
  for (const char* name : {"EventQueryStatus", "EventQueryKernelTimestamp", "FenceQueryStatus"})
    hooks_of(name).after = [](void* /*in*/) { Queue::save_all_after_wait(); };
}

}  // namespace warpglass::agent::level_zero
