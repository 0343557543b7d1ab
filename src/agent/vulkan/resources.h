// The program's buffers and images, as far as a copy's size, way and name go.
#pragma once

#include "agent/vulkan/hooks.h"

namespace warpglass::agent::vulkan {

struct Resource {
  std::atomic<std::uint32_t> name{0};
  std::uint64_t bytes = 0;      // Of a buffer.
  bool only_transfers = false;  // Likewise.
  bool is_on_host = false;
  std::uint32_t texel_bits = 0;  // Of an image; 0 where we do not know its format.
};

using Buffers = HandleTable<VkBuffer, Resource>;
using Images = HandleTable<VkImage, Resource>;

// A blank one for what we did not see made, such as a swapchain's images.
inline const Resource& or_blank(const Resource* resource) {
  static constinit const Resource blank;
  return resource != nullptr ? *resource : blank;
}
inline const Resource& resource_of(VkBuffer buffer) {
  return or_blank(Buffers::find(buffer));
}
inline const Resource& resource_of(VkImage image) {
  return or_blank(Images::find(image));
}

}  // namespace warpglass::agent::vulkan
