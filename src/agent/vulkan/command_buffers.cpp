// Follows command pools, and the beginning and end of their buffers.
#include <bit>

#include "agent/vulkan/command_buffer.h"

namespace warpglass::agent::vulkan {
namespace {

using Pools = Objects<VkCommandPool, CommandPool>;

VkResult create_pool(Device& /*device*/, PFN_vkCreateCommandPool next, VkDevice handle,
                     const VkCommandPoolCreateInfo* asked, const VkAllocationCallbacks* allocator,
                     VkCommandPool* made) {
  const VkResult status = next(handle, asked, allocator, made);
  if (status != VK_SUCCESS) return status;
  Pools::add(*made, std::make_shared<CommandPool>(
                        CommandPool{asked->queueFamilyIndex,
                                    (asked->flags & VK_COMMAND_POOL_CREATE_PROTECTED_BIT) != 0}));
  return status;
}

void destroy_pool(Device& /*device*/, PFN_vkDestroyCommandPool next, VkDevice handle,
                  VkCommandPool pool, const VkAllocationCallbacks* allocator) {
  if (const std::shared_ptr<CommandPool> known = Pools::find(pool)) {
    for (VkCommandBuffer buffer : known->buffers) CommandBuffers::release(buffer);
  }
  Pools::release(pool);
  next(handle, pool, allocator);
}

VkResult allocate(Device& device, PFN_vkAllocateCommandBuffers next, VkDevice handle,
                  const VkCommandBufferAllocateInfo* asked, VkCommandBuffer* made) {
  const VkResult status = next(handle, asked, made);
  if (status != VK_SUCCESS) return status;
  const std::shared_ptr<CommandPool> pool = Pools::find(asked->commandPool);
  for (VkCommandBuffer buffer : std::span(made, asked->commandBufferCount)) {
    pool->buffers.insert(buffer);
    CommandBuffers::insert(buffer,
                           std::make_unique<CommandBuffer>(device, buffer, pool, asked->level));
  }
  return status;
}

void free_buffers(Device& /*device*/, PFN_vkFreeCommandBuffers next, VkDevice handle,
                  VkCommandPool pool, std::uint32_t count, const VkCommandBuffer* buffers) {
  for (VkCommandBuffer buffer : std::span(buffers, count)) {
    if (buffer == nullptr || Pools::find(pool)->buffers.erase(buffer) == 0) continue;
    CommandBuffers::find(buffer)->free_counted_form();
    CommandBuffers::release(buffer);
  }
  next(handle, pool, count, buffers);
}

VkResult begin(Call& call, Device& /*device*/, PFN_vkBeginCommandBuffer next,
               VkCommandBuffer handle, const VkCommandBufferBeginInfo* info) {
  const VkResult status = next(handle, info);
  call.finish(status);
  CommandBuffers::find(handle)->begin(*info);
  return status;
}

VkResult end(Call& call, Device& /*device*/, PFN_vkEndCommandBuffer next, VkCommandBuffer handle) {
  const VkResult status = next(handle);
  call.finish(status);
  CommandBuffers::find(handle)->end();
  return status;
}

void execute(CommandBuffer& buffer, PFN_vkCmdExecuteCommands /*next*/, std::uint32_t count,
             const VkCommandBuffer* secondaries) {
  buffer.execute({secondaries, count});
}

constexpr auto kBeginPass = [](CommandBuffer& buffer, auto next, const VkRenderPassBeginInfo* info,
                               auto contents) {
  buffer.both(next, info, contents);
  const std::shared_ptr<RenderPass>& pass = RenderPasses::find(info->renderPass);
  buffer.enter_pass(pass ? pass->most_views : 1);
};

void begin_rendering(CommandBuffer& buffer, PFN_vkCmdBeginRendering next,
                     const VkRenderingInfo* info) {
  buffer.both(next, info);
  buffer.enter_pass(std::popcount(info->viewMask));
}

constexpr auto kNextSubpass = [](CommandBuffer& buffer, auto next, auto... arguments) {
  buffer.both(next, arguments...);
  buffer.forget_time();
};

constexpr auto kEndPass = [](CommandBuffer& buffer, auto next, auto... arguments) {
  buffer.both(next, arguments...);
  buffer.enter_pass(1);
};

}  // namespace

void hook_command_buffers(Hooks& hooks) {
  WG_HOOK(vkCreateCommandPool, create_pool);
  WG_HOOK(vkDestroyCommandPool, destroy_pool);
  WG_HOOK(vkAllocateCommandBuffers, allocate);
  WG_HOOK(vkFreeCommandBuffers, free_buffers);
  WG_HOOK_CALL(vkBeginCommandBuffer, other, begin);
  WG_HOOK_CALL(vkEndCommandBuffer, other, end);
  WG_HOOK_COMMAND(vkCmdExecuteCommands, execute);
  WG_HOOK_COMMAND(vkCmdBeginRenderPass, kBeginPass);
  WG_HOOK_COMMAND(vkCmdBeginRenderPass2, kBeginPass);
  WG_HOOK_COMMAND(vkCmdBeginRendering, begin_rendering);
  WG_HOOK_COMMAND(vkCmdNextSubpass, kNextSubpass);
  WG_HOOK_COMMAND(vkCmdNextSubpass2, kNextSubpass);
  WG_HOOK_COMMAND(vkCmdEndRenderPass, kEndPass);
  WG_HOOK_COMMAND(vkCmdEndRenderPass2, kEndPass);
  WG_HOOK_COMMAND(vkCmdEndRendering, kEndPass);
}

}  // namespace warpglass::agent::vulkan
