// The parts of the layer that makes the driver fail, or differ.
#pragma once

#include <vulkan/vk_layer.h>

#include <cstdlib>
#include <string>
#include <string_view>

namespace faults {

// VULKAN_FAULT has their names, with commas between.
inline bool has_fault(const std::string& name) {
  const char* all = std::getenv("VULKAN_FAULT");
  return all != nullptr &&
         ("," + std::string(all) + ",").find("," + name + ",") != std::string::npos;
}

// Null if the driver lacks the function.
template <typename Function>
PFN_vkVoidFunction wrap(Function own, Function& next, PFN_vkVoidFunction found) {
  if (found == nullptr) return nullptr;
  next = reinterpret_cast<Function>(found);
  return reinterpret_cast<PFN_vkVoidFunction>(own);
}

// Each returns `next`, or its own function of that name.
PFN_vkVoidFunction with_clock(std::string_view name, PFN_vkVoidFunction next);
PFN_vkVoidFunction with_queues(std::string_view name, PFN_vkVoidFunction next);
PFN_vkVoidFunction with_tally(std::string_view name, PFN_vkVoidFunction next);

VkDeviceCreateInfo with_real_queues(VkDeviceCreateInfo info);

}  // namespace faults
