#include "agent/vulkan/recipe.h"

#include <algorithm>

namespace warpglass::agent::vulkan {
namespace {

// These are newer than our headers.
constexpr int kWideFlagsType = 1000470005;
constexpr int kPipelineBinariesType = 1000483002;

struct WideFlags {
  Copies::Link link;
  std::uint64_t flags;
};

constexpr VkPipelineCreateFlags kUnwantedFlags =
    VK_PIPELINE_CREATE_DERIVATIVE_BIT | VK_PIPELINE_CREATE_FAIL_ON_PIPELINE_COMPILE_REQUIRED_BIT |
    VK_PIPELINE_CREATE_EARLY_RETURN_ON_FAILURE_BIT | VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR |
    VK_PIPELINE_CREATE_CAPTURE_INTERNAL_REPRESENTATIONS_BIT_KHR;

base::Error no_room() {
  return base::Error("its push constants leave no room for the 8 bytes that counting needs",
                     "use fewer, or a device that allows more");
}

std::vector<VkDescriptorSetLayout> handles_of(std::span<const std::shared_ptr<SetLayout>> sets) {
  std::vector<VkDescriptorSetLayout> handles;
  for (const auto& each : sets) handles.push_back(each ? each->handle : nullptr);
  return handles;
}

}  // namespace

StageCode::StageCode(Device& device, const std::string& code,
                     std::span<const wire::SpecializationConstant> constants)
    : device_(device), code_(code) {
  for (const wire::SpecializationConstant& each : constants) {
    entries_.push_back({each.id, static_cast<std::uint32_t>(values_.size()), each.value.size()});
    values_ += each.value;
  }
  constants_ = {static_cast<std::uint32_t>(entries_.size()), entries_.data(), values_.size(),
                values_.data()};
}

void StageCode::put_into(VkPipelineShaderStageCreateInfo& stage) {
  const VkShaderModuleCreateInfo info{VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, nullptr, 0,
                                      code_.size(),
                                      reinterpret_cast<const std::uint32_t*>(code_.data())};
  check(device_.next.vkCreateShaderModule(device_.handle, &info, nullptr, &stage.module),
        "load its instrumented form");
  module_ = device_.own(stage.module, device_.next.vkDestroyShaderModule);
  stage.pSpecializationInfo = entries_.empty() ? nullptr : &constants_;
}

void StageCode::put_into(VkShaderCreateInfoEXT& object) const {
  object.codeSize = code_.size();
  object.pCode = code_.data();
  object.pSpecializationInfo = entries_.empty() ? nullptr : &constants_;
}

bool is_apart_from_code(const Copies::Link& link) {
  return link.sType != VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO &&
         link.sType != VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_MODULE_IDENTIFIER_CREATE_INFO_EXT &&
         link.sType != VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT;
}

const void* Recipe::copy_chain(const void* first) {
  return copies_.chain(first, [this](Copies::Link& link) {
    switch (static_cast<int>(link.sType)) {
      case VK_STRUCTURE_TYPE_PIPELINE_CREATION_FEEDBACK_CREATE_INFO:
      case kPipelineBinariesType:
        return false;
      case kWideFlagsType:
        wide_flags_ = &reinterpret_cast<WideFlags&>(link).flags;
        return true;
      case VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR:
        libraries_ = reinterpret_cast<VkPipelineLibraryCreateInfoKHR*>(&link);
        return true;
      case VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO: {
        auto& own = reinterpret_cast<VkPipelineRenderingCreateInfo&>(link);
        own.pColorAttachmentFormats =
            copies_.of(own.pColorAttachmentFormats, own.colorAttachmentCount);
        return true;
      }
      case VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_DIVISOR_STATE_CREATE_INFO_EXT: {
        auto& own = reinterpret_cast<VkPipelineVertexInputDivisorStateCreateInfoEXT&>(link);
        own.pVertexBindingDivisors =
            copies_.of(own.pVertexBindingDivisors, own.vertexBindingDivisorCount);
        return true;
      }
      // These hold no pointers.
      case VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT:
      case VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_ADVANCED_STATE_CREATE_INFO_EXT:
      case VK_STRUCTURE_TYPE_PIPELINE_FRAGMENT_SHADING_RATE_STATE_CREATE_INFO_KHR:
      case VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_CONSERVATIVE_STATE_CREATE_INFO_EXT:
      case VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_DEPTH_CLIP_STATE_CREATE_INFO_EXT:
      case VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_LINE_STATE_CREATE_INFO_EXT:
      case VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_PROVOKING_VERTEX_STATE_CREATE_INFO_EXT:
      case VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_STREAM_CREATE_INFO_EXT:
      case VK_STRUCTURE_TYPE_PIPELINE_ROBUSTNESS_CREATE_INFO_EXT:
      case VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO:
      case VK_STRUCTURE_TYPE_PIPELINE_TESSELLATION_DOMAIN_ORIGIN_STATE_CREATE_INFO:
      case VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_DEPTH_CLIP_CONTROL_CREATE_INFO_EXT:
        return true;
      default:
        if (!is_apart_from_code(link)) return false;
        lasts_ = false;
        return true;
    }
  });
}

// Null for what is no such state, which the driver must have ignored.
template <typename State>
State* Recipe::copy_state(const State* state, VkStructureType type) {
  State* copy = copies_.of(state);
  if (copy == nullptr || copy->sType != type) return nullptr;
  copy->pNext = copy_chain(copy->pNext);
  return copy;
}

void Recipe::copy_stages(const VkPipelineShaderStageCreateInfo* stages, std::uint32_t count) {
  stages_.assign(stages, stages + count);
  for (VkPipelineShaderStageCreateInfo& stage : stages_) {
    stage.pNext = copy_chain(stage.pNext);
    stage.pName = copies_.of(stage.pName, std::string_view(stage.pName).size() + 1);
  }
}

void Recipe::take_layout(VkPipelineLayout asked) {
  layout_ = TwinLayouts::find(asked);
  if (asked != nullptr && !layout_) throw no_room();
}

// Ours are made one by one, so they are never linked.
Recipe::Recipe(Device& device, const VkShaderCreateInfoEXT& asked)
    : object_(asked), coverage_(Coverage::dynamic) {
  for (VkDescriptorSetLayout each : std::span(asked.pSetLayouts, asked.setLayoutCount))
    sets_.push_back(SetLayouts::find(each));
  layout_ = make_twin_layout(
      device, {VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, nullptr, 0, asked.setLayoutCount,
               asked.pSetLayouts, asked.pushConstantRangeCount, asked.pPushConstantRanges});
  if (!layout_) throw no_room();
  object_->pNext = copy_chain(asked.pNext);
  object_->flags &= ~VkFlags{VK_SHADER_CREATE_LINK_STAGE_BIT_EXT};
  if (asked.codeType == VK_SHADER_CODE_TYPE_SPIRV_EXT)
    object_->pName = copies_.of(asked.pName, std::string_view(asked.pName).size() + 1);
}

Recipe::Recipe(const VkComputePipelineCreateInfo& asked) : info_(asked) {
  take_layout(asked.layout);
  std::get<VkComputePipelineCreateInfo>(info_).pNext = copy_chain(asked.pNext);
  copy_stages(&asked.stage, 1);
}

Recipe::Recipe(const VkGraphicsPipelineCreateInfo& asked)
    : info_(asked), pass_(RenderPasses::find(asked.renderPass)) {
  take_layout(asked.layout);
  auto& info = std::get<VkGraphicsPipelineCreateInfo>(info_);
  if (pass_ && pass_->copy.handle == nullptr)
    throw base::Error("the driver refused to make its render pass again");
  info.renderPass = pass_ ? pass_->copy.handle : nullptr;
  info.pNext = copy_chain(asked.pNext);
  copy_stages(asked.pStages, asked.stageCount);
  copy_states(info);
}

void Recipe::copy_states(VkGraphicsPipelineCreateInfo& info) {
  auto* input =
      copy_state(info.pVertexInputState, VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO);
  auto* viewport =
      copy_state(info.pViewportState, VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO);
  auto* samples =
      copy_state(info.pMultisampleState, VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO);
  auto* blend =
      copy_state(info.pColorBlendState, VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO);
  auto* dynamic =
      copy_state(info.pDynamicState, VK_STRUCTURE_TYPE_PIPELINE_DYNAMIC_STATE_CREATE_INFO);
  const auto keep = [this](auto& items, std::size_t count) { items = copies_.of(items, count); };
  if ((info.pVertexInputState = input) != nullptr) {
    keep(input->pVertexBindingDescriptions, input->vertexBindingDescriptionCount);
    keep(input->pVertexAttributeDescriptions, input->vertexAttributeDescriptionCount);
  }
  if ((info.pViewportState = viewport) != nullptr) {
    keep(viewport->pViewports, viewport->viewportCount);
    keep(viewport->pScissors, viewport->scissorCount);
  }
  if ((info.pMultisampleState = samples) != nullptr) {
    keep(samples->pSampleMask, (samples->rasterizationSamples + 31) / 32);
    if (samples->alphaToCoverageEnable != VK_FALSE) coverage_ = Coverage::lost;
  }
  if ((info.pColorBlendState = blend) != nullptr) keep(blend->pAttachments, blend->attachmentCount);
  if ((info.pDynamicState = dynamic) != nullptr) {
    keep(dynamic->pDynamicStates, dynamic->dynamicStateCount);
    const std::span states(dynamic->pDynamicStates,
                           dynamic->pDynamicStates != nullptr ? dynamic->dynamicStateCount : 0);
    if (std::ranges::count(states, VK_DYNAMIC_STATE_ALPHA_TO_COVERAGE_ENABLE_EXT) > 0)
      coverage_ = Coverage::dynamic;
  }
  info.pInputAssemblyState = copy_state(
      info.pInputAssemblyState, VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO);
  info.pTessellationState = copy_state(info.pTessellationState,
                                       VK_STRUCTURE_TYPE_PIPELINE_TESSELLATION_STATE_CREATE_INFO);
  info.pRasterizationState = copy_state(info.pRasterizationState,
                                        VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO);
  info.pDepthStencilState = copy_state(info.pDepthStencilState,
                                       VK_STRUCTURE_TYPE_PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO);
}

bool Recipe::is_library() const {
  const std::uint64_t flags = wide_flags_ != nullptr
                                  ? *wide_flags_
                                  : std::visit([](const auto& info) { return info.flags; }, info_);
  return (flags & VK_PIPELINE_CREATE_LIBRARY_BIT_KHR) != 0;
}

Product Recipe::build_object(Device& device, const StageCode& code) const {
  const std::vector<VkDescriptorSetLayout> sets = handles_of(sets_);
  if (std::ranges::count(sets, nullptr) > 0)
    throw base::Error("the driver refused to make its set layouts again");
  const VkPushConstantRange all{VK_SHADER_STAGE_ALL, 0, device.abilities.push_bytes};
  VkShaderCreateInfoEXT info = object_.value();
  info.pSetLayouts = sets.data();
  info.pushConstantRangeCount = 1;
  info.pPushConstantRanges = &all;
  code.put_into(info);
  VkShaderEXT object = nullptr;
  check(device.next.vkCreateShadersEXT(device.handle, 1, &info, nullptr, &object),
        "build its instrumented form");
  return {.object = device.own(object, device.next.vkDestroyShaderEXT)};
}

// Without a cache, so that the program's own holds nothing of ours.
Product Recipe::build(Device& device, std::deque<StageCode>& codes,
                      std::span<const VkPipeline> libraries, VkPipelineCreateFlags captures) {
  if (object_) return build_object(device, codes.at(0));
  for (std::size_t i = 0; i < stages_.size(); ++i) codes.at(i).put_into(stages_[i]);
  if (libraries_ != nullptr) libraries_->pLibraries = libraries.data();
  const auto own_flags = [&](auto flags) {
    return (flags & ~decltype(flags){kUnwantedFlags}) | captures;
  };
  if (wide_flags_ != nullptr) *wide_flags_ = own_flags(*wide_flags_);
  std::visit(
      [&](auto& info) {
        info.flags = own_flags(info.flags);
        info.layout = layout();
        info.basePipelineHandle = nullptr;
        info.basePipelineIndex = -1;
      },
      info_);
  VkPipeline pipeline = nullptr;
  VkResult status = VK_SUCCESS;
  if (auto* compute = std::get_if<VkComputePipelineCreateInfo>(&info_)) {
    compute->stage = stages_[0];
    status = device.next.vkCreateComputePipelines(device.handle, nullptr, 1, compute, nullptr,
                                                  &pipeline);
  } else {
    auto& graphics = std::get<VkGraphicsPipelineCreateInfo>(info_);
    graphics.pStages = stages_.data();
    status = device.next.vkCreateGraphicsPipelines(device.handle, nullptr, 1, &graphics, nullptr,
                                                   &pipeline);
  }
  check(status, "build its instrumented pipeline");
  return {.pipeline = device.own(pipeline, device.next.vkDestroyPipeline)};
}

}  // namespace warpglass::agent::vulkan
