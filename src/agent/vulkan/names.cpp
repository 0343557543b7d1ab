// Debug labels, and the names that a program gives its objects.
#include "agent/vulkan/command_buffer.h"
#include "agent/vulkan/queue.h"
#include "agent/vulkan/resources.h"

namespace warpglass::agent::vulkan {
namespace {

std::uint32_t name_of(const VkDebugUtilsLabelEXT* label) {
  return name_id(label->pLabelName != nullptr ? label->pLabelName : "");
}
std::uint32_t name_of(const VkDebugMarkerMarkerInfoEXT* label) {
  return name_id(label->pMarkerName != nullptr ? label->pMarkerName : "");
}
std::uint32_t name_of() {
  return 0;
}

template <Step::Type kType>
constexpr auto kLabel = [](CommandBuffer& buffer, auto next, const auto*... label) {
  buffer.both(next, label...);
  buffer.add({.type = kType, .name = name_of(label...)});
};

template <Step::Type kType>
constexpr auto kQueueLabel =
    [](Device& /*device*/, auto next, VkQueue queue, const auto*... label) {
      Queue::of(queue).labels.follow({.type = kType, .name = name_of(label...)}, base::now_ns());
      next(queue, label...);
    };

// Up to VK_OBJECT_TYPE_COMMAND_POOL, the two extensions number the types alike.
void give_name(int type, std::uint64_t object, const char* text) {
  const std::string name = text != nullptr ? text : "";
  const auto set = [&](auto* state) {
    if (state != nullptr) state->name = name_id(name);
  };
  switch (type) {
    case VK_OBJECT_TYPE_QUEUE:
      return set(Queue::find(reinterpret_cast<VkQueue>(object)));
    case VK_OBJECT_TYPE_COMMAND_BUFFER:
      return set(CommandBuffers::find(reinterpret_cast<VkCommandBuffer>(object)));
    case VK_OBJECT_TYPE_BUFFER:
      return set(Buffers::find(reinterpret_cast<VkBuffer>(object)));
    case VK_OBJECT_TYPE_IMAGE:
      return set(Images::find(reinterpret_cast<VkImage>(object)));
    case VK_OBJECT_TYPE_SHADER_MODULE:
      if (const auto& module =
              Objects<VkShaderModule, ShaderModule>::find(reinterpret_cast<VkShaderModule>(object)))
        module->name.set(name);
      return;
    case VK_OBJECT_TYPE_PIPELINE:
      if (const auto& pipeline = Pipelines::find(reinterpret_cast<VkPipeline>(object)))
        pipeline->name.set(name);
      return;
    case VK_OBJECT_TYPE_SHADER_EXT:
      if (const auto& shader = ShaderObjects::find(reinterpret_cast<VkShaderEXT>(object)))
        shader->name.set(name);
      return;
    default:
      return;
  }
}

VkResult name_object(Device& /*device*/, PFN_vkSetDebugUtilsObjectNameEXT next, VkDevice handle,
                     const VkDebugUtilsObjectNameInfoEXT* info) {
  give_name(info->objectType, info->objectHandle, info->pObjectName);
  return next(handle, info);
}

VkResult mark_object(Device& /*device*/, PFN_vkDebugMarkerSetObjectNameEXT next, VkDevice handle,
                     const VkDebugMarkerObjectNameInfoEXT* info) {
  give_name(info->objectType, info->object, info->pObjectName);
  return next(handle, info);
}

}  // namespace

void hook_names(Hooks& hooks) {
  using enum Step::Type;
  WG_HOOK_COMMAND(vkCmdBeginDebugUtilsLabelEXT, kLabel<label_begin>);
  WG_HOOK_COMMAND(vkCmdEndDebugUtilsLabelEXT, kLabel<label_end>);
  WG_HOOK_COMMAND(vkCmdInsertDebugUtilsLabelEXT, kLabel<mark>);
  WG_HOOK_COMMAND(vkCmdDebugMarkerBeginEXT, kLabel<label_begin>);
  WG_HOOK_COMMAND(vkCmdDebugMarkerEndEXT, kLabel<label_end>);
  WG_HOOK_COMMAND(vkCmdDebugMarkerInsertEXT, kLabel<mark>);
  WG_HOOK(vkQueueBeginDebugUtilsLabelEXT, kQueueLabel<label_begin>);
  WG_HOOK(vkQueueEndDebugUtilsLabelEXT, kQueueLabel<label_end>);
  WG_HOOK(vkQueueInsertDebugUtilsLabelEXT, kQueueLabel<mark>);
  WG_HOOK(vkSetDebugUtilsObjectNameEXT, name_object);
  WG_HOOK(vkDebugMarkerSetObjectNameEXT, mark_object);
}

}  // namespace warpglass::agent::vulkan
