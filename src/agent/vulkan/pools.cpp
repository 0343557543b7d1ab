#include "agent/vulkan/pools.h"

#include <algorithm>
#include <bit>

#include "agent/vulkan/device.h"

namespace warpglass::agent::vulkan {
namespace {

constexpr std::size_t kSmallestLoan = 1024;
constexpr std::uint32_t kBlocksInPool = 64;

// Sizes have at most four leading bits, so that loans are used again and little is wasted.
std::size_t size_class(std::size_t bytes) {
  const std::size_t unit = std::max(std::bit_floor(bytes) / 8, kSmallestLoan);
  return (std::max<std::size_t>(bytes, 1) + unit - 1) / unit * unit;
}

}  // namespace

Region MemoryPool::allocate(std::size_t bytes) {
  Device& device = device_;
  const Driver& next = device.next;
  const bool has_address = device.counts();
  const VkBufferCreateInfo shape{
      .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
      .size = bytes,
      .usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT |
               (has_address
                    ? VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT
                    : 0U)};
  Region region{.bytes = bytes};
  check(next.vkCreateBuffer(device.handle, &shape, nullptr, &region.buffer), "make our buffer");
  VkMemoryRequirements needs{};
  next.vkGetBufferMemoryRequirements(device.handle, region.buffer, &needs);

  const VkMemoryAllocateFlagsInfo with_address{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
                                               nullptr, VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
  VkMemoryAllocateInfo request{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                               has_address ? &with_address : nullptr, needs.size};
  const VkPhysicalDeviceMemoryProperties& kinds = device.abilities.memory;
  VkDeviceMemory memory = nullptr;
  for (const VkMemoryPropertyFlags flags : {needed_ | liked_, needed_}) {
    for (std::uint32_t kind = 0; kind < kinds.memoryTypeCount && memory == nullptr; ++kind) {
      if ((needs.memoryTypeBits >> kind & 1) == 0 ||
          (kinds.memoryTypes[kind].propertyFlags & flags) != flags)
        continue;
      request.memoryTypeIndex = kind;
      if (next.vkAllocateMemory(device.handle, &request, nullptr, &memory) != VK_SUCCESS)
        memory = nullptr;
    }
  }
  if (memory == nullptr) {
    next.vkDestroyBuffer(device.handle, region.buffer, nullptr);
    throw base::Error("there is no memory for our buffers",
                      "leave more of the device's memory free, or lower --buffer-size");
  }
  device.estate.own_for_good([&device, buffer = region.buffer, memory] {
    device.next.vkDestroyBuffer(device.handle, buffer, nullptr);
    device.next.vkFreeMemory(device.handle, memory, nullptr);
  });
  check(next.vkBindBufferMemory(device.handle, region.buffer, memory, 0), "bind our buffer");
  if ((needed_ & VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT) != 0) {
    check(next.vkMapMemory(device.handle, memory, 0, VK_WHOLE_SIZE, 0,
                           reinterpret_cast<void**>(&region.host)),
          "map our buffer");
  }
  const VkBufferDeviceAddressInfo which{VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, nullptr,
                                        region.buffer};
  if (has_address) region.address = next.vkGetBufferDeviceAddress(device.handle, &which);
  return region;
}

MemoryPool::Loan MemoryPool::lend(std::size_t bytes) {
  bytes = size_class(bytes);
  const std::lock_guard lock(mutex_);
  std::vector<Region>& free = free_[bytes];
  if (free.empty() && bytes >= slab_bytes_) free.push_back(allocate(bytes));
  if (free.empty()) {
    if (rest_.bytes < bytes) rest_ = allocate(slab_bytes_);
    free.push_back(rest_.part(0, bytes));
    rest_ = rest_.part(bytes, rest_.bytes - bytes);
  }
  const auto* region = new Region(free.back());
  free.pop_back();
  lent_bytes_ += bytes;
  return {region, [this](const Region* returned) {
            const std::lock_guard returning(mutex_);
            lent_bytes_ -= returned->bytes;
            free_[returned->bytes].push_back(*returned);
            delete returned;
          }};
}

std::size_t MemoryPool::lent_bytes() const {
  const std::lock_guard lock(mutex_);
  return lent_bytes_;
}

QueryPool::Block QueryPool::take() {
  const std::lock_guard lock(mutex_);
  if (free_.empty()) {
    const VkQueryPoolCreateInfo shape{.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                      .queryType = VK_QUERY_TYPE_TIMESTAMP,
                                      .queryCount = kBlocksInPool * kQueriesInBlock};
    VkQueryPool pool = nullptr;
    if (device_.next.vkCreateQueryPool(device_.handle, &shape, nullptr, &pool) != VK_SUCCESS)
      return {};
    device_.estate.own_for_good([&device = device_, pool] {
      device.next.vkDestroyQueryPool(device.handle, pool, nullptr);
    });
    for (std::uint32_t block = kBlocksInPool; block-- > 0;)
      free_.push_back({pool, block * kQueriesInBlock});
  }
  const Block block = free_.back();
  free_.pop_back();
  return {block.pool, block.first};
}

// Backwards, so that the next to take them gets neighbours in order.
void QueryPool::give_back(const std::vector<Block>& blocks) {
  if (blocks.empty()) return;
  const std::lock_guard lock(mutex_);
  free_.insert(free_.end(), blocks.rbegin(), blocks.rend());
}

}  // namespace warpglass::agent::vulkan
