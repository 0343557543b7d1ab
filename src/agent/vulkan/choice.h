#pragma once

#include "agent/vulkan/queue.h"

namespace warpglass::agent::vulkan {

// Decides in which form a command buffer runs this time, and records why a chosen launch goes
// uncounted.
Leg::Run choose_form(Queue& queue, VkCommandBuffer handle);

}  // namespace warpglass::agent::vulkan
