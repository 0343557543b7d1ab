#include "agent/vulkan/queue.h"

namespace warpglass::agent::vulkan {
namespace {

using Queues = HandleTable<VkQueue, Queue*>;

// Beyond this, each submit harvests, so that a busy program needs few fences.
constexpr std::size_t kUsualTrips = 32;

template <typename Handle>
Handle take_last(std::mutex& mutex, std::vector<Handle>& spares) {
  const std::lock_guard lock(mutex);
  if (spares.empty()) return nullptr;
  Handle last = spares.back();
  spares.pop_back();
  return last;
}

}  // namespace

Queue::Queue(Device& parent, VkQueue own, std::uint32_t family)
    : device(parent),
      handle(own),
      family_(family),
      copies_queries_(parent.abilities.runs_shaders(family)),
      clock_(parent, family) {
  Queues::insert(handle, std::make_unique<Queue*>(this));
}

Queue& Queue::of(VkQueue handle) {
  return **Queues::find(handle);
}

std::uint32_t Queue::id() {
  return id_.get([&] {
    const wire::QueueRecord record{new_small_id(), device.id()};
    return write(record) ? static_cast<std::uint32_t>(record.id) : 0;
  });
}

VkCommandBuffer Queue::record(Trip& trip, const std::function<void(VkCommandBuffer)>& commands) {
  if (pool_.handle == nullptr) pool_ = device.new_command_pool(family_);
  VkCommandBuffer buffer = take_last(mutex_, spare_buffers_);
  if (buffer == nullptr)
    buffer = device.new_command_buffer(pool_.handle, VK_COMMAND_BUFFER_LEVEL_PRIMARY);
  trip.buffers.push_back(buffer);
  const VkCommandBufferBeginInfo once{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, nullptr,
                                      VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
  check(device.next.vkBeginCommandBuffer(buffer, &once), "begin our command buffer");
  commands(buffer);
  check(device.next.vkEndCommandBuffer(buffer), "record our command buffer");
  return buffer;
}

void Queue::add_fence(Trip& trip) {
  trip.fence = take_last(mutex_, spare_fences_);
  if (trip.fence != nullptr)
    return check(device.next.vkResetFences(device.handle, 1, &trip.fence), "reset our fence");
  const VkFenceCreateInfo shape{VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
  check(device.next.vkCreateFence(device.handle, &shape, nullptr, &trip.fence), "make our fence");
  device.estate.own_for_good([&parent = device, fence = trip.fence] {
    parent.next.vkDestroyFence(parent.handle, fence, nullptr);
  });
}

void Queue::send(std::unique_ptr<Trip> trip) {
  for (const Leg& leg : trip->legs) {
    for (const Leg::Run& run : leg.runs()) {
      run.recording->for_each_recording([&](Recording& each) {
        ++each.submits;
        ++each.unfinished;
        each.last_queue = this;
      });
    }
  }
  std::unique_lock lock(mutex_);
  trips_.push_back(std::move(trip));
  const bool has_many = trips_.size() > kUsualTrips;
  lock.unlock();
  if (has_many) harvest(Patience::none);
}

void Queue::recycle(Trip& trip) {
  const std::lock_guard lock(mutex_);
  spare_buffers_.insert(spare_buffers_.end(), trip.buffers.begin(), trip.buffers.end());
  if (trip.fence != nullptr) spare_fences_.push_back(trip.fence);
}

Trip* Queue::oldest() {
  const std::lock_guard lock(mutex_);
  return trips_.empty() ? nullptr : trips_.front().get();
}

bool Queue::harvest(Patience patience) {
  std::unique_lock harvesting(harvest_mutex_, std::defer_lock);
  patience == Patience::none ? void(harvesting.try_lock()) : harvesting.lock();
  if (!harvesting) return false;
  const std::uint64_t wait_ns = patience == Patience::much   ? 2'000'000'000
                                : patience == Patience::some ? 3'000'000
                                                             : 0;
  const std::uint64_t deadline = base::now_ns() + wait_ns;
  while (Trip* trip = oldest()) {
    const VkResult status = device.next.vkWaitForFences(
        device.handle, 1, &trip->fence, VK_TRUE, deadline - std::min(deadline, base::now_ns()));
    if (status == VK_TIMEOUT) return false;
    if (status == VK_ERROR_DEVICE_LOST) record_notice(kDeviceLost, kDeviceLostRemedy);
    for (const Leg& leg : trip->legs) {
      if (status == VK_SUCCESS) leg.fetch_stamps();
      leg.write_results(clock_, trip->submit_ns, status);
      for (const Leg::Run& run : leg.runs())
        run.recording->for_each_recording([](Recording& each) { --each.unfinished; });
    }
    if (status == VK_SUCCESS) recycle(*trip);
    std::unique_lock lock(mutex_);
    const std::unique_ptr<Trip> ended = std::move(trips_.front());
    trips_.pop_front();
    lock.unlock();
  }
  return true;
}

void Queue::close() {
  harvest(Patience::much);
  trips_.clear();
  Queues::release(handle);
}

}  // namespace warpglass::agent::vulkan
