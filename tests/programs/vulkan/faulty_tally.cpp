// With the fault "tally", prints what the main thread asked of the driver, as the device goes.
#include <unistd.h>

#include <cstdio>

#include "faulty_layer.h"

namespace faults {
namespace {

PFN_vkWaitForFences g_wait;
PFN_vkQueueSubmit g_submit;
PFN_vkAllocateMemory g_allocate;
PFN_vkDestroyDevice g_destroy;
int g_polls;
int g_vain_waits;
int g_submits;
int g_allocations;

void count(int& calls) {
  if (gettid() == getpid()) ++calls;
}

VkResult wait(VkDevice device, std::uint32_t number, const VkFence* fences, VkBool32 all,
              std::uint64_t timeout) {
  const VkResult status = g_wait(device, number, fences, all, timeout);
  if (status == VK_TIMEOUT) count(timeout == 0 ? g_polls : g_vain_waits);
  return status;
}

VkResult submit(VkQueue queue, std::uint32_t number, const VkSubmitInfo* batches, VkFence fence) {
  count(g_submits);
  return g_submit(queue, number, batches, fence);
}

VkResult allocate(VkDevice device, const VkMemoryAllocateInfo* info,
                  const VkAllocationCallbacks* allocator, VkDeviceMemory* made) {
  count(g_allocations);
  return g_allocate(device, info, allocator, made);
}

void destroy(VkDevice device, const VkAllocationCallbacks* allocator) {
  std::printf(R"({"vain_polls": %d, "vain_waits": %d, "submits": %d, "allocations": %d})"
              "\n",
              g_polls, g_vain_waits, g_submits, g_allocations);
  g_destroy(device, allocator);
}

}  // namespace

PFN_vkVoidFunction with_tally(std::string_view name, PFN_vkVoidFunction next) {
  if (!has_fault("tally")) return next;
  if (name == "vkWaitForFences") return wrap(wait, g_wait, next);
  if (name == "vkQueueSubmit") return wrap(submit, g_submit, next);
  if (name == "vkAllocateMemory") return wrap(allocate, g_allocate, next);
  if (name == "vkDestroyDevice") return wrap(destroy, g_destroy, next);
  return next;
}

}  // namespace faults
