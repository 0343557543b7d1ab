#include "agent/vulkan/abilities.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "agent/common/counting.h"
#include "agent/common/device_choice.h"
#include "base/text.h"

namespace warpglass::agent::vulkan {
namespace {

using Core = VkPhysicalDeviceVulkan12Features;

constexpr VkShaderStageFlags kBeforeFragments =
    (VK_SHADER_STAGE_ALL_GRAPHICS & ~VK_SHADER_STAGE_FRAGMENT_BIT) | VK_SHADER_STAGE_TASK_BIT_EXT |
    VK_SHADER_STAGE_MESH_BIT_EXT;

base::Error lacks(const std::string& what) {
  return base::Error(
      "the device lacks " + what + ", which counting needs",
      "use a newer driver; counts do not depend on the device, so Mesa's lavapipe will do");
}

template <typename T>
T* find_in(Copies::Link* chain, VkStructureType type) {
  return const_cast<T*>(find_in_chain<T>(chain, type));
}

}  // namespace

void Abilities::renounce(const base::Error& why) {
  resets_queries = calibrates = has_statistics = false;
  cannot_count = why;
  added_extensions.clear();
}

DeviceRequest::DeviceRequest(const Instance& instance, VkPhysicalDevice gpu,
                             const VkDeviceCreateInfo& asked)
    : instance_(instance),
      gpu_(gpu),
      info_(asked),
      extensions_(asked.ppEnabledExtensionNames,
                  asked.ppEnabledExtensionNames + asked.enabledExtensionCount) {
  describe();
  try {
    if (version_ < VK_API_VERSION_1_1) throw lacks("Vulkan 1.1");
    if (!is_chosen_device(abilities.key)) throw base::Error(wire::kUnchosenWork);
    chain_ = copies_.chain(asked.pNext, [](Copies::Link&) { return true; });
    add_timing();
    if (wishes().collector) add_counting();
  } catch (const base::Error& error) {
    abilities.renounce(error);
    return;
  }
  info_.pNext = chain_;
  info_.ppEnabledExtensionNames = extensions_.data();
  info_.enabledExtensionCount = static_cast<std::uint32_t>(extensions_.size());
  is_widened_ = true;
}

void DeviceRequest::describe() {
  abilities.gpu = gpu_;
  abilities.describe_surface = instance_.vkGetPhysicalDeviceSurfaceCapabilitiesKHR;
  const auto* group = find_in_chain<VkDeviceGroupDeviceCreateInfo>(
      info_.pNext, VK_STRUCTURE_TYPE_DEVICE_GROUP_DEVICE_CREATE_INFO);
  abilities.is_group = group != nullptr && group->physicalDeviceCount > 1;
  std::uint32_t count = 0;
  const auto list_extensions = instance_.vkEnumerateDeviceExtensionProperties;
  list_extensions(gpu_, nullptr, &count, nullptr);
  offered_.resize(count);
  list_extensions(gpu_, nullptr, &count, offered_.data());
  const auto list_families = instance_.vkGetPhysicalDeviceQueueFamilyProperties;
  list_families(gpu_, &count, nullptr);
  abilities.families.resize(count);
  list_families(gpu_, &count, abilities.families.data());
  instance_.vkGetPhysicalDeviceMemoryProperties(gpu_, &abilities.memory);

  VkPhysicalDeviceProperties plain{};
  instance_.vkGetPhysicalDeviceProperties(gpu_, &plain);
  abilities.name = plain.deviceName;
  abilities.push_bytes = plain.limits.maxPushConstantsSize;
  abilities.tick_ns = plain.limits.timestampPeriod;
  version_ = std::min(plain.apiVersion, instance_.version);
  if (version_ < VK_API_VERSION_1_1) return;

  const auto offers = [&](std::string_view name) {
    return std::ranges::any_of(offered_,
                               [&](const auto& each) { return name == each.extensionName; });
  };
  VkPhysicalDeviceIDProperties ids{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ID_PROPERTIES};
  VkPhysicalDeviceSubgroupProperties subgroups{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES, &ids};
  VkPhysicalDeviceProperties2 all{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &subgroups};
  VkPhysicalDeviceDriverProperties driver{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES,
                                          all.pNext};
  if (offers(VK_KHR_DRIVER_PROPERTIES_EXTENSION_NAME)) all.pNext = &driver;
  VkPhysicalDeviceShaderSMBuiltinsPropertiesNV cores{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_SM_BUILTINS_PROPERTIES_NV, all.pNext};
  if (offers(VK_NV_SHADER_SM_BUILTINS_EXTENSION_NAME)) all.pNext = &cores;
  instance_.vkGetPhysicalDeviceProperties2(gpu_, &all);
  abilities.driver = std::string(driver.driverName) + " " + driver.driverInfo;
  abilities.cores = cores.shaderSMCount;
  abilities.key = wire::key_of_gpu(std::to_array(ids.deviceUUID));
  if ((subgroups.supportedOperations & VK_SUBGROUP_FEATURE_ARITHMETIC_BIT) != 0)
    abilities.summing_stages = subgroups.supportedStages;
}

template <typename Features>
Features DeviceRequest::offered(VkStructureType type) const {
  Features features{type};
  VkPhysicalDeviceFeatures2 all{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, &features};
  instance_.vkGetPhysicalDeviceFeatures2(gpu_, &all);
  return features;
}

bool DeviceRequest::is_asked_for(std::string_view extension) const {
  return std::ranges::count(extensions_, extension) > 0;
}

bool DeviceRequest::add_extension(const char* extension) {
  if (is_asked_for(extension)) return true;
  const auto is_it = [&](const auto& each) {
    return std::strcmp(each.extensionName, extension) == 0;
  };
  if (std::ranges::none_of(offered_, is_it)) return false;
  extensions_.push_back(extension);
  abilities.added_extensions.emplace_back(extension);
  return true;
}

// A feature that became part of Vulkan 1.2 must be asked for where the program asks for those.
template <typename Features>
bool DeviceRequest::enable(const char* extension, VkStructureType type, VkBool32 Features::*own,
                           VkBool32 Core::*in_core) {
  const bool is_core = in_core != nullptr && version_ >= VK_API_VERSION_1_2;
  if ((!is_core && !add_extension(extension)) || offered<Features>(type).*own == VK_FALSE)
    return false;
  if (auto* core =
          in_core != nullptr
              ? find_in<Core>(chain_, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES)
              : nullptr) {
    core->*in_core = VK_TRUE;
  } else if (auto* asked = find_in<Features>(chain_, type)) {
    asked->*own = VK_TRUE;
  } else {
    copies_.prepend<Features>(chain_, type).*own = VK_TRUE;
  }
  return true;
}

void DeviceRequest::add_timing() {
  abilities.resets_queries =
      enable(VK_EXT_HOST_QUERY_RESET_EXTENSION_NAME,
             VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_HOST_QUERY_RESET_FEATURES,
             &VkPhysicalDeviceHostQueryResetFeatures::hostQueryReset, &Core::hostQueryReset);
  const auto list_clocks = instance_.vkGetPhysicalDeviceCalibrateableTimeDomainsEXT;
  if (list_clocks == nullptr || !add_extension(VK_EXT_CALIBRATED_TIMESTAMPS_EXTENSION_NAME)) return;
  std::array<VkTimeDomainEXT, 16> clocks{};
  std::uint32_t count = clocks.size();
  list_clocks(gpu_, &count, clocks.data());
  abilities.calibrates = std::ranges::count(clocks, VK_TIME_DOMAIN_CLOCK_MONOTONIC_EXT) > 0;
}

void DeviceRequest::add_counting() {
  VkPhysicalDeviceFeatures offers{};
  instance_.vkGetPhysicalDeviceFeatures(gpu_, &offers);
  if (abilities.is_group) {
    abilities.cannot_count = base::Error("its device is a group of several GPUs", "run it on one");
  } else if (offers.shaderInt64 == VK_FALSE) {
    abilities.cannot_count = lacks("shaderInt64");
  } else if (is_asked_for(VK_EXT_BUFFER_DEVICE_ADDRESS_EXTENSION_NAME)) {
    abilities.cannot_count = base::Error(
        "the program uses VK_EXT_buffer_device_address, which rules out the KHR form that counting "
        "needs",
        "use VK_KHR_buffer_device_address");
  } else if (!enable(VK_KHR_BUFFER_DEVICE_ADDRESS_EXTENSION_NAME,
                     VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_BUFFER_DEVICE_ADDRESS_FEATURES,
                     &VkPhysicalDeviceBufferDeviceAddressFeatures::bufferDeviceAddress,
                     &Core::bufferDeviceAddress)) {
    abilities.cannot_count = lacks("bufferDeviceAddress");
  }
  if (abilities.cannot_count) return;

  auto* chained =
      find_in<VkPhysicalDeviceFeatures2>(chain_, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2);
  if (info_.pEnabledFeatures != nullptr) features_ = *info_.pEnabledFeatures;
  if (chained == nullptr) info_.pEnabledFeatures = &features_;
  VkPhysicalDeviceFeatures& features = chained != nullptr ? chained->features : features_;
  features.shaderInt64 = VK_TRUE;
  features.vertexPipelineStoresAndAtomics |= offers.vertexPipelineStoresAndAtomics;
  features.fragmentStoresAndAtomics |= offers.fragmentStoresAndAtomics;
  abilities.storing_stages = VK_SHADER_STAGE_ALL;
  if (offers.vertexPipelineStoresAndAtomics == VK_FALSE)
    abilities.storing_stages &= ~kBeforeFragments;
  if (offers.fragmentStoresAndAtomics == VK_FALSE)
    abilities.storing_stages &= ~VK_SHADER_STAGE_FRAGMENT_BIT;

  abilities.has_int64_atomics =
      enable(VK_KHR_SHADER_ATOMIC_INT64_EXTENSION_NAME,
             VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_ATOMIC_INT64_FEATURES,
             &VkPhysicalDeviceShaderAtomicInt64Features::shaderBufferInt64Atomics,
             &Core::shaderBufferInt64Atomics);
  abilities.has_clock = enable(VK_KHR_SHADER_CLOCK_EXTENSION_NAME,
                               VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_CLOCK_FEATURES_KHR,
                               &VkPhysicalDeviceShaderClockFeaturesKHR::shaderSubgroupClock);
  abilities.has_statistics =
      enable(VK_KHR_PIPELINE_EXECUTABLE_PROPERTIES_EXTENSION_NAME,
             VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PIPELINE_EXECUTABLE_PROPERTIES_FEATURES_KHR,
             &VkPhysicalDevicePipelineExecutablePropertiesFeaturesKHR::pipelineExecutableInfo);
}

bool is_hidden(const Abilities& abilities, std::string_view function) {
  const auto has_added = [&](std::string_view extension,
                             std::initializer_list<std::string_view> parts) {
    return std::ranges::any_of(parts, [&](auto part) { return base::contains(function, part); }) &&
           std::ranges::count(abilities.added_extensions, extension) > 0;
  };
  return has_added(VK_EXT_HOST_QUERY_RESET_EXTENSION_NAME, {"vkResetQueryPoolEXT"}) ||
         has_added(VK_EXT_CALIBRATED_TIMESTAMPS_EXTENSION_NAME, {"vkGetCalibratedTimestampsEXT"}) ||
         has_added(VK_KHR_BUFFER_DEVICE_ADDRESS_EXTENSION_NAME,
                   {"vkGetBufferDeviceAddressKHR", "OpaqueCaptureAddressKHR"}) ||
         has_added(VK_KHR_PIPELINE_EXECUTABLE_PROPERTIES_EXTENSION_NAME,
                   {"vkGetPipelineExecutable"});
}

}  // namespace warpglass::agent::vulkan
