// A layer below ours that makes the driver fail as VULKAN_FAULT says.
#include <vulkan/vk_layer.h>

#include <cstdlib>
#include <string_view>

namespace {

PFN_vkGetInstanceProcAddr g_instance_function;
PFN_vkGetDeviceProcAddr g_device_function;
PFN_vkGetPhysicalDeviceFeatures g_features;
PFN_vkGetPhysicalDeviceProperties g_properties;
PFN_vkQueueSubmit g_submit;
PFN_vkWaitForFences g_wait;
VkInstance g_instance;
int g_submits = 0;

bool has_fault(std::string_view name) {
  return name == std::getenv("VULKAN_FAULT");
}

template <typename Info>
auto next_link(const void* chain, VkStructureType type) {
  auto* info = const_cast<Info*>(static_cast<const Info*>(chain));
  while (info->sType != type || info->function != VK_LAYER_LINK_INFO)
    info = const_cast<Info*>(static_cast<const Info*>(info->pNext));
  const auto* link = info->u.pLayerInfo;
  info->u.pLayerInfo = link->pNext;
  return link;
}

VkResult create_instance(const VkInstanceCreateInfo* info, const VkAllocationCallbacks* allocator,
                         VkInstance* made) {
  g_instance_function = next_link<VkLayerInstanceCreateInfo>(
                            info->pNext, VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO)
                            ->pfnNextGetInstanceProcAddr;
  const VkResult status = reinterpret_cast<PFN_vkCreateInstance>(
      g_instance_function(nullptr, "vkCreateInstance"))(info, allocator, made);
  g_instance = *made;
  g_features = reinterpret_cast<PFN_vkGetPhysicalDeviceFeatures>(
      g_instance_function(*made, "vkGetPhysicalDeviceFeatures"));
  g_properties = reinterpret_cast<PFN_vkGetPhysicalDeviceProperties>(
      g_instance_function(*made, "vkGetPhysicalDeviceProperties"));
  return status;
}

VkResult create_device(VkPhysicalDevice gpu, const VkDeviceCreateInfo* info,
                       const VkAllocationCallbacks* allocator, VkDevice* made) {
  for (std::uint32_t i = 0; i < info->enabledExtensionCount; ++i) {
    if (has_fault("refusal") &&
        std::string_view(info->ppEnabledExtensionNames[i]) == VK_KHR_SHADER_CLOCK_EXTENSION_NAME)
      return VK_ERROR_FEATURE_NOT_PRESENT;
  }
  g_device_function =
      next_link<VkLayerDeviceCreateInfo>(info->pNext, VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO)
          ->pfnNextGetDeviceProcAddr;
  const VkResult status = reinterpret_cast<PFN_vkCreateDevice>(
      g_instance_function(g_instance, "vkCreateDevice"))(gpu, info, allocator, made);
  g_submit = reinterpret_cast<PFN_vkQueueSubmit>(g_device_function(*made, "vkQueueSubmit"));
  g_wait = reinterpret_cast<PFN_vkWaitForFences>(g_device_function(*made, "vkWaitForFences"));
  return status;
}

void without_int64(VkPhysicalDevice gpu, VkPhysicalDeviceFeatures* features) {
  g_features(gpu, features);
  features->shaderInt64 = VK_FALSE;
}

void as_card(VkPhysicalDevice gpu, VkPhysicalDeviceProperties* properties) {
  g_properties(gpu, properties);
  properties->deviceType = VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU;
}

// The third submit is taken but never ends, and the fourth is refused.
VkFence g_lost_fence;

VkResult lose_submit(VkQueue queue, std::uint32_t count, const VkSubmitInfo* batches,
                     VkFence fence) {
  if (++g_submits < 3) return g_submit(queue, count, batches, fence);
  if (g_submits > 3) return VK_ERROR_DEVICE_LOST;
  g_lost_fence = fence;
  return VK_SUCCESS;
}

VkResult lose_wait(VkDevice device, std::uint32_t count, const VkFence* fences, VkBool32 all,
                   std::uint64_t timeout) {
  return fences[0] == g_lost_fence ? VK_ERROR_DEVICE_LOST
                                   : g_wait(device, count, fences, all, timeout);
}

PFN_vkVoidFunction device_function(VkDevice device, const char* text) {
  const std::string_view name = text;
  if (name == "vkGetDeviceProcAddr") return reinterpret_cast<PFN_vkVoidFunction>(device_function);
  if (has_fault("lost") && name == "vkQueueSubmit")
    return reinterpret_cast<PFN_vkVoidFunction>(lose_submit);
  if (has_fault("lost") && name == "vkWaitForFences")
    return reinterpret_cast<PFN_vkVoidFunction>(lose_wait);
  if (has_fault("uncalibrated") && name.starts_with("vkGetCalibratedTimestamps"))
    return reinterpret_cast<PFN_vkVoidFunction>(+[] { return VK_ERROR_UNKNOWN; });
  return g_device_function(device, text);
}

PFN_vkVoidFunction instance_function(VkInstance instance, const char* text) {
  const std::string_view name = text;
  if (name == "vkGetInstanceProcAddr")
    return reinterpret_cast<PFN_vkVoidFunction>(instance_function);
  if (name == "vkCreateInstance") return reinterpret_cast<PFN_vkVoidFunction>(create_instance);
  if (name == "vkCreateDevice") return reinterpret_cast<PFN_vkVoidFunction>(create_device);
  if (has_fault("no_int64") && name == "vkGetPhysicalDeviceFeatures")
    return reinterpret_cast<PFN_vkVoidFunction>(without_int64);
  if (has_fault("card") && name == "vkGetPhysicalDeviceProperties")
    return reinterpret_cast<PFN_vkVoidFunction>(as_card);
  return g_instance_function(instance, text);
}

}  // namespace

extern "C" [[gnu::visibility("default")]] VkResult vkNegotiateLoaderLayerInterfaceVersion(
    VkNegotiateLayerInterface* pVersionStruct) {
  pVersionStruct->pfnGetInstanceProcAddr = instance_function;
  pVersionStruct->pfnGetDeviceProcAddr = device_function;
  return VK_SUCCESS;
}
