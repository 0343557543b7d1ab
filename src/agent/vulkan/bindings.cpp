// Commands that name a pipeline or its layout, for which the counted form has ours.
#include "agent/vulkan/command_buffer.h"

namespace warpglass::agent::vulkan {
namespace {

using Point = CommandBuffer::Point;

void bind_pipeline(CommandBuffer& buffer, PFN_vkCmdBindPipeline next, VkPipelineBindPoint point,
                   VkPipeline pipeline) {
  switch (point) {
    case VK_PIPELINE_BIND_POINT_GRAPHICS:
      return buffer.bind(Point::graphics, point, pipeline);
    case VK_PIPELINE_BIND_POINT_COMPUTE:
      return buffer.bind(Point::compute, point, pipeline);
    case VK_PIPELINE_BIND_POINT_RAY_TRACING_KHR:
      return buffer.bind(Point::rays, point, pipeline);
    default:
      buffer.spoil(base::Error("its command buffer has a pipeline of a kind that we do not know"));
      return buffer.both(next, point, pipeline);
  }
}

constexpr auto kWithLayout = [](CommandBuffer& buffer, auto next, VkPipelineBindPoint point,
                                VkPipelineLayout layout, auto... rest) {
  next(buffer.handle, point, layout, rest...);
  if (buffer.counted() == nullptr) return;
  const std::shared_ptr<TwinLayout>& twin = TwinLayouts::find(layout);
  next(buffer.counted(), point,
       twin && point != VK_PIPELINE_BIND_POINT_RAY_TRACING_KHR ? twin->handle : layout, rest...);
};

void push_with_template(CommandBuffer& buffer, PFN_vkCmdPushDescriptorSetWithTemplateKHR next,
                        VkDescriptorUpdateTemplate pattern, VkPipelineLayout layout,
                        std::uint32_t set, const void* data) {
  next(buffer.handle, pattern, layout, set, data);
  if (buffer.counted() == nullptr) return;
  const auto& twin_pattern = TwinTemplates::find(pattern);
  const std::shared_ptr<TwinLayout>& twin = TwinLayouts::find(layout);
  twin&& twin_pattern ? next(buffer.counted(), twin_pattern->handle, twin->handle, set, data)
                      : next(buffer.counted(), pattern, layout, set, data);
}

constexpr auto kPush = [](CommandBuffer& buffer, auto /*next*/, auto... arguments) {
  buffer.push(arguments...);
};

}  // namespace

void hook_bindings(Hooks& hooks) {
  WG_HOOK_COMMAND(vkCmdBindPipeline, bind_pipeline);
  WG_HOOK_COMMAND(vkCmdBindDescriptorSets, kWithLayout);
  WG_HOOK_COMMAND(vkCmdPushDescriptorSetKHR, kWithLayout);
  WG_HOOK_COMMAND(vkCmdSetDescriptorBufferOffsetsEXT, kWithLayout);
  WG_HOOK_COMMAND(vkCmdBindDescriptorBufferEmbeddedSamplersEXT, kWithLayout);
  WG_HOOK_COMMAND(vkCmdPushDescriptorSetWithTemplateKHR, push_with_template);
  WG_HOOK_COMMAND(vkCmdPushConstants, kPush);
}

}  // namespace warpglass::agent::vulkan
