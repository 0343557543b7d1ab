// Records what a wait or a poll has shown to be done, since the program may end right after it.
#include "agent/vulkan/queue.h"

namespace warpglass::agent::vulkan {
namespace {

void harvest_through(Device& device, const Signal& signal) {
  const OverheadSpan overhead(kShortestHarvestNs);
  device.for_each_queue([&](Queue& queue) { queue.harvest_through(signal); });
}

VkResult fence_status(Device& device, PFN_vkGetFenceStatus next, VkDevice handle, VkFence fence) {
  const VkResult status = next(handle, fence);
  if (status == VK_SUCCESS) harvest_through(device, {fence, 0});
  return status;
}

VkResult semaphore_value(Device& device, PFN_vkGetSemaphoreCounterValue next, VkDevice handle,
                         VkSemaphore semaphore, std::uint64_t* value) {
  const VkResult status = next(handle, semaphore, value);
  if (status == VK_SUCCESS) harvest_through(device, {semaphore, *value});
  return status;
}

VkResult wait_for_fences(Call& call, Device& device, PFN_vkWaitForFences next, VkDevice handle,
                         std::uint32_t count, const VkFence* fences, VkBool32 wants_all,
                         std::uint64_t timeout_ns) {
  const VkResult status = next(handle, count, fences, wants_all, timeout_ns);
  call.finish(std::min(status, VK_SUCCESS));
  if (status != VK_SUCCESS) return status;
  for (VkFence fence : std::span(fences, count)) {
    if (wants_all != VK_FALSE) {
      harvest_through(device, {fence, 0});
    } else {
      fence_status(device, device.next.vkGetFenceStatus, handle, fence);
    }
  }
  return status;
}

VkResult wait_for_semaphores(Call& call, Device& device, PFN_vkWaitSemaphores next, VkDevice handle,
                             const VkSemaphoreWaitInfo* info, std::uint64_t timeout_ns) {
  const VkResult status = next(handle, info, timeout_ns);
  call.finish(std::min(status, VK_SUCCESS));
  if (status != VK_SUCCESS) return status;
  for (VkSemaphore semaphore : std::span(info->pSemaphores, info->semaphoreCount)) {
    std::uint64_t value = 0;
    semaphore_value(device, device.next.vkGetSemaphoreCounterValue, handle, semaphore, &value);
  }
  return status;
}

// A queue that is idle may have waited for others.
constexpr auto kWaitUntilIdle = [](Call& call, Device& device, auto next, auto handle) {
  const VkResult status = next(handle);
  call.finish(status);
  const OverheadSpan overhead(kShortestHarvestNs);
  device.for_each_queue([](Queue& queue) { queue.harvest(); });
  return status;
};

}  // namespace

void hook_waits(Hooks& hooks) {
  WG_HOOK(vkGetFenceStatus, fence_status);
  WG_HOOK(vkGetSemaphoreCounterValue, semaphore_value);
  WG_HOOK_CALL(vkWaitForFences, wait, wait_for_fences);
  WG_HOOK_CALL(vkWaitSemaphores, wait, wait_for_semaphores);
  WG_HOOK_CALL(vkQueueWaitIdle, wait, kWaitUntilIdle);
  WG_HOOK_CALL(vkDeviceWaitIdle, wait, kWaitUntilIdle);
}

}  // namespace warpglass::agent::vulkan
