#include "agent/vulkan/recording.h"

#include <algorithm>

namespace warpglass::agent::vulkan {
namespace {

constexpr std::size_t kFirstBlockBytes = 4096;
constexpr std::size_t kUsualBlockBytes = 65536;  // The most that vkCmdUpdateBuffer takes.

}  // namespace

Region Arena::take(MemoryPool& pool, std::size_t bytes) {
  if (blocks_.empty() || blocks_.back().used + bytes > blocks_.back().loan->bytes) {
    blocks_.push_back(
        {pool.lend(std::max(bytes, blocks_.empty() ? kFirstBlockBytes : kUsualBlockBytes))});
  }
  Block& block = blocks_.back();
  block.used += bytes;
  return block.loan->part(block.used - bytes, bytes);
}

Region Arena::take(MemoryPool& pool, std::span<const std::uint64_t> words) {
  const Region region = take(pool, words.size_bytes());
  blocks_.back().words.insert(blocks_.back().words.end(), words.begin(), words.end());
  return region;
}

}  // namespace warpglass::agent::vulkan
