#include "all_queues.h"

#include <algorithm>
#include <utility>

namespace scenes {
namespace {

struct EarlierDevice {
  Gpu* gpu;
  VkDevice handle;
};

void close_later_device(VkDevice later, EarlierDevice earlier,
                        const VkAllocationCallbacks* /*allocator*/) {
  vkDestroyDevice(later, nullptr);
  earlier.gpu->device = earlier.handle;
}

}  // namespace

VkCommandBuffer Queue::recorded(VkCommandBufferUsageFlags flags,
                                const std::function<void(VkCommandBuffer)>& commands) const {
  const VkCommandBufferAllocateInfo one{VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr,
                                        pool, VK_COMMAND_BUFFER_LEVEL_PRIMARY, 1};
  VkCommandBuffer buffer = nullptr;
  check(vkAllocateCommandBuffers(device, &one, &buffer), "make a command buffer");
  record(buffer, flags, commands);
  return buffer;
}

std::vector<Queue> open_all_queues(Gpu& gpu, std::uint32_t most) {
  std::uint32_t count = 0;
  vkGetPhysicalDeviceQueueFamilyProperties(gpu.physical, &count, nullptr);
  std::vector<VkQueueFamilyProperties> families(count);
  vkGetPhysicalDeviceQueueFamilyProperties(gpu.physical, &count, families.data());
  const std::vector<float> priorities(most, 1);
  std::vector<VkDeviceQueueCreateInfo> wishes;
  for (std::uint32_t family = 0; family < count; ++family) {
    const VkFlags flags = families[family].queueFlags & ~VkFlags{VK_QUEUE_SPARSE_BINDING_BIT};
    if ((flags & VK_QUEUE_COMPUTE_BIT) == 0 && flags != VK_QUEUE_TRANSFER_BIT) continue;
    wishes.push_back({VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, nullptr, 0, family,
                      std::min(most, families[family].queueCount), priorities.data()});
  }
  VkPhysicalDeviceVulkan12Features features{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES};
  features.timelineSemaphore = features.bufferDeviceAddress = VK_TRUE;
  const VkDeviceCreateInfo info{VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, &features, 0,
                                static_cast<std::uint32_t>(wishes.size()), wishes.data()};
  VkDevice device = nullptr;
  check(vkCreateDevice(gpu.physical, &info, nullptr, &device), "open the device");
  gpu.keep(EarlierDevice{&gpu, std::exchange(gpu.device, device)}, close_later_device);

  std::vector<Queue> queues;
  for (const VkDeviceQueueCreateInfo& wish : wishes) {
    const std::uint32_t family = wish.queueFamilyIndex;
    for (std::uint32_t index = 0; index < wish.queueCount; ++index) {
      VkQueue handle = nullptr;
      vkGetDeviceQueue(device, family, index, &handle);
      queues.push_back({device, handle, family,
                        gpu.make(vkCreateCommandPool, vkDestroyCommandPool,
                                 {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, nullptr, 0, family}),
                        (families[family].queueFlags & VK_QUEUE_COMPUTE_BIT) != 0});
    }
  }
  gpu.queue = queues.at(0).handle;
  return queues;
}

}  // namespace scenes
