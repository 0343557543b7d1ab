// Follows the making of shader modules, shader objects and pipelines.
#include "agent/vulkan/pipeline.h"

namespace warpglass::agent::vulkan {
namespace {

using Modules = Objects<VkShaderModule, ShaderModule>;
using Stages = std::span<const VkPipelineShaderStageCreateInfo>;
using RayInfo = VkRayTracingPipelineCreateInfoKHR;

VkResult create_module(Call& call, Device& /*device*/, PFN_vkCreateShaderModule next,
                       VkDevice handle, const VkShaderModuleCreateInfo* asked,
                       const VkAllocationCallbacks* allocator, VkShaderModule* made) {
  const VkResult status = next(handle, asked, allocator, made);
  call.finish(status);
  if (status == VK_SUCCESS) Modules::add(*made, std::make_shared<ShaderModule>(*asked));
  return status;
}

std::shared_ptr<Pipeline> describe(Device& device, const VkComputePipelineCreateInfo& info) {
  return std::make_shared<Pipeline>(device, Stages(&info.stage, 1), nullptr);
}

std::shared_ptr<Pipeline> describe(Device& device, const VkGraphicsPipelineCreateInfo& info) {
  return std::make_shared<Pipeline>(
      device, Stages(info.pStages, info.stageCount),
      find_in_chain<VkPipelineLibraryCreateInfoKHR>(
          info.pNext, VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR));
}

constexpr auto kCreatePipelines = [](Call& call, Device& device, auto next, VkDevice handle,
                                     VkPipelineCache cache, std::uint32_t count, const auto* asked,
                                     const VkAllocationCallbacks* allocator, VkPipeline* made) {
  const VkResult status = next(handle, cache, count, asked, allocator, made);
  call.finish(std::min(status, VK_SUCCESS));
  device.idle_steps = 0;
  for (std::uint32_t i = 0; i < count; ++i) {
    if (made[i] == nullptr) continue;
    std::shared_ptr<Pipeline> pipeline = describe(device, asked[i]);
    if (device.counts()) pipeline->keep_recipe(asked[i]);
    Pipelines::add(made[i], std::move(pipeline));
  }
  return status;
};

std::shared_ptr<Pipeline> describe(Device& device, const VkShaderCreateInfoEXT& info) {
  const bool has_code = info.codeType == VK_SHADER_CODE_TYPE_SPIRV_EXT;
  const VkShaderModuleCreateInfo code{VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, nullptr, 0,
                                      info.codeSize, static_cast<const std::uint32_t*>(info.pCode)};
  const VkPipelineShaderStageCreateInfo stage{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
      .pNext = has_code ? &code : nullptr,
      .stage = info.stage,
      .pName = has_code ? info.pName : "main",
      .pSpecializationInfo = has_code ? info.pSpecializationInfo : nullptr};
  return std::make_shared<Pipeline>(device, Stages(&stage, 1), nullptr);
}

VkResult create_objects(Call& call, Device& device, PFN_vkCreateShadersEXT next, VkDevice handle,
                        std::uint32_t count, const VkShaderCreateInfoEXT* asked,
                        const VkAllocationCallbacks* allocator, VkShaderEXT* made) {
  const VkResult status = next(handle, count, asked, allocator, made);
  call.finish(std::min(status, VK_SUCCESS));
  device.idle_steps = 0;
  for (std::uint32_t i = 0; i < count; ++i) {
    if (made[i] == nullptr) continue;
    std::shared_ptr<Pipeline> object = describe(device, asked[i]);
    if (device.counts()) object->keep_recipe(device, asked[i]);
    ShaderObjects::add(made[i], std::move(object));
  }
  return status;
}

template <typename Number>
wire::SpecializationConstant constant_of(std::uint32_t id, Number value) {
  return {id, {reinterpret_cast<const char*>(&value), sizeof value}};
}

// The program's request, with twins for the stages that have one.
class RayRequest {
 public:
  // Throws base::Error.
  RayRequest(Device& device, const Pipeline& pipeline, const RayInfo& asked)
      : info(asked), stages_(asked.pStages, asked.pStages + asked.stageCount) {
    for (std::size_t i = 0; i < stages_.size(); ++i) {
      const Stage& stage = pipeline.stages()[i];
      Shader& shader = pipeline.shader_of(stage);
      const auto twin = device.twins->get(stage, shader, false);
      if (!twin) continue;
      const std::array constants{
          constant_of(wire::kSlotConstant, twin->slot),
          constant_of(wire::kMailboxConstant, device.twins->mailbox().address)};
      codes_.emplace_back(device, twin->code.code, constants).put_into(stages_[i]);
      stages_[i].pNext = copies_.chain(stages_[i].pNext, is_apart_from_code);
      form.twins[&shader] = twin;
    }
    info.pStages = stages_.data();
  }

