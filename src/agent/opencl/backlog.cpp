#include "agent/opencl/backlog.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "agent/common/flusher.h"
#include "agent/common/per_process.h"
#include "agent/common/recorder.h"
#include "agent/common/spool.h"
#include "agent/opencl/objects.h"
#include "agent/opencl/recorded_launch.h"

namespace warpglass::agent::opencl {
namespace {

// Small batches cost more in all: each one contends with the driver's threads for the newest event.
constexpr std::size_t kEnqueuesPerHarvest = 2048;
constexpr std::size_t kLongestBacklog = 1'000'000;
constexpr std::size_t kUnlimited = std::numeric_limits<std::size_t>::max();

thread_local constinit int t_bans = 0;

// The backlogs that may hold something.
struct Listed {
  std::mutex mutex;
  std::vector<std::shared_ptr<Backlog>> backlogs;
};

enum class Outcome { unfinished, ran, cancelled };

Outcome record_timing(cl_event event, std::uint64_t command) {
  cl_int state = CL_QUEUED;
  const cl_int asked = driver.clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state,
                                             &state, nullptr);
  if (asked == CL_SUCCESS && state > CL_COMPLETE) return Outcome::unfinished;
  wire::TimingRecord timing{.command = command, .status = asked == CL_SUCCESS ? state : asked};
  const auto read = [&](cl_profiling_info name, std::uint64_t& time) {
    if (timing.status != CL_SUCCESS) return;
    timing.status = driver.clGetEventProfilingInfo(event, name, sizeof time, &time, nullptr);
  };
  read(CL_PROFILING_COMMAND_QUEUED, timing.queued);
  read(CL_PROFILING_COMMAND_START, timing.start);
  read(CL_PROFILING_COMMAND_END, timing.end);
  write(timing);
  return state < CL_COMPLETE || never_started(timing.queued, timing.start) ? Outcome::cancelled
                                                                           : Outcome::ran;
}

}  // namespace

// What one harvest may still do.
struct Backlog::Harvest {
  std::size_t finished_left;
  std::size_t unfinished_left;
  bool awaits_counts;

  static Harvest with(Effort effort) {
    // In passing it outpaces the enqueues, so that finished commands never pile up.
    if (effort == Effort::in_passing) return {2 * kEnqueuesPerHarvest, kEnqueuesPerHarvest, false};
    if (effort == Effort::for_room) return {2 * kEnqueuesPerHarvest, 8, false};
    return {kUnlimited, effort == Effort::after_wait ? 256 : kUnlimited, true};
  }

  // True when nothing is left to record. The program can wait for a launch but not for our read.
  bool settle(Pending& pending) {
    if (pending.errand) return pending.errand->finish();
    if (pending.event != nullptr) {
      const Outcome outcome = record_timing(pending.event, pending.command);
      if (outcome == Outcome::unfinished) return false;
      if (outcome == Outcome::cancelled && pending.readback) pending.readback->discard();
      driver.clReleaseEvent(std::exchange(pending.event, nullptr));
    }
    if (!pending.readback) return true;
    if (!awaits_counts) return pending.readback->finish();
    awaits_counts = pending.readback->finish_soon();  // What holds up one read holds up the rest.
    return awaits_counts;
  }
};

void Backlog::add(Pending pending) {
  if (waiting_size_.load(std::memory_order_relaxed) >= kLongestBacklog && !pending.readback &&
      !pending.errand) {
    driver.clReleaseEvent(pending.event);
    record_notice("over a million commands were waiting in one queue; the later ones have no times",
                  "wait for the queue now and then");
    return;
  }
  std::unique_lock lock(arrivals_mutex_);
  arrivals_.push_back(std::move(pending));
  const bool due = arrivals_.size() % kEnqueuesPerHarvest == 0;
  if (!listed_) [[unlikely]] {
    enlist();
  }
  lock.unlock();
  if (!due) return;
  const OverheadSpan overhead(kShortestHarvestNs);
  harvest(Effort::in_passing);
}

