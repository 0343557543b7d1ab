// What we use of Vulkan that the oldest headers that we build with do not have.
#pragma once

#include <vulkan/vulkan_core.h>

#ifndef VK_EXT_shader_object
VK_DEFINE_NON_DISPATCHABLE_HANDLE(VkShaderEXT)

enum VkShaderCodeTypeEXT {  // NOLINT(performance-enum-size): Vulkan's have 32 bits.
  VK_SHADER_CODE_TYPE_BINARY_EXT,
  VK_SHADER_CODE_TYPE_SPIRV_EXT
};
inline constexpr VkFlags VK_SHADER_CREATE_LINK_STAGE_BIT_EXT = 1;
inline constexpr auto VK_OBJECT_TYPE_SHADER_EXT = static_cast<VkObjectType>(1000482000);
inline constexpr auto VK_STRUCTURE_TYPE_SHADER_CREATE_INFO_EXT =
    static_cast<VkStructureType>(1000482002);

struct VkShaderCreateInfoEXT {
  VkStructureType sType;
  const void* pNext;
  VkFlags flags;
  VkShaderStageFlagBits stage;
  VkShaderStageFlags nextStage;
  VkShaderCodeTypeEXT codeType;
  size_t codeSize;
  const void* pCode;
  const char* pName;
  uint32_t setLayoutCount;
  const VkDescriptorSetLayout* pSetLayouts;
  uint32_t pushConstantRangeCount;
  const VkPushConstantRange* pPushConstantRanges;
  const VkSpecializationInfo* pSpecializationInfo;
};

using PFN_vkCreateShadersEXT = VkResult (*)(VkDevice, uint32_t, const VkShaderCreateInfoEXT*,
                                            const VkAllocationCallbacks*, VkShaderEXT*);
using PFN_vkDestroyShaderEXT = void (*)(VkDevice, VkShaderEXT, const VkAllocationCallbacks*);
using PFN_vkCmdBindShadersEXT = void (*)(VkCommandBuffer, uint32_t, const VkShaderStageFlagBits*,
                                         const VkShaderEXT*);
#endif

#ifndef VK_KHR_maintenance6
struct VkBindDescriptorSetsInfoKHR {
  VkStructureType sType;
  const void* pNext;
  VkShaderStageFlags stageFlags;
  VkPipelineLayout layout;
  uint32_t firstSet;
  uint32_t descriptorSetCount;
  const VkDescriptorSet* pDescriptorSets;
  uint32_t dynamicOffsetCount;
  const uint32_t* pDynamicOffsets;
};

struct VkPushDescriptorSetInfoKHR {
  VkStructureType sType;
  const void* pNext;
  VkShaderStageFlags stageFlags;
  VkPipelineLayout layout;
  uint32_t set;
  uint32_t descriptorWriteCount;
  const VkWriteDescriptorSet* pDescriptorWrites;
};

struct VkPushConstantsInfoKHR {
  VkStructureType sType;
  const void* pNext;
  VkPipelineLayout layout;
  VkShaderStageFlags stageFlags;
  uint32_t offset;
  uint32_t size;
  const void* pValues;
};

using PFN_vkCmdBindDescriptorSets2KHR = void (*)(VkCommandBuffer,
                                                 const VkBindDescriptorSetsInfoKHR*);
using PFN_vkCmdPushDescriptorSet2KHR = void (*)(VkCommandBuffer, const VkPushDescriptorSetInfoKHR*);
using PFN_vkCmdPushConstants2KHR = void (*)(VkCommandBuffer, const VkPushConstantsInfoKHR*);
#endif
