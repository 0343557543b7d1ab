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

// Vulkan 1.4's forms name stages in the place of a bind point, and may leave the layout out.
bool can_follow(CommandBuffer& buffer, const auto& info) {
  if (info.layout != nullptr && info.pNext == nullptr) return true;
  buffer.spoil(base::Error("its command buffer binds through an extension that we cannot follow",
                           "turn that extension off in the program"));
  return false;
}

constexpr auto kWithStages = [](CommandBuffer& buffer, auto next, const auto* asked) {
  constexpr VkShaderStageFlags kForRays =
      VK_SHADER_STAGE_RAYGEN_BIT_KHR | VK_SHADER_STAGE_ANY_HIT_BIT_KHR |
      VK_SHADER_STAGE_CLOSEST_HIT_BIT_KHR | VK_SHADER_STAGE_MISS_BIT_KHR |
      VK_SHADER_STAGE_INTERSECTION_BIT_KHR | VK_SHADER_STAGE_CALLABLE_BIT_KHR;
  next(buffer.handle, asked);
  if (buffer.counted() == nullptr || !can_follow(buffer, *asked)) return;
  auto info = *asked;
  if (const std::shared_ptr<TwinLayout>& twin = TwinLayouts::find(info.layout))
    info.layout = twin->handle;
  next(buffer.counted(), &info);
  // Ray-tracing pipelines have the program's own layout.
  info = *asked;
  info.stageFlags &= kForRays;
  if (info.stageFlags != 0 && buffer.device.next.vkCmdTraceRaysKHR != nullptr)
    next(buffer.counted(), &info);
};

void push_with_stages(CommandBuffer& buffer, PFN_vkCmdPushConstants2KHR next,
                      const VkPushConstantsInfoKHR* info) {
  can_follow(buffer, *info)
      ? buffer.push(info->layout, info->stageFlags, info->offset, info->size, info->pValues)
      : next(buffer.handle, info);
}

void push_with_template(CommandBuffer& buffer, PFN_vkCmdPushDescriptorSetWithTemplateKHR next,
                        VkDescriptorUpdateTemplate pattern, VkPipelineLayout layout,
                        std::uint32_t set, const void* data) {
  next(buffer.handle, pattern, layout, set, data);
  if (buffer.counted() == nullptr) return;
  const auto& twin_pattern = TwinTemplates::find(pattern);
  const std::shared_ptr<TwinLayout>& twin = TwinLayouts::find(layout);
  if (!twin || !twin_pattern) return next(buffer.counted(), pattern, layout, set, data);
  next(buffer.counted(), twin_pattern->handle, twin->handle, set, data);
}

void bind_objects(CommandBuffer& buffer, PFN_vkCmdBindShadersEXT next, std::uint32_t count,
                  const VkShaderStageFlagBits* stages, const VkShaderEXT* objects) {
  next(buffer.handle, count, stages, objects);
  for (std::uint32_t i = 0; i < count; ++i)
    buffer.bind_object(stages[i], objects != nullptr ? objects[i] : nullptr);
}

void set_coverage(CommandBuffer& buffer, PFN_vkCmdSetAlphaToCoverageEnableEXT next,
                  VkBool32 is_on) {
  buffer.both(next, is_on);
  buffer.has_alpha_coverage = is_on != VK_FALSE;
}

template <bool kIsOn>
constexpr auto kFeedback = [](CommandBuffer& buffer, auto next, auto... arguments) {
  buffer.both(next, arguments...);
  buffer.is_in_feedback = kIsOn;
};

constexpr auto kPush = [](CommandBuffer& buffer, auto /*next*/, auto... arguments) {
  buffer.push(arguments...);
};

}  // namespace

void hook_bindings(Hooks& hooks) {
  WG_HOOK_COMMAND(vkCmdBindPipeline, bind_pipeline);
  WG_HOOK_COMMAND(vkCmdBindShadersEXT, bind_objects);
  WG_HOOK_COMMAND(vkCmdSetAlphaToCoverageEnableEXT, set_coverage);
  WG_HOOK_COMMAND(vkCmdBeginTransformFeedbackEXT, kFeedback<true>);
  WG_HOOK_COMMAND(vkCmdEndTransformFeedbackEXT, kFeedback<false>);
  WG_HOOK_COMMAND(vkCmdBindDescriptorSets, kWithLayout);
  WG_HOOK_COMMAND(vkCmdPushDescriptorSetKHR, kWithLayout);
  WG_HOOK_COMMAND(vkCmdSetDescriptorBufferOffsetsEXT, kWithLayout);
  WG_HOOK_COMMAND(vkCmdBindDescriptorBufferEmbeddedSamplersEXT, kWithLayout);
  WG_HOOK_COMMAND(vkCmdPushDescriptorSetWithTemplateKHR, push_with_template);
  WG_HOOK_COMMAND(vkCmdPushConstants, kPush);
  WG_HOOK_COMMAND(vkCmdBindDescriptorSets2KHR, kWithStages);
  WG_HOOK_COMMAND(vkCmdPushDescriptorSet2KHR, kWithStages);
  WG_HOOK_COMMAND(vkCmdPushConstants2KHR, push_with_stages);
}

}  // namespace warpglass::agent::vulkan
