// One dispatch of branches.comp.
#pragma once

#include <array>

#include "scenes.h"

namespace scenes {

inline constexpr std::uint32_t kValues = 1000;
inline constexpr std::uint32_t kGroups = 16;  // Of 64 lanes.
inline constexpr VkFlags kOverlapping = VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT;

struct Job {
  explicit Job(Gpu& on, std::uint32_t turns = 5, std::uint32_t push_bytes = 4)
      : gpu(on),
        output(gpu, kValues),
        layout(gpu.layout(push_bytes, {&output.layout, 1})),
        pipeline(gpu.compute(gpu.shader("branches.comp"), layout, std::array{64U, turns})) {}
  ~Job() {
    vkQueueWaitIdle(gpu.queue);
    output.print();
  }

  void bind(VkCommandBuffer buffer) const {
    vkCmdBindDescriptorSets(buffer, VK_PIPELINE_BIND_POINT_COMPUTE, layout, 0, 1, &output.set, 0,
                            nullptr);
    vkCmdPushConstants(buffer, layout, VK_SHADER_STAGE_ALL, 0, sizeof kValues, &kValues);
    vkCmdBindPipeline(buffer, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
  }
  void operator()(VkCommandBuffer buffer) const {
    bind(buffer);
    vkCmdDispatch(buffer, kGroups, 1, 1);
    barrier(buffer);
  }
  void run() const { gpu.run(std::cref(*this)); }
  VkCommandBuffer recorded(VkCommandBufferUsageFlags flags,
                           VkCommandBufferLevel level = VK_COMMAND_BUFFER_LEVEL_PRIMARY) const {
    const VkCommandBufferInheritanceInfo nothing{VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_INFO};
    VkCommandBuffer buffer = gpu.command_buffer(level);
    record(buffer, flags, std::cref(*this), &nothing);
    return buffer;
  }

  Gpu& gpu;
  Output output;
  VkPipelineLayout layout;
  VkPipeline pipeline;
};

}  // namespace scenes
