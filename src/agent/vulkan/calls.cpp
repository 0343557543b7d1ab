// Presents, and the calls that are only timed.
#include "agent/vulkan/hooks.h"
#include "agent/vulkan/hud.h"

namespace warpglass::agent::vulkan {
namespace {

struct Swapchain {
  std::uint32_t number = 0;
  std::uint64_t last_present_ns = 0;
  // The device's, at the last two presents. A frame's work may still hold up the next one.
  std::array<std::uint64_t, 2> disturbances{};
  std::shared_ptr<Hud> hud;
};
using Swapchains = HandleTable<VkSwapchainKHR, Swapchain>;

constexpr auto kForward = [](Call& /*call*/, Device& /*device*/, auto next, auto... arguments) {
  return next(arguments...);
};

// One that replaces another, as after a resize, goes on with its frames.
VkResult create_swapchain(Call& /*call*/, Device& device, PFN_vkCreateSwapchainKHR next,
                          VkDevice handle, const VkSwapchainCreateInfoKHR* asked,
                          const VkAllocationCallbacks* allocator, VkSwapchainKHR* made) {
  static std::atomic<std::uint32_t> swapchains{0};
  VkSwapchainCreateInfoKHR shape = *asked;
  std::shared_ptr<Hud> hud = Hud::prepare(device, shape);
  const VkResult status = next(handle, &shape, allocator, made);
  if (status != VK_SUCCESS) return status;
  const Swapchain* old = Swapchains::find(asked->oldSwapchain);
  auto swapchain = std::make_unique<Swapchain>(old != nullptr ? *old : Swapchain{++swapchains});
  swapchain->hud = std::move(hud);
  Swapchains::insert(*made, std::move(swapchain));
  return status;
}

VkResult present(Call& call, Device& device, PFN_vkQueuePresentKHR next, VkQueue queue,
                 const VkPresentInfoKHR* info) {
  const std::uint64_t now = call.recorded() && device.is_chosen ? base::now_ns() : 0;
  const std::uint64_t disturbances = device.disturbances;
  VkPresentInfoKHR shown = *info;
  VkSemaphore drawn = nullptr;
  for (std::uint32_t i = 0; i < info->swapchainCount; ++i) {
    Swapchain* swapchain = Swapchains::find(info->pSwapchains[i]);
    if (swapchain == nullptr) continue;
    const wire::SpanKind kind = disturbances == swapchain->disturbances[0]
                                    ? wire::SpanKind::frame
                                    : wire::SpanKind::counted_frame;
    const std::uint64_t start = std::exchange(swapchain->last_present_ns, now);
    if (start != 0 && now != 0) write(wire::SpanRecord{start, now, swapchain->number, kind});
    swapchain->disturbances = {swapchain->disturbances[1], disturbances};
    if (!swapchain->hud) continue;
    if (VkSemaphore ours =
            swapchain->hud->draw(Queue::of(queue), info->pSwapchains[i], info->pImageIndices[i],
                                 {shown.pWaitSemaphores, shown.waitSemaphoreCount})) {
      drawn = ours;
      shown.waitSemaphoreCount = 1;
      shown.pWaitSemaphores = &drawn;
    }
  }
  return next(queue, &shown);
}

}  // namespace

void hook_calls(Hooks& hooks) {
  WG_HOOK_CALL(vkGetQueryPoolResults, other, kForward);
  WG_HOOK_CALL(vkQueueBindSparse, other, kForward);
  WG_HOOK_CALL(vkMapMemory, other, kForward);
  WG_HOOK_CALL(vkAcquireNextImageKHR, other, kForward);
  WG_HOOK_CALL(vkAcquireNextImage2KHR, other, kForward);
  WG_HOOK_CALL(vkCreateSwapchainKHR, other, create_swapchain);
  WG_HOOK(vkDestroySwapchainKHR, kForget<Swapchains>);
  WG_HOOK_CALL(vkQueuePresentKHR, other, present);
}

}  // namespace warpglass::agent::vulkan
