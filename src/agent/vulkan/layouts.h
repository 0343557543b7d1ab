// What twins need of the objects that a pipeline is made with, which the program may destroy first.
#pragma once

#include "agent/vulkan/hooks.h"

namespace warpglass::agent::vulkan {

// The same sets, and all push constants for all stages. Layouts that were compatible stay so. There
// is none if the program's own constants reach into the last 8 bytes.
using TwinLayout = Owned<VkPipelineLayout>;
using TwinLayouts = Objects<VkPipelineLayout, TwinLayout>;

// Null if there can be none.
std::shared_ptr<TwinLayout> make_twin_layout(Device& device, VkPipelineLayoutCreateInfo info);

// Shader objects name these themselves, so on a device that has such, each gets a copy.
using SetLayout = Owned<VkDescriptorSetLayout>;
using SetLayouts = Objects<VkDescriptorSetLayout, SetLayout>;

// For one that pushes descriptors, which names a layout.
using TwinTemplates = Objects<VkDescriptorUpdateTemplate, Owned<VkDescriptorUpdateTemplate>>;

struct RenderPass {
  std::uint32_t most_views = 1;
  Owned<VkRenderPass> copy;  // Only on a device that counts.
};
using RenderPasses = Objects<VkRenderPass, RenderPass>;

}  // namespace warpglass::agent::vulkan