void Backlog::harvest(Effort effort) {
  if (t_bans > 0) return;
  const HarvestBan ban;  // Releasing an event can run the program's destructor callbacks.
  std::unique_lock lock(harvest_mutex_, std::defer_lock);
  if (effort >= Effort::after_wait) {
    lock.lock();
  } else if (!lock.try_lock()) {
    return;
  }
  const std::size_t before = waiting_.size();
  take_arrivals();
  Harvest harvest = Harvest::with(effort);
  if (out_of_order_) {
    sweep_out_of_order(harvest, waiting_.size() - before);
  } else {
    sweep_in_order(harvest);
  }
  waiting_size_.store(waiting_.size(), std::memory_order_relaxed);
}

void Backlog::take_arrivals() {
  {
    const std::lock_guard lock(arrivals_mutex_);
    arrivals_.swap(spare_arrivals_);
  }
  for (Pending& pending : spare_arrivals_) waiting_.push_back(std::move(pending));
  spare_arrivals_.clear();
}

void Backlog::sweep_in_order(Harvest& harvest) {
  while (!waiting_.empty() && harvest.finished_left-- > 0 && harvest.settle(waiting_.front())) {
    waiting_.pop_front();
  }
}

// Looks once at each new arrival, then at the others in turn, so that none hides the rest.
void Backlog::sweep_out_of_order(Harvest& harvest, std::size_t arrived) {
  std::size_t older = waiting_.size() - arrived;
  const auto settled = [&](Pending& pending) { return harvest.settle(pending); };
  const auto arrivals = waiting_.begin() + static_cast<std::ptrdiff_t>(older);
  waiting_.erase(std::remove_if(arrivals, waiting_.end(), settled), waiting_.end());
  for (; older > 0 && harvest.finished_left > 0 && harvest.unfinished_left > 0; --older) {
    if (settled(waiting_.front())) {
      --harvest.finished_left;
    } else {
      --harvest.unfinished_left;
      waiting_.push_back(std::move(waiting_.front()));
    }
    waiting_.pop_front();
  }
}

cl_int Backlog::answer_reference_count(cl_event event, std::size_t room, void* value,
                                       std::size_t* size) {
  harvest(Effort::after_wait);
  await_records();
  std::unique_lock lock(harvest_mutex_, std::defer_lock);
  if (t_bans == 0) lock.lock();
  bool held = true;  // In the event's own callback, all but surely.
  if (lock || lock.try_lock()) {
    take_arrivals();
    held = std::any_of(waiting_.rbegin(), waiting_.rend(),
                       [event](const Pending& pending) { return pending.event == event; });
  }
  const cl_int status = driver.clGetEventInfo(event, CL_EVENT_REFERENCE_COUNT, room, value, size);
  const cl_uint ours = (held ? 1 : 0) + (is_recorded_launch(event) ? 1 : 0);
  if (status == CL_SUCCESS) hide_references(value, ours);
  return status;
}

void Backlog::enlist() {
  start_flusher([] {
    harvest_all(Effort::everything);
    await_records();
  });
  auto& listed = per_process<Listed>();
  const std::lock_guard lock(listed.mutex);
  listed.backlogs.push_back(shared_from_this());
  listed_ = true;
  mark_awaiting_device(true);
}

void Backlog::delist_if_empty() {
  const std::unique_lock harvest_lock(harvest_mutex_, std::try_to_lock);
  if (!harvest_lock || !waiting_.empty()) return;
  const std::lock_guard arrivals_lock(arrivals_mutex_);
  if (!arrivals_.empty()) return;
  auto& listed = per_process<Listed>();
  const std::lock_guard lock(listed.mutex);
  std::erase(listed.backlogs, shared_from_this());
  listed_ = false;
  mark_awaiting_device(!listed.backlogs.empty());
}

void Backlog::harvest_all(Effort effort) {
  if (t_bans > 0) return;
  auto& listed = per_process<Listed>();
  std::unique_lock lock(listed.mutex);
  const std::vector<std::shared_ptr<Backlog>> backlogs = listed.backlogs;
  lock.unlock();
  for (const auto& backlog : backlogs) {
    backlog->harvest(effort);
    if (effort == Effort::everything) backlog->delist_if_empty();
  }
}

void Backlog::await_records() {
  if (t_bans == 0) await_saved_records();
}

HarvestBan::HarvestBan() {
  ++t_bans;
}

HarvestBan::~HarvestBan() {
  --t_bans;
}

}  // namespace warpglass::agent::opencl