  RayInfo info;
  Pipeline::Form form;

 private:
  std::vector<VkPipelineShaderStageCreateInfo> stages_;
  std::deque<StageCode> codes_;
  Copies copies_;
};

// False, with nothing made, if the program must get what it asked for.
bool create_with_twins(Call& call, Device& device,
                       std::span<const std::shared_ptr<Pipeline>> pipelines, const RayInfo* asked,
                       const VkAllocationCallbacks* allocator, VkPipeline* made) try {
  std::deque<RayRequest> requests;
  std::vector<RayInfo> infos;
  {
    const OverheadSpan overhead;
    ++device.disturbances;
    for (std::size_t i = 0; i < pipelines.size(); ++i)
      infos.push_back(requests.emplace_back(device, *pipelines[i], asked[i]).info);
  }
  call.restart();
  const VkResult status = device.next.vkCreateRayTracingPipelinesKHR(
      device.handle, nullptr, nullptr, infos.size(), infos.data(), allocator, made);
  for (std::size_t i = 0; i < pipelines.size(); ++i) {
    status == VK_SUCCESS ? pipelines[i]->become_counted(std::move(requests[i].form))
                         : device.next.vkDestroyPipeline(device.handle, made[i], allocator);
  }
  check(status, "build its instrumented pipeline");
  return true;
} catch (const base::Error& error) {
  for (const auto& pipeline : pipelines) {
    for (const Stage& stage : pipeline->stages()) pipeline->shader_of(stage).pass_over(error);
    pipeline->become_counted({});
  }
  return false;
}

// Deferred work would leave the handles unknown to us, and a driver may always decline to defer.
VkResult create_ray_pipelines(Call& call, Device& device, PFN_vkCreateRayTracingPipelinesKHR next,
                              VkDevice handle, VkDeferredOperationKHR deferral,
                              VkPipelineCache cache, std::uint32_t count, const RayInfo* asked,
                              const VkAllocationCallbacks* allocator, VkPipeline* made) {
  std::vector<std::shared_ptr<Pipeline>> pipelines;
  for (const RayInfo& info : std::span(asked, count))
    pipelines.push_back(std::make_shared<Pipeline>(device, Stages(info.pStages, info.stageCount),
                                                   info.pLibraryInfo));
  device.idle_steps = 0;
  const bool has_twins =
      device.counts() && create_with_twins(call, device, pipelines, asked, allocator, made);
  const VkResult status =
      has_twins ? VK_SUCCESS : next(handle, nullptr, cache, count, asked, allocator, made);
  for (std::uint32_t i = 0; i < count; ++i) {
    if (made[i] == nullptr) continue;
    pipelines[i]->members();
    Pipelines::add(made[i], pipelines[i]);
  }
  return status == VK_SUCCESS && deferral != nullptr ? VK_OPERATION_NOT_DEFERRED_KHR : status;
}

}  // namespace

void hook_pipelines(Hooks& hooks) {
  WG_HOOK_CALL(vkCreateShaderModule, compile, create_module);
  WG_HOOK(vkDestroyShaderModule, kForget<Modules>);
  WG_HOOK_CALL(vkCreateComputePipelines, compile, kCreatePipelines);
  WG_HOOK_CALL(vkCreateGraphicsPipelines, compile, kCreatePipelines);
  WG_HOOK_CALL(vkCreateRayTracingPipelinesKHR, compile, create_ray_pipelines);
  WG_HOOK_CALL(vkCreateShadersEXT, compile, create_objects);
  WG_HOOK(vkDestroyShaderEXT, kForget<ShaderObjects>);
  WG_HOOK(vkDestroyPipeline, kForget<Pipelines>);
}

}  // namespace warpglass::agent::vulkan
