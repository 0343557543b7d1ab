// Memory and timestamp queries of our own, which are lent in blocks and kept until the device goes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "agent/vulkan/driver.h"

namespace warpglass::agent::vulkan {

struct Device;

// A part of a buffer.
struct Region {
  VkBuffer buffer = nullptr;
  VkDeviceSize offset = 0;
  VkDeviceSize bytes = 0;
  VkDeviceAddress address = 0;  // 0 unless the device counts.
  std::byte* host = nullptr;    // Null unless it is mapped.

  Region part(VkDeviceSize start, VkDeviceSize size) const {
    return {buffer, offset + start, size, address + start,
            host != nullptr ? host + start : nullptr};
  }
};

// Threads may share it.
class MemoryPool {
 public:
  using Loan = std::shared_ptr<const Region>;

  // It takes memory with `needed`, and with `liked` too if it can.
  MemoryPool(Device& device, VkMemoryPropertyFlags needed, VkMemoryPropertyFlags liked,
             std::size_t slab_bytes)
      : device_(device), needed_(needed), liked_(liked), slab_bytes_(slab_bytes) {}

  // At least that many bytes, which may hold anything. Throws base::Error.
  Loan lend(std::size_t bytes);
  std::size_t lent_bytes() const;

 private:
  Region allocate(std::size_t bytes);

  Device& device_;
  VkMemoryPropertyFlags needed_;
  VkMemoryPropertyFlags liked_;
  std::size_t slab_bytes_;
  mutable std::mutex mutex_;
  Region rest_;                                      // Of the newest slab.
  std::map<std::size_t, std::vector<Region>> free_;  // By size.
  std::size_t lent_bytes_ = 0;
};

// Threads may share it.
class QueryPool {
 public:
  static constexpr std::uint32_t kQueriesInBlock = 64;

  struct Block {
    VkQueryPool pool = nullptr;
    std::uint32_t first = 0;
    std::uint64_t written = 0;  // A bit for each timestamp.
  };

  explicit QueryPool(Device& device) : device_(device) {}

  // Its pool is null if the driver has no more.
  Block take();
  void give_back(const std::vector<Block>& blocks);

 private:
  Device& device_;
  std::mutex mutex_;
  std::vector<Block> free_;
};

}  // namespace warpglass::agent::vulkan
