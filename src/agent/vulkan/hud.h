// Copies the monitor's figures into a corner of each picture, just before it is presented.
#pragma once

#include <memory>
#include <span>

#include "agent/vulkan/queue.h"

namespace warpglass::agent::vulkan {

// For one swapchain, and guarded as that is.
class Hud {
 public:
  struct Colours;

  // Null if none is wanted, or with a notice if it cannot be had. It adds to `shape` what it needs.
  static std::shared_ptr<Hud> prepare(const Device& device, VkSwapchainCreateInfoKHR& shape);
  Hud(const Colours& colours, VkExtent2D extent) : colours_(colours), extent_(extent) {}

  // Returns what the present must wait for instead of `waits`, or null if nothing was drawn.
  VkSemaphore draw(Queue& queue, VkSwapchainKHR swapchain, std::uint32_t index,
                   std::span<const VkSemaphore> waits);

 private:
  void read_text(Device& device);
  void find_images(Device& device, VkSwapchainKHR swapchain);
  void record(const Driver& next, VkCommandBuffer buffer, VkImage image) const;

  const Colours& colours_;
  VkExtent2D extent_;
  std::vector<VkImage> images_;
  std::vector<VkSemaphore> drawn_;  // One for each image.
  std::uint64_t read_ns_ = 0;
  std::string text_;
  MemoryPool::Loan pixels_;
  VkExtent2D size_{};
};

}  // namespace warpglass::agent::vulkan
