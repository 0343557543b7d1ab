// The next layer's functions.
#pragma once

#define VK_NO_PROTOTYPES
#include <vulkan/vk_layer.h>
#include <vulkan/vulkan_core.h>

#include <string>

#include "agent/vulkan/newer.h"
#include "base/error.h"

// clang-format off
#define WARPGLASS_VULKAN_FUNCTIONS(X) \
  X(AcquireNextImage2KHR) X(AcquireNextImageKHR) X(AllocateCommandBuffers) X(AllocateMemory) \
  X(BeginCommandBuffer) X(BindBufferMemory) X(BindBufferMemory2) X(CmdBeginDebugUtilsLabelEXT) \
  X(CmdBeginRenderPass) X(CmdBeginRenderPass2) X(CmdBeginRendering) \
  X(CmdBeginTransformFeedbackEXT) X(CmdBindDescriptorBufferEmbeddedSamplersEXT) \
  X(CmdBindDescriptorSets) X(CmdBindDescriptorSets2KHR) X(CmdBindPipeline) X(CmdBindShadersEXT) \
  X(CmdBlitImage) X(CmdBlitImage2) X(CmdBuildAccelerationStructuresKHR) X(CmdClearAttachments) \
  X(CmdClearColorImage) X(CmdClearDepthStencilImage) X(CmdCopyAccelerationStructureKHR) \
  X(CmdCopyBuffer) X(CmdCopyBuffer2) X(CmdCopyBufferToImage) X(CmdCopyBufferToImage2) \
  X(CmdCopyImage) X(CmdCopyImage2) X(CmdCopyImageToBuffer) X(CmdCopyImageToBuffer2) \
  X(CmdCopyQueryPoolResults) X(CmdDebugMarkerBeginEXT) X(CmdDebugMarkerEndEXT) \
  X(CmdDebugMarkerInsertEXT) X(CmdDispatch) X(CmdDispatchBase) X(CmdDispatchIndirect) X(CmdDraw) \
  X(CmdDrawIndexed) X(CmdDrawIndexedIndirect) X(CmdDrawIndexedIndirectCount) X(CmdDrawIndirect) \
  X(CmdDrawIndirectByteCountEXT) X(CmdDrawIndirectCount) X(CmdDrawMeshTasksEXT) \
  X(CmdDrawMeshTasksIndirectCountEXT) X(CmdDrawMeshTasksIndirectCountNV) \
  X(CmdDrawMeshTasksIndirectEXT) X(CmdDrawMeshTasksIndirectNV) X(CmdDrawMeshTasksNV) \
  X(CmdDrawMultiEXT) X(CmdDrawMultiIndexedEXT) X(CmdEndDebugUtilsLabelEXT) X(CmdEndRenderPass) \
  X(CmdEndRenderPass2) X(CmdEndRendering) X(CmdEndTransformFeedbackEXT) X(CmdExecuteCommands) \
  X(CmdFillBuffer) X(CmdInsertDebugUtilsLabelEXT) X(CmdNextSubpass) X(CmdNextSubpass2) \
  X(CmdPipelineBarrier) X(CmdPipelineBarrier2) X(CmdPushConstants) X(CmdPushConstants2KHR) \
  X(CmdPushDescriptorSet2KHR) X(CmdPushDescriptorSetKHR) X(CmdPushDescriptorSetWithTemplateKHR) \
  X(CmdResetQueryPool) X(CmdResolveImage) X(CmdResolveImage2) X(CmdSetAlphaToCoverageEnableEXT) \
  X(CmdSetDescriptorBufferOffsetsEXT) X(CmdTraceRaysIndirect2KHR) X(CmdTraceRaysIndirectKHR) \
  X(CmdTraceRaysKHR) X(CmdUpdateBuffer) X(CmdWaitEvents) X(CmdWaitEvents2) X(CmdWriteTimestamp) \
  X(CreateBuffer) X(CreateCommandPool) X(CreateComputePipelines) X(CreateDescriptorSetLayout) \
  X(CreateDescriptorUpdateTemplate) X(CreateFence) X(CreateGraphicsPipelines) X(CreateImage) \
  X(CreatePipelineLayout) X(CreateQueryPool) X(CreateRayTracingPipelinesKHR) X(CreateRenderPass) \
  X(CreateRenderPass2) X(CreateSemaphore) X(CreateShaderModule) X(CreateShadersEXT) \
  X(CreateSwapchainKHR) X(DebugMarkerSetObjectNameEXT) X(DestroyBuffer) X(DestroyCommandPool) \
  X(DestroyDescriptorSetLayout) X(DestroyDescriptorUpdateTemplate) X(DestroyDevice) \
  X(DestroyFence) X(DestroyImage) X(DestroyPipeline) X(DestroyPipelineLayout) X(DestroyQueryPool) \
  X(DestroyRenderPass) X(DestroySemaphore) X(DestroyShaderEXT) X(DestroyShaderModule) \
  X(DestroySwapchainKHR) X(DeviceWaitIdle) X(EndCommandBuffer) X(FreeCommandBuffers) X(FreeMemory) \
  X(GetBufferDeviceAddress) X(GetBufferMemoryRequirements) X(GetCalibratedTimestampsEXT) \
  X(GetDeviceQueue) X(GetDeviceQueue2) X(GetFenceStatus) \
  X(GetPipelineExecutableInternalRepresentationsKHR) X(GetPipelineExecutablePropertiesKHR) \
  X(GetPipelineExecutableStatisticsKHR) X(GetQueryPoolResults) \
  X(GetSemaphoreCounterValue) X(GetSwapchainImagesKHR) \
  X(MapMemory) X(QueueBeginDebugUtilsLabelEXT) X(QueueBindSparse) X(QueueEndDebugUtilsLabelEXT) \
  X(QueueInsertDebugUtilsLabelEXT) X(QueuePresentKHR) X(QueueSubmit) X(QueueSubmit2) \
  X(QueueWaitIdle) X(ResetCommandBuffer) X(ResetFences) X(ResetQueryPool) \
  X(SetDebugUtilsObjectNameEXT) X(WaitForFences) X(WaitSemaphores)

