#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <vector>

#include "agent/opencl/driver.h"
#include "agent/opencl/readback.h"

namespace warpglass::agent::opencl {

// Commands of our own, and what they need until they have ended.
class Errand {
 public:
  virtual ~Errand() = default;
  // True once it may be destroyed. It does not wait.
  virtual bool finish() = 0;
};

// A command whose times or counts are still to be recorded.
struct Pending {
  cl_event event = nullptr;  // Our own reference; null once the times are recorded.
  std::uint64_t command = 0;
  std::unique_ptr<Readback> readback;
  std::unique_ptr<Errand> errand;  // Comes alone.
};

// How hard a harvest looks. Only the last costs more as unfinished commands pile up.
enum class Effort {
  in_passing,  // A bounded batch, and none if another thread is at it.
  for_room,    // The same, but cheap enough for every enqueue.
  after_wait,  // What the program may now know to be finished.
  everything,
};

// One queue's unrecorded commands. Harvesting polls their events: a completion callback would cost
// more than the rest of tracing together.
class Backlog : public std::enable_shared_from_this<Backlog> {
 public:
  explicit Backlog(bool out_of_order) : out_of_order_(out_of_order) {}

  // Now and then harvests in passing.
  void add(Pending pending);
  void harvest(Effort effort);
  void allow_out_of_order() { out_of_order_ = true; }

  // Answers CL_EVENT_REFERENCE_COUNT as if we held no reference.
  cl_int answer_reference_count(cl_event event, std::size_t room, void* value, std::size_t* size);

  // Harvests every queue's backlog.
  static void harvest_all(Effort effort);
  // For a program that has waited, and so may end at once: saves the ended launches' records.
  static void await_records();

 private:
  struct Harvest;

  void take_arrivals();
  void sweep_in_order(Harvest& harvest);
  void sweep_out_of_order(Harvest& harvest, std::size_t arrived);
  void enlist();
  void delist_if_empty();

  std::atomic<bool> out_of_order_;
  std::atomic<std::size_t> waiting_size_{0};

  // Never held while calling the driver, whose callbacks may enqueue under its own locks.
  std::mutex arrivals_mutex_;
  std::vector<Pending> arrivals_;
  bool listed_ = false;

  // Held while calling the driver, so an enqueue never waits for it.
  std::mutex harvest_mutex_;
  std::deque<Pending> waiting_;
  std::vector<Pending> spare_arrivals_;
};

// While one exists its thread does not harvest, since the driver may be holding an event's lock.
class HarvestBan {
 public:
  HarvestBan();
  HarvestBan(const HarvestBan&) = delete;
  HarvestBan& operator=(const HarvestBan&) = delete;
  ~HarvestBan();
};

}  // namespace warpglass::agent::opencl
