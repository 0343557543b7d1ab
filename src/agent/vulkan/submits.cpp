// Hands the driver each command buffer in the form that was chosen, between ours.
#include "agent/common/device_choice.h"
#include "agent/vulkan/choice.h"

namespace warpglass::agent::vulkan {
namespace {

using Item = VkCommandBufferSubmitInfo;

const VkDeviceGroupSubmitInfo* group_of(const VkSubmitInfo& batch) {
  return find_in_chain<VkDeviceGroupSubmitInfo>(batch.pNext,
                                                VK_STRUCTURE_TYPE_DEVICE_GROUP_SUBMIT_INFO);
}

std::vector<Item> items_of(const VkSubmitInfo2& batch) {
  return {batch.pCommandBufferInfos, batch.pCommandBufferInfos + batch.commandBufferInfoCount};
}

std::vector<Item> items_of(const VkSubmitInfo& batch) {
  const VkDeviceGroupSubmitInfo* group = group_of(batch);
  std::vector<Item> items;
  items.reserve(batch.commandBufferCount);
  for (std::uint32_t i = 0; i < batch.commandBufferCount; ++i) {
    items.push_back({VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO, nullptr,
                     batch.pCommandBuffers[i],
                     group != nullptr ? group->pCommandBufferDeviceMasks[i] : 0});
  }
  return items;
}

std::vector<Signal> signals_of(const VkSubmitInfo2& batch) {
  constexpr VkPipelineStageFlags2 kLast =
      VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_2_BOTTOM_OF_PIPE_BIT;
  std::vector<Signal> signals;
  for (const auto& each : std::span(batch.pSignalSemaphoreInfos, batch.signalSemaphoreInfoCount)) {
    if ((each.stageMask & kLast) != 0) signals.emplace_back(each.semaphore, each.value);
  }
  return signals;
}

std::vector<Signal> signals_of(const VkSubmitInfo& batch) {
  const auto* timeline = find_in_chain<VkTimelineSemaphoreSubmitInfo>(
      batch.pNext, VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO);
  if (timeline == nullptr || timeline->pSignalSemaphoreValues == nullptr) return {};
  std::vector<Signal> signals(
      std::min(batch.signalSemaphoreCount, timeline->signalSemaphoreValueCount));
  for (std::size_t i = 0; i < signals.size(); ++i)
    signals[i] = {batch.pSignalSemaphores[i], timeline->pSignalSemaphoreValues[i]};
  return signals;
}

// One batch's command buffers as the driver gets them.
struct Batch {
  std::vector<Item> items;
  std::vector<VkCommandBuffer> handles;
  std::vector<std::uint32_t> masks;
  std::unique_ptr<Copies> copies;

  void put_into(VkSubmitInfo2& batch) const {
    batch.commandBufferInfoCount = static_cast<std::uint32_t>(items.size());
    batch.pCommandBufferInfos = items.data();
  }

  void put_into(VkSubmitInfo& batch) {
    for (const Item& each : items) handles.push_back(each.commandBuffer);
    batch.commandBufferCount = static_cast<std::uint32_t>(handles.size());
    batch.pCommandBuffers = handles.data();
    if (group_of(batch) == nullptr) return;
    for (const Item& each : items) masks.push_back(each.deviceMask);
    copies = std::make_unique<Copies>();
    batch.pNext = copies->chain(batch.pNext, [](Copies::Link&) { return true; });
    auto* group = const_cast<VkDeviceGroupSubmitInfo*>(group_of(batch));
    group->commandBufferCount = batch.commandBufferCount;
    group->pCommandBufferDeviceMasks = masks.data();
  }
};

// Ours lie inside the program's batch, so whatever waits for that waits for them too.
void add_leg(Queue& queue, Trip& trip, std::span<const Item> items, Batch& batch) {
  Leg& leg = trip.legs.back();
  leg.find_home();
  const auto add_ours = [&](void (Leg::*record)(VkCommandBuffer) const) {
    VkCommandBuffer ours =
        queue.record(trip, [&](VkCommandBuffer buffer) { (leg.*record)(buffer); });
    batch.items.push_back(
        {VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO, nullptr, ours, items[0].deviceMask});
  };
  // That costs the submit and the device less. But lavapipe waits for all queues before it answers.
  const Abilities& abilities = queue.device.abilities;
  const bool host_can_read = abilities.resets_queries && !abilities.is_cpu && leg.runs_once();
  const bool needs_ours =
      leg.has_counters() || (leg.has_stamps() && queue.copies_queries() && !host_can_read);
  needs_ours ? add_ours(&Leg::record_clearing) : leg.reset_stamps();
  for (std::size_t i = 0; i < items.size(); ++i) {
    batch.items.push_back(items[i]);
    if (const Leg::Run& run = leg.runs()[i]; run.is_counted)
      batch.items.back().commandBuffer = run.recording->counted_form;
  }
  if (needs_ours) add_ours(&Leg::record_homecoming);
}

Batch plan(Queue& queue, Trip& trip, std::span<const Item> items, bool may_count) {
  Batch batch;
  std::size_t first = 0;
  for (std::size_t i = 0; i < items.size(); ++i) {
    Leg::Run run = choose_form(queue, items[i].commandBuffer);
    run.is_counted = run.is_counted && may_count;
    if (i > 0 && trip.legs.back().overlaps(*run.recording)) {
      add_leg(queue, trip, items.subspan(first, i - first), batch);
      first = i;
    }
    if (i == first) trip.legs.emplace_back(queue.device);
    trip.legs.back().add(std::move(run));
  }
  if (!items.empty()) add_leg(queue, trip, items.subspan(first), batch);
  return batch;
}

template <typename Info>
struct Submit {
  std::unique_ptr<Trip> trip = std::make_unique<Trip>();
  std::vector<Info> infos;
  std::deque<Batch> batches;

