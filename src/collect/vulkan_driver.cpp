#include "collect/driver_library.h"
#include "collect/drivers.h"

#ifdef WARPGLASS_HAS_VULKAN
#include <vulkan/vulkan_core.h>

#include <cstdlib>

#include "wire/device_key.h"

namespace warpglass::collect {
namespace {

VulkanGpu describe(const Library& loader, VkPhysicalDevice gpu) {
  VkPhysicalDeviceDriverProperties driver{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES};
  VkPhysicalDeviceIDProperties ids{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ID_PROPERTIES, &driver};
  VkPhysicalDeviceProperties2 all{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &ids};
  loader.find<decltype(vkGetPhysicalDeviceProperties2)>("vkGetPhysicalDeviceProperties2")(gpu,
                                                                                          &all);
  VkPhysicalDeviceBufferDeviceAddressFeatures addresses{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_BUFFER_DEVICE_ADDRESS_FEATURES};
  VkPhysicalDeviceFeatures2 offers{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, &addresses};
  loader.find<decltype(vkGetPhysicalDeviceFeatures2)>("vkGetPhysicalDeviceFeatures2")(gpu, &offers);
  return {{.api = "vulkan",
           .name = all.properties.deviceName,
           .driver = std::string(driver.driverName) + " " + driver.driverInfo,
           .key = wire::key_of_gpu(std::to_array(ids.deviceUUID)),
           .is_cpu = all.properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU},
          all.properties.apiVersion < VK_API_VERSION_1_1 ? "Vulkan 1.1"
          : offers.features.shaderInt64 == VK_FALSE      ? "shaderInt64"
          : addresses.bufferDeviceAddress == VK_FALSE    ? "bufferDeviceAddress"
                                                         : ""};
}

std::vector<VulkanGpu> load_vulkan() {
  setenv("WARPGLASS_NO_VULKAN", "1", 1);
  // Mesa's layer that orders devices complains on a machine without a desktop.
  setenv("NODEVICE_SELECT", "1", 1);
  const Library loader("libvulkan.so.1", "no Vulkan loader is installed", kInstallVulkan);
  const VkApplicationInfo program{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                  .apiVersion = VK_API_VERSION_1_2};
  const VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                  .pApplicationInfo = &program};
  VkInstance instance = nullptr;
  if (loader.find<decltype(vkCreateInstance)>("vkCreateInstance")(&info, nullptr, &instance) !=
      VK_SUCCESS)
    return {};
  const auto list = loader.find<decltype(vkEnumeratePhysicalDevices)>("vkEnumeratePhysicalDevices");
  std::uint32_t count = 0;
  list(instance, &count, nullptr);
  std::vector<VkPhysicalDevice> gpus(count);
  list(instance, &count, gpus.data());
  std::vector<VulkanGpu> found;
  found.reserve(count);
  for (std::uint32_t i = 0; i < count; ++i) found.push_back(describe(loader, gpus[i]));
  return found;
}

}  // namespace

std::vector<VulkanGpu> probe_vulkan() {
  return in_worker("loading the Vulkan drivers", load_vulkan);
}

}  // namespace warpglass::collect
#else
std::vector<warpglass::collect::VulkanGpu> warpglass::collect::probe_vulkan() {
  throw base::Error("this build has no Vulkan",
                    "install Vulkan headers of 1.3.235 or later, then build again");
}
#endif