#define WARPGLASS_VULKAN_INSTANCE_FUNCTIONS(X) \
  X(DestroyInstance) X(EnumerateDeviceExtensionProperties) \
  X(GetPhysicalDeviceCalibrateableTimeDomainsEXT) X(GetPhysicalDeviceFeatures) \
  X(GetPhysicalDeviceFeatures2) X(GetPhysicalDeviceMemoryProperties) X(GetPhysicalDeviceProperties) \
  X(GetPhysicalDeviceProperties2) X(GetPhysicalDeviceQueueFamilyProperties) \
  X(GetPhysicalDeviceSurfaceCapabilitiesKHR)
// clang-format on

namespace warpglass::agent::vulkan {

#define WARPGLASS_DECLARE(name) PFN_vk##name vk##name = nullptr;

// Of one device. Each is null unless the device has it under some name.
struct Driver {
  WARPGLASS_VULKAN_FUNCTIONS(WARPGLASS_DECLARE)
};

struct Instance {
  VkInstance handle = nullptr;
  PFN_vkGetInstanceProcAddr look_up = nullptr;
  std::uint32_t version = VK_API_VERSION_1_0;
  WARPGLASS_VULKAN_INSTANCE_FUNCTIONS(WARPGLASS_DECLARE)

  // Later, the last link of the chain would answer with the first layer's functions.
  void load_functions() {
#define WARPGLASS_LOAD(name) vk##name = reinterpret_cast<PFN_vk##name>(look_up(handle, "vk" #name));
    WARPGLASS_VULKAN_INSTANCE_FUNCTIONS(WARPGLASS_LOAD)
#undef WARPGLASS_LOAD
  }
};

#undef WARPGLASS_DECLARE

// Throws base::Error unless `status` is success. `action` follows "the driver refused to".
inline void check(VkResult status, const char* action) {
  if (status == VK_SUCCESS) return;
  throw base::Error(std::string("the driver refused to ") + action + " (error " +
                    std::to_string(status) + ")");
}

// An instance shares it with its physical devices, and a device with its queues and command
// buffers.
inline const void* dispatch_key(const void* handle) {
  return *static_cast<const void* const*>(handle);
}

template <typename T>
const T* find_in_chain(const void* chain, VkStructureType type) {
  const auto* link = static_cast<const VkBaseInStructure*>(chain);
  while (link != nullptr && link->sType != type) link = link->pNext;
  return reinterpret_cast<const T*>(link);
}

}  // namespace warpglass::agent::vulkan
