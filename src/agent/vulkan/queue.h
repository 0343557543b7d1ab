#pragma once

#include <deque>

#include "agent/vulkan/leg.h"

namespace warpglass::agent::vulkan {

inline constexpr const char* kDeviceLost =
    "the Vulkan device was lost, so its last commands have no times or counts";
inline constexpr const char* kDeviceLostRemedy =
    "if that happens only under Warpglass, try `-t trace`, or count fewer shaders with --filter";

// A fence with 0, or a semaphore with its value.
using Signal = std::pair<const void*, std::uint64_t>;

// What we add to one submit, until it has come home.
struct Trip {
  std::deque<Leg> legs;
  std::vector<VkCommandBuffer> buffers;  // Ours.
  MemoryPool::Loan source;               // What they read, if no leg holds it.
  VkFence fence = nullptr;
  std::uint64_t submit_ns = 0;
  std::uint64_t number = 0;     // From 1 in each queue.
  std::vector<Signal> signals;  // The program's, which follow all its work.
};

// The program guards it as it does the queue, but any thread may harvest.
class Queue {
 public:
  Queue(Device& parent, VkQueue own, std::uint32_t family);
  static Queue& of(VkQueue handle);
  // Null for what is no queue.
  static Queue* find(VkQueue handle);

  std::uint32_t id();
  // Otherwise the host reads and resets its queries.
  bool copies_queries() const { return copies_queries_; }
  // Both add to the trip, and throw base::Error.
  VkCommandBuffer record(Trip& trip, const std::function<void(VkCommandBuffer)>& commands);
  void add_fence(Trip& trip);
  void send(std::unique_ptr<Trip> trip);
  // For one that the driver did not take.
  void recycle(Trip& trip);
  // Notes that the program's signal follows all trips so far.
  void expect(const Signal& signal);

  // Records the trips that have ended. Returns whether that was all.
  bool harvest();
  // Those ahead of a signal that the program has seen. Our own fences follow it within moments.
  void harvest_through(const Signal& signal);
  // Waits for all trips, for a while, and never twice for one that is stuck.
  void drain();
  void close();

  Device& device;
  VkQueue handle;
  std::atomic<std::uint32_t> name{0};
  Labels labels;

 private:
  Trip* oldest();
  // With `harvest_mutex_`. It waits only for the trips up to that number.
  bool harvest_locked(std::uint64_t last_awaited);
  void retire_oldest();

  std::uint32_t family_;
  bool copies_queries_;
  CachedId id_;
  Owned<VkCommandPool> pool_;
  std::mutex harvest_mutex_;  // For the next two.
  Clock clock_;
  std::uint64_t stuck_trip_ = 0;
  std::mutex mutex_;  // For the rest.
  std::deque<std::unique_ptr<Trip>> trips_;
  std::uint64_t last_trip_ = 0;
  std::map<Signal, std::uint64_t> trips_by_signal_;
  std::vector<VkCommandBuffer> spare_buffers_;
  std::vector<VkFence> spare_fences_;
};

}  // namespace warpglass::agent::vulkan
