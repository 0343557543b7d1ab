#pragma once

#include <deque>

#include "agent/vulkan/leg.h"

namespace warpglass::agent::vulkan {

inline constexpr const char* kDeviceLost =
    "the Vulkan device was lost, so its last commands have no times or counts";
inline constexpr const char* kDeviceLostRemedy =
    "if that happens only under Warpglass, try `-t trace`, or count fewer shaders with --filter";

// What we add to one submit, until it has come home.
struct Trip {
  std::deque<Leg> legs;
  std::vector<VkCommandBuffer> buffers;  // Ours.
  MemoryPool::Loan source;               // What they read, if no leg holds it.
  VkFence fence = nullptr;
  std::uint64_t submit_ns = 0;
};

// The program guards it as it does the queue, but any thread may harvest.
class Queue {
 public:
  enum class Patience : std::uint8_t {
    none,
    some,  // Our fence follows the program's own within moments.
    much,
  };

  Queue(Device& parent, VkQueue own, std::uint32_t family);
  static Queue& of(VkQueue handle);

  std::uint32_t id();
  // Otherwise the host reads and resets its queries.
  bool copies_queries() const { return copies_queries_; }
  // Both add to the trip, and throw base::Error.
  VkCommandBuffer record(Trip& trip, const std::function<void(VkCommandBuffer)>& commands);
  void add_fence(Trip& trip);
  void send(std::unique_ptr<Trip> trip);
  // For one that the driver did not take.
  void recycle(Trip& trip);

  // Records the trips that have ended. Returns whether that was all.
  bool harvest(Patience patience);
  void close();

  Device& device;
  VkQueue handle;
  std::atomic<std::uint32_t> name{0};
  Labels labels;

 private:
  Trip* oldest();

  std::uint32_t family_;
  bool copies_queries_;
  CachedId id_;
  Owned<VkCommandPool> pool_;
  std::mutex harvest_mutex_;
  Clock clock_;
  std::mutex mutex_;  // For the rest.
  std::deque<std::unique_ptr<Trip>> trips_;
  std::vector<VkCommandBuffer> spare_buffers_;
  std::vector<VkFence> spare_fences_;
};

}  // namespace warpglass::agent::vulkan
