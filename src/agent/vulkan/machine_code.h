// What the driver tells of the machine code that it made of a pipeline.
#pragma once

#include "agent/vulkan/pipeline.h"

namespace warpglass::agent::vulkan {

// The flags that such a pipeline must be made with; 0 if the driver tells nothing.
VkPipelineCreateFlags machine_code_flags(const Device& device);
// Records its statistics and, for --dump-isa, its listings.
void record_machine_code(Device& device, VkPipeline pipeline,
                         std::span<const Pipeline::Member> members);

}  // namespace warpglass::agent::vulkan