  // False, with the reason recorded, if it cannot be had.
  bool prepare(Queue& queue, std::span<const Info> asked, bool may_count) try {
    *this = {.infos = {asked.begin(), asked.end()}};
    for (Info& info : infos)
      batches.emplace_back(plan(queue, *trip, items_of(info), may_count)).put_into(info);
    if (!trip->legs.empty()) queue.add_fence(*trip);
    return true;
  } catch (const base::Error& error) {
    queue.recycle(*trip);
    record_notice(std::string("some submits have no ") +
                      (may_count ? "counts, as " : "record, as ") + error.what(),
                  error.remedy());
    return false;
  }
};

template <typename Info>
VkResult hand_over(Call& call, Queue& queue, auto next, std::uint32_t count, const Info* asked,
                   VkFence fence) {
  Device& device = queue.device;
  VkQueue handle = queue.handle;
  Submit<Info> submit;
  const bool is_ready =
      device.is_chosen && ((device.counts() && submit.prepare(queue, {asked, count}, true)) ||
                           submit.prepare(queue, {asked, count}, false));
  if (!is_ready || submit.trip->legs.empty()) return next(handle, count, asked, fence);

  Trip& trip = *submit.trip;
  call.restart();
  trip.submit_ns = base::now_ns();
  const VkResult status =
      next(handle, count, submit.infos.data(), fence != nullptr ? fence : trip.fence);
  call.finish(status);
  if (status == VK_ERROR_DEVICE_LOST) record_notice(kDeviceLost, kDeviceLostRemedy);
  if (status != VK_SUCCESS) {
    queue.recycle(trip);
    return status;
  }
  if (fence != nullptr) next(handle, 0, nullptr, trip.fence);

  const Leg::Log log{queue.labels, call.id(), queue.id(), trip.submit_ns};
  queue.labels.within(queue.name, trip.submit_ns, [&] {
    for (Leg& leg : trip.legs) {
      if (leg.write_commands(log)) ++device.disturbances;
    }
  });
  queue.send(std::move(submit.trip));
  return status;
}

constexpr auto kSubmit = [](Call& call, Device& device, auto next, VkQueue handle,
                            std::uint32_t count, const auto* asked, VkFence fence) {
  if (!device.is_chosen) note_unchosen_work();
  Queue& queue = Queue::of(handle);
  const VkResult status = hand_over(call, queue, next, count, asked, fence);
  if (status != VK_SUCCESS) return status;
  if (fence != nullptr) queue.expect({fence, 0});
  if (count == 0) return status;
  for (const Signal& signal : signals_of(asked[count - 1])) queue.expect(signal);
  return status;
};

void get_queue(Device& device, PFN_vkGetDeviceQueue next, VkDevice handle, std::uint32_t family,
               std::uint32_t index, VkQueue* queue) {
  next(handle, family, index, queue);
  if (*queue != nullptr) device.add_queue(*queue, family);
}

void get_queue2(Device& device, PFN_vkGetDeviceQueue2 next, VkDevice handle,
                const VkDeviceQueueInfo2* info, VkQueue* queue) {
  next(handle, info, queue);
  if (*queue != nullptr) device.add_queue(*queue, info->queueFamilyIndex);
}

}  // namespace

void hook_submits(Hooks& hooks) {
  WG_HOOK(vkGetDeviceQueue, get_queue);
  WG_HOOK(vkGetDeviceQueue2, get_queue2);
  WG_HOOK_CALL(vkQueueSubmit, enqueue, kSubmit);
  WG_HOOK_CALL(vkQueueSubmit2, enqueue, kSubmit);
}

}  // namespace warpglass::agent::vulkan
