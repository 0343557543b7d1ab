#pragma once

#include "scenes.h"

namespace scenes {

struct Queue {
  // From the queue's own pool.
  VkCommandBuffer recorded(VkCommandBufferUsageFlags flags,
                           const std::function<void(VkCommandBuffer)>& commands) const;

  VkDevice device;
  VkQueue handle;
  std::uint32_t family;
  VkCommandPool pool;
  bool computes;
};

// Gives `gpu` a new device, with up to `most` queues of each family that computes or only
// transfers. It has only timeline semaphores and buffer addresses on. Those of family 0 come first.
// `Gpu::run` and `Gpu::command_buffer` must not be used afterwards.
std::vector<Queue> open_all_queues(Gpu& gpu, std::uint32_t most);

}  // namespace scenes
