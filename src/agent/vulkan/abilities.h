// What a device can do for us, and the request that turns it on.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "agent/vulkan/copies.h"

namespace warpglass::agent::vulkan {

struct Abilities {
  VkPhysicalDevice gpu = nullptr;
  PFN_vkGetPhysicalDeviceSurfaceCapabilitiesKHR describe_surface = nullptr;
  std::string name;
  std::string driver;
  std::string key;  // See wire/device_key.h.
  std::uint32_t cores = 0;
  std::uint32_t push_bytes = 0;
  double tick_ns = 1;
  VkPhysicalDeviceMemoryProperties memory{};
  std::vector<VkQueueFamilyProperties> families;

  bool is_group = false;        // Of several GPUs.
  bool resets_queries = false;  // On the host, which queues that only transfer depend on.
  bool calibrates = false;
  std::optional<base::Error> cannot_count;
  VkShaderStageFlags storing_stages = 0;
  VkShaderStageFlags summing_stages = 0;  // With sums over a sub-group.
  bool has_int64_atomics = false;
  bool has_clock = false;
  bool has_statistics = false;
  std::vector<std::string> added_extensions;

  // Otherwise it only transfers, or works on video.
  bool runs_shaders(std::uint32_t family) const {
    return (families.at(family).queueFlags & (VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT)) != 0;
  }
  bool times(std::uint32_t family) const {
    return families.at(family).timestampValidBits != 0 && (runs_shaders(family) || resets_queries);
  }
  // For a device that was made just as the program asked.
  void renounce(const base::Error& why);
};

// The program's request for a device, with our features and extensions added.
class DeviceRequest {
 public:
  DeviceRequest(const Instance& instance, VkPhysicalDevice gpu, const VkDeviceCreateInfo& asked);

  // Null if nothing could be added.
  const VkDeviceCreateInfo* widened() const { return is_widened_ ? &info_ : nullptr; }
  Abilities abilities;

 private:
  template <typename Features>
  Features offered(VkStructureType type) const;
  template <typename Features>
  bool enable(const char* extension, VkStructureType type, VkBool32 Features::*own,
              VkBool32 VkPhysicalDeviceVulkan12Features::*in_core = nullptr);
  bool is_asked_for(std::string_view extension) const;
  bool add_extension(const char* extension);
  void describe();
  void add_timing();
  void add_counting();

  const Instance& instance_;
  VkPhysicalDevice gpu_;
  VkDeviceCreateInfo info_;
  Copies copies_;
  Copies::Link* chain_ = nullptr;
  VkPhysicalDeviceFeatures features_{};
  std::vector<VkExtensionProperties> offered_;
  std::vector<const char*> extensions_;
  std::uint32_t version_ = VK_API_VERSION_1_0;
  bool is_widened_ = false;
};

// The functions of `added_extensions` must stay hidden from the program.
bool is_hidden(const Abilities& abilities, std::string_view function);

}  // namespace warpglass::agent::vulkan
