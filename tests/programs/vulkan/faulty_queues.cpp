// With the fault "queues", lavapipe's one queue stands for eight that do everything, one that
// computes and one that transfers. Each holds its submits back until all that they wait for is on
// its way. It knows vkQueueSubmit, with at most one batch, and timeline semaphores.
#include <algorithm>
#include <array>
#include <deque>
#include <map>
#include <mutex>
#include <vector>

#include "faulty_layer.h"

namespace faults {
namespace {

constexpr std::uint32_t kGeneralQueues = 8;

struct Submit {
  std::vector<VkSemaphore> waits;
  std::vector<std::uint64_t> wait_values;
  std::vector<VkCommandBuffer> buffers;
  std::vector<VkSemaphore> signals;
  std::vector<std::uint64_t> signal_values;
  VkFence fence = nullptr;
};

struct Queue {
  void* loader_data = nullptr;
  std::deque<Submit>* held = new std::deque<Submit>;
};

PFN_vkGetPhysicalDeviceQueueFamilyProperties g_families;
PFN_vkGetDeviceQueue g_get_queue;
PFN_vkCreateCommandPool g_create_pool;
PFN_vkQueueSubmit g_submit;
PFN_vkQueueWaitIdle g_wait;
PFN_vkWaitForFences g_wait_for_fences;
PFN_vkSignalSemaphore g_signal;
PFN_vkGetQueryPoolResults g_read;

std::mutex g_mutex;
VkQueue g_real;
std::array<Queue, kGeneralQueues + 2> g_queues;
std::map<VkSemaphore, std::uint64_t> g_promised;

std::uint32_t size_of(const auto& items) {
  return static_cast<std::uint32_t>(items.size());
}

bool is_free_to_go(const Submit& submit) {
  for (std::size_t i = 0; i < submit.waits.size(); ++i) {
    if (g_promised[submit.waits[i]] < submit.wait_values[i]) return false;
  }
  return true;
}

void pass_on(const Submit& submit) {
  const VkTimelineSemaphoreSubmitInfo values{VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO,
                                             nullptr,
                                             size_of(submit.waits),
                                             submit.wait_values.data(),
                                             size_of(submit.signals),
                                             submit.signal_values.data()};
  const std::vector<VkFlags> stages(submit.waits.size(), VK_PIPELINE_STAGE_ALL_COMMANDS_BIT);
  const VkSubmitInfo batch{VK_STRUCTURE_TYPE_SUBMIT_INFO,
                           &values,
                           size_of(submit.waits),
                           submit.waits.data(),
                           stages.data(),
                           size_of(submit.buffers),
                           submit.buffers.data(),
                           size_of(submit.signals),
                           submit.signals.data()};
  if (g_submit(g_real, 1, &batch, submit.fence) != VK_SUCCESS) std::abort();
  for (std::size_t i = 0; i < submit.signals.size(); ++i)
    g_promised[submit.signals[i]] = submit.signal_values[i];
}

void let_go() {
  const auto is_due = [](const Queue& queue) {
    return !queue.held->empty() && is_free_to_go(queue.held->front());
  };
  for (Queue* due = nullptr; (due = std::ranges::find_if(g_queues, is_due)) != g_queues.end();) {
    pass_on(due->held->front());
    due->held->pop_front();
  }
}

void families(VkPhysicalDevice gpu, std::uint32_t* count, VkQueueFamilyProperties* all) {
  if (all != nullptr) {
    *count = 1;
    g_families(gpu, count, all);
    all[1] = all[2] = all[0];
    all[0].queueCount = kGeneralQueues;
    all[1].queueFlags = VK_QUEUE_COMPUTE_BIT | VK_QUEUE_TRANSFER_BIT;
    all[2].queueFlags = VK_QUEUE_TRANSFER_BIT;
  }
  *count = 3;
}

void get_queue(VkDevice device, std::uint32_t family, std::uint32_t index, VkQueue* made) {
  const std::lock_guard lock(g_mutex);
  g_get_queue(device, 0, 0, &g_real);
  Queue& queue = g_queues.at(family == 0 ? index : kGeneralQueues + family - 1);
  queue.loader_data = *reinterpret_cast<void**>(g_real) = *reinterpret_cast<void**>(device);
  *made = reinterpret_cast<VkQueue>(&queue);
}

VkResult create_pool(VkDevice device, const VkCommandPoolCreateInfo* asked,
                     const VkAllocationCallbacks* allocator, VkCommandPool* made) {
  VkCommandPoolCreateInfo info = *asked;
  info.queueFamilyIndex = 0;
  return g_create_pool(device, &info, allocator, made);
}

VkResult submit(VkQueue queue, std::uint32_t count, const VkSubmitInfo* batch, VkFence fence) {
  if (count > 1) std::abort();
  Submit own{.fence = fence};
  const auto keep = [](auto& kept, const auto* items, std::uint32_t number) {
    kept.assign(items, items + number);
  };
  if (count == 1) keep(own.buffers, batch->pCommandBuffers, batch->commandBufferCount);
  if (count == 1 && batch->pNext != nullptr) {
    const auto* values = static_cast<const VkTimelineSemaphoreSubmitInfo*>(batch->pNext);
    keep(own.waits, batch->pWaitSemaphores, batch->waitSemaphoreCount);
    keep(own.wait_values, values->pWaitSemaphoreValues, batch->waitSemaphoreCount);
    keep(own.signals, batch->pSignalSemaphores, batch->signalSemaphoreCount);
    keep(own.signal_values, values->pSignalSemaphoreValues, batch->signalSemaphoreCount);
  }
  const std::lock_guard lock(g_mutex);
  reinterpret_cast<Queue*>(queue)->held->push_back(std::move(own));
  let_go();
  return VK_SUCCESS;
}

VkResult wait(VkQueue /*queue*/) {
  const std::lock_guard lock(g_mutex);
  return g_wait(g_real);
}

// Another thread may be passing the fence on, during which the driver allows no poll.
VkResult wait_for_fences(VkDevice device, std::uint32_t count, const VkFence* fences, VkBool32 all,
                         std::uint64_t timeout) {
  std::unique_lock lock(g_mutex, std::defer_lock);
  if (timeout == 0) lock.lock();
  return g_wait_for_fences(device, count, fences, all, timeout);
}

VkResult signal(VkDevice device, const VkSemaphoreSignalInfo* info) {
  const std::lock_guard lock(g_mutex);
  const VkResult status = g_signal(device, info);
  g_promised[info->semaphore] = info->value;
  let_go();
  return status;
}

// Lavapipe uses its queue for this.
VkResult read(VkDevice device, VkQueryPool pool, std::uint32_t first, std::uint32_t count,
              std::size_t bytes, void* data, VkDeviceSize stride, VkQueryResultFlags flags) {
  const std::lock_guard lock(g_mutex);
  return g_read(device, pool, first, count, bytes, data, stride, flags);
}

}  // namespace

VkDeviceCreateInfo with_real_queues(VkDeviceCreateInfo info) {
  static constexpr float kPriority = 1;
  static constexpr VkDeviceQueueCreateInfo kOne{
      VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, nullptr, 0, 0, 1, &kPriority};
  if (!has_fault("queues")) return info;
  info.queueCreateInfoCount = 1;
  info.pQueueCreateInfos = &kOne;
  return info;
}

PFN_vkVoidFunction with_queues(std::string_view name, PFN_vkVoidFunction next) {
  if (!has_fault("queues")) return next;
  if (name == "vkGetPhysicalDeviceQueueFamilyProperties") return wrap(families, g_families, next);
  if (name == "vkGetDeviceQueue") return wrap(get_queue, g_get_queue, next);
  if (name == "vkCreateCommandPool") return wrap(create_pool, g_create_pool, next);
  if (name == "vkQueueSubmit") return wrap(submit, g_submit, next);
  if (name == "vkQueueWaitIdle") return wrap(wait, g_wait, next);
  if (name == "vkWaitForFences") return wrap(wait_for_fences, g_wait_for_fences, next);
  if (name == "vkSignalSemaphore") return wrap(signal, g_signal, next);
  if (name == "vkGetQueryPoolResults") return wrap(read, g_read, next);
  return next;
}

}  // namespace faults
