// A layer below ours that makes the driver fail, or differ, as VULKAN_FAULT says.
#include "faulty_layer.h"

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <map>
#include <span>
#include <string_view>

namespace faults {
namespace {

PFN_vkGetInstanceProcAddr g_instance_function;
PFN_vkGetDeviceProcAddr g_device_function;
PFN_vkGetPhysicalDeviceFeatures g_features;
PFN_vkGetPhysicalDeviceProperties g_properties;
PFN_vkGetPhysicalDeviceFeatures2 g_more_features;
PFN_vkEnumerateDeviceExtensionProperties g_extensions;
PFN_vkQueueSubmit g_submit;
PFN_vkWaitForFences g_wait;
VkInstance g_instance;
int g_submits = 0;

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
  g_more_features = reinterpret_cast<PFN_vkGetPhysicalDeviceFeatures2>(
      g_instance_function(*made, "vkGetPhysicalDeviceFeatures2"));
  g_extensions = reinterpret_cast<PFN_vkEnumerateDeviceExtensionProperties>(
      g_instance_function(*made, "vkEnumerateDeviceExtensionProperties"));
  return status;
}

// Null for any other structure.
auto* as_telling(void* link) {
  auto* own = static_cast<VkPhysicalDevicePipelineExecutablePropertiesFeaturesKHR*>(link);
  constexpr auto kType =
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PIPELINE_EXECUTABLE_PROPERTIES_FEATURES_KHR;
  return own != nullptr && own->sType == kType ? own : nullptr;
}

VkResult create_device(VkPhysicalDevice gpu, const VkDeviceCreateInfo* info,
                       const VkAllocationCallbacks* allocator, VkDevice* made) {
  for (std::uint32_t i = 0; i < info->enabledExtensionCount; ++i) {
    if (has_fault("refusal") &&
        std::string_view(info->ppEnabledExtensionNames[i]) == VK_KHR_SHADER_CLOCK_EXTENSION_NAME)
      return VK_ERROR_FEATURE_NOT_PRESENT;
  }
  for (auto* link = static_cast<VkBaseOutStructure*>(const_cast<void*>(info->pNext));
       link != nullptr; link = link->pNext) {
    if (auto* own = as_telling(link)) own->pipelineExecutableInfo = VK_FALSE;
  }
  g_device_function =
      next_link<VkLayerDeviceCreateInfo>(info->pNext, VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO)
          ->pfnNextGetDeviceProcAddr;
  const VkDeviceCreateInfo real = with_real_queues(*info);
  const VkResult status = reinterpret_cast<PFN_vkCreateDevice>(
      g_instance_function(g_instance, "vkCreateDevice"))(gpu, &real, allocator, made);
  if (status != VK_SUCCESS) return status;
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

// A driver that tells of its machine code, for pipelines that were made to ask for that.
std::map<VkPipeline, VkFlags> g_flags;

VkResult with_extension(VkPhysicalDevice gpu, const char* layer, std::uint32_t* count,
                        VkExtensionProperties* all) {
  g_extensions(gpu, layer, count, all);
  ++*count;
  if (all != nullptr) all[*count - 1] = {VK_KHR_PIPELINE_EXECUTABLE_PROPERTIES_EXTENSION_NAME, 1};
  return VK_SUCCESS;
}

void with_feature(VkPhysicalDevice gpu, VkPhysicalDeviceFeatures2* all) {
  g_more_features(gpu, all);
  if (auto* own = as_telling(all->pNext)) own->pipelineExecutableInfo = VK_TRUE;
}

PFN_vkCreateComputePipelines g_build;

VkResult note_flags(VkDevice device, VkPipelineCache cache, std::uint32_t count,
                    const VkComputePipelineCreateInfo* info, const VkAllocationCallbacks* allocator,
                    VkPipeline* made) {
  const VkResult status = g_build(device, cache, count, info, allocator, made);
  g_flags[*made] = info->flags;
  return status;
}

VkResult executables(VkDevice /*device*/, const VkPipelineInfoKHR* /*which*/, std::uint32_t* count,
                     VkPipelineExecutablePropertiesKHR* all) {
  *count = 1;
  if (all != nullptr) *all = {all->sType, nullptr, VK_SHADER_STAGE_COMPUTE_BIT, "CS"};
  return VK_SUCCESS;
}

VkResult statistics(VkDevice /*device*/, const VkPipelineExecutableInfoKHR* which,
                    std::uint32_t* count, VkPipelineExecutableStatisticKHR* all) {
  if ((g_flags[which->pipeline] & VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR) == 0) std::abort();
  *count = 1;
  constexpr auto kFormat = VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_UINT64_KHR;
  if (all != nullptr) *all = {all->sType, nullptr, "Registers", "In use", kFormat, {.u64 = 24}};
  return VK_SUCCESS;
}

VkResult listings(VkDevice /*device*/, const VkPipelineExecutableInfoKHR* which,
                  std::uint32_t* count, VkPipelineExecutableInternalRepresentationKHR* all) {
  if ((g_flags[which->pipeline] & VK_PIPELINE_CREATE_CAPTURE_INTERNAL_REPRESENTATIONS_BIT_KHR) == 0)
    std::abort();
  constexpr std::string_view kText = "s_endpgm";
  *count = 1;
  if (all == nullptr) return VK_SUCCESS;
  if (all->pData != nullptr) std::memcpy(all->pData, kText.data(), all->dataSize);
  *all = {all->sType, nullptr, "Assembly", "", VK_TRUE, kText.size() + 1, all->pData};
  return VK_SUCCESS;
}

// Prints the instructions of SPV_KHR_float_controls2 that each module has.
PFN_vkCreateShaderModule g_load;

VkResult show_hints(VkDevice device, const VkShaderModuleCreateInfo* info,
                    const VkAllocationCallbacks* allocator, VkShaderModule* made) {
  std::printf("hints:");
  for (std::span op = std::span(info->pCode, info->codeSize / 4).subspan(5); !op.empty();
       op = op.subspan(op[0] >> 16)) {
    if (op[0] == (2 << 16 | 17) && op[1] == 6029) std::printf(" capability");
    if (op[0] == (5 << 16 | 331) && op[2] == 6028) std::printf(" mode");
    if (op[0] == (4 << 16 | 71) && op[2] == 40) std::printf(" decoration");
  }
  std::printf("\n");
  return g_load(device, info, allocator, made);
}

// After as many presents as FRAMES says, it copies Xvfb's screen and ends the program.
PFN_vkQueuePresentKHR g_present;
PFN_vkGetPhysicalDeviceSurfaceCapabilitiesKHR g_describe_surface;
VkPhysicalDevice g_gpu;
VkSurfaceKHR g_surface;

VkResult note_surface(VkPhysicalDevice gpu, VkSurfaceKHR surface, VkSurfaceCapabilitiesKHR* all) {
  return g_describe_surface(g_gpu = gpu, g_surface = surface, all);
}

VkResult freeze(VkQueue queue, const VkPresentInfoKHR* info) {
  static int presents = 0;
  const VkResult status = g_present(queue, info);
  if (++presents < std::stoi(std::getenv("FRAMES"))) return status;
  // The server answers this only once it has drawn the picture.
  VkSurfaceCapabilitiesKHR unused{};
  g_describe_surface(g_gpu, g_surface, &unused);
  std::filesystem::copy_file("Xvfb_screen0", "picture");
  std::exit(0);
}

PFN_vkVoidFunction device_function(VkDevice device, const char* text) {
  const std::string_view name = text;
  if (has_fault("hints") && name == "vkCreateShaderModule")
    return wrap(show_hints, g_load, g_device_function(device, text));
  if (has_fault("telling")) {
    if (name == "vkCreateComputePipelines")
      return wrap(note_flags, g_build, g_device_function(device, text));
    if (name == "vkGetPipelineExecutablePropertiesKHR")
      return reinterpret_cast<PFN_vkVoidFunction>(executables);
    if (name == "vkGetPipelineExecutableStatisticsKHR")
      return reinterpret_cast<PFN_vkVoidFunction>(statistics);
    if (name == "vkGetPipelineExecutableInternalRepresentationsKHR")
      return reinterpret_cast<PFN_vkVoidFunction>(listings);
  }
  if (name == "vkGetDeviceProcAddr") return reinterpret_cast<PFN_vkVoidFunction>(device_function);
  if (has_fault("lost") && name == "vkQueueSubmit")
    return reinterpret_cast<PFN_vkVoidFunction>(lose_submit);
  if (has_fault("lost") && name == "vkWaitForFences")
    return reinterpret_cast<PFN_vkVoidFunction>(lose_wait);
  if (has_fault("freeze") && name == "vkQueuePresentKHR")
    return wrap(freeze, g_present, g_device_function(device, text));
  return with_tally(name, with_clock(name, with_queues(name, g_device_function(device, text))));
}

PFN_vkVoidFunction instance_function(VkInstance instance, const char* text) {
  const std::string_view name = text;
  if (name == "vkGetInstanceProcAddr")
    return reinterpret_cast<PFN_vkVoidFunction>(instance_function);
  if (name == "vkCreateInstance") return reinterpret_cast<PFN_vkVoidFunction>(create_instance);
  if (name == "vkCreateDevice") return reinterpret_cast<PFN_vkVoidFunction>(create_device);
  if (has_fault("no_int64") && name == "vkGetPhysicalDeviceFeatures")
    return reinterpret_cast<PFN_vkVoidFunction>(without_int64);
  if (has_fault("telling") && name == "vkEnumerateDeviceExtensionProperties")
    return reinterpret_cast<PFN_vkVoidFunction>(with_extension);
  if (has_fault("telling") && name == "vkGetPhysicalDeviceFeatures2")
    return reinterpret_cast<PFN_vkVoidFunction>(with_feature);
  if (has_fault("card") && name == "vkGetPhysicalDeviceProperties")
    return reinterpret_cast<PFN_vkVoidFunction>(as_card);
  const PFN_vkVoidFunction next = g_instance_function(instance, text);
  if (has_fault("freeze") && name == "vkGetPhysicalDeviceSurfaceCapabilitiesKHR")
    return wrap(note_surface, g_describe_surface, next);
  return name.starts_with("vkGetPhysicalDevice") ? with_clock(name, with_queues(name, next)) : next;
}

}  // namespace
}  // namespace faults

extern "C" [[gnu::visibility("default")]] VkResult vkNegotiateLoaderLayerInterfaceVersion(
    VkNegotiateLayerInterface* pVersionStruct) {
  pVersionStruct->pfnGetInstanceProcAddr = faults::instance_function;
  pVersionStruct->pfnGetDeviceProcAddr = faults::device_function;
  return VK_SUCCESS;
}
