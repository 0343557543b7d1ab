#include "agent/vulkan/layouts.h"

#include <algorithm>
#include <bit>

namespace warpglass::agent::vulkan {
namespace {

VkResult create_layout(Device& device, PFN_vkCreatePipelineLayout next, VkDevice handle,
                       const VkPipelineLayoutCreateInfo* asked,
                       const VkAllocationCallbacks* allocator, VkPipelineLayout* made) {
  const VkResult status = next(handle, asked, allocator, made);
  if (status != VK_SUCCESS || !device.counts()) return status;
  if (auto twin = make_twin_layout(device, *asked)) TwinLayouts::add(*made, std::move(twin));
  return status;
}

VkResult create_set_layout(Device& device, PFN_vkCreateDescriptorSetLayout next, VkDevice handle,
                           const VkDescriptorSetLayoutCreateInfo* asked,
                           const VkAllocationCallbacks* allocator, VkDescriptorSetLayout* made) {
  const VkResult status = next(handle, asked, allocator, made);
  if (status != VK_SUCCESS || !device.counts() || device.next.vkCreateShadersEXT == nullptr)
    return status;
  if (VkDescriptorSetLayout copy = nullptr; next(handle, asked, nullptr, &copy) == VK_SUCCESS) {
    SetLayouts::add(*made, std::make_shared<SetLayout>(
                               device.own(copy, device.next.vkDestroyDescriptorSetLayout)));
  }
  return status;
}

VkResult create_template(Device& device, PFN_vkCreateDescriptorUpdateTemplate next, VkDevice handle,
                         const VkDescriptorUpdateTemplateCreateInfo* asked,
                         const VkAllocationCallbacks* allocator, VkDescriptorUpdateTemplate* made) {
  const VkResult status = next(handle, asked, allocator, made);
  if (status != VK_SUCCESS ||
      asked->templateType != VK_DESCRIPTOR_UPDATE_TEMPLATE_TYPE_PUSH_DESCRIPTORS_KHR ||
      asked->pipelineBindPoint == VK_PIPELINE_BIND_POINT_RAY_TRACING_KHR)
    return status;
  const std::shared_ptr<TwinLayout>& layout = TwinLayouts::find(asked->pipelineLayout);
  if (!layout) return status;
  VkDescriptorUpdateTemplateCreateInfo info = *asked;
  info.pipelineLayout = layout->handle;
  if (VkDescriptorUpdateTemplate twin = nullptr;
      next(handle, &info, nullptr, &twin) == VK_SUCCESS) {
    TwinTemplates::add(*made, std::make_shared<Owned<VkDescriptorUpdateTemplate>>(
                                  device.own(twin, device.next.vkDestroyDescriptorUpdateTemplate)));
  }
  return status;
}

std::vector<std::uint32_t> view_masks(const VkRenderPassCreateInfo& info) {
  const auto* views = find_in_chain<VkRenderPassMultiviewCreateInfo>(
      info.pNext, VK_STRUCTURE_TYPE_RENDER_PASS_MULTIVIEW_CREATE_INFO);
  if (views == nullptr) return {};
  return {views->pViewMasks, views->pViewMasks + views->subpassCount};
}

std::vector<std::uint32_t> view_masks(const VkRenderPassCreateInfo2& info) {
  std::vector<std::uint32_t> masks;
  for (const VkSubpassDescription2& each : std::span(info.pSubpasses, info.subpassCount))
    masks.push_back(each.viewMask);
  return masks;
}

constexpr auto kCreateRenderPass = [](Device& device, auto next, VkDevice handle, const auto* asked,
                                      const VkAllocationCallbacks* allocator, VkRenderPass* made) {
  const VkResult status = next(handle, asked, allocator, made);
  if (status != VK_SUCCESS) return status;
  auto pass = std::make_shared<RenderPass>();
  for (const std::uint32_t mask : view_masks(*asked))
    pass->most_views = std::max<std::uint32_t>(pass->most_views, std::popcount(mask));
  if (VkRenderPass copy = nullptr;
      device.counts() && next(handle, asked, nullptr, &copy) == VK_SUCCESS) {
    pass->copy = device.own(copy, device.next.vkDestroyRenderPass);
  }
  RenderPasses::add(*made, std::move(pass));
  return status;
};

}  // namespace

std::shared_ptr<TwinLayout> make_twin_layout(Device& device, VkPipelineLayoutCreateInfo info) {
  const VkPushConstantRange all{VK_SHADER_STAGE_ALL, 0, device.abilities.push_bytes};
  for (const VkPushConstantRange& range :
       std::span(info.pPushConstantRanges, info.pushConstantRangeCount)) {
    if (range.offset + range.size + sizeof(VkDeviceAddress) > all.size) return nullptr;
  }
  info.pushConstantRangeCount = 1;
  info.pPushConstantRanges = &all;
  VkPipelineLayout twin = nullptr;
  if (device.next.vkCreatePipelineLayout(device.handle, &info, nullptr, &twin) != VK_SUCCESS)
    return nullptr;
  return std::make_shared<TwinLayout>(device.own(twin, device.next.vkDestroyPipelineLayout));
}

void hook_layouts(Hooks& hooks) {
  WG_HOOK(vkCreateDescriptorSetLayout, create_set_layout);
  WG_HOOK(vkDestroyDescriptorSetLayout, kForget<SetLayouts>);
  WG_HOOK(vkCreatePipelineLayout, create_layout);
  WG_HOOK(vkDestroyPipelineLayout, kForget<TwinLayouts>);
  WG_HOOK(vkCreateDescriptorUpdateTemplate, create_template);
  WG_HOOK(vkDestroyDescriptorUpdateTemplate, kForget<TwinTemplates>);
  WG_HOOK(vkCreateRenderPass, kCreateRenderPass);
  WG_HOOK(vkCreateRenderPass2, kCreateRenderPass);
  WG_HOOK(vkDestroyRenderPass, kForget<RenderPasses>);
}

}  // namespace warpglass::agent::vulkan
