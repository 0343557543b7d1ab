#include "agent/vulkan/queue.h"

namespace warpglass::agent::vulkan {
namespace {

using Queues = HandleTable<VkQueue, Queue*>;

// Beyond this, each submit harvests, so that a busy program needs few fences.
constexpr std::size_t kUsualTrips = 32;
constexpr std::uint64_t kLongestWaitNs = 2'000'000'000;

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

Queue* Queue::find(VkQueue handle) {
  Queue* const* queue = Queues::find(handle);
  return queue != nullptr ? *queue : nullptr;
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
    for (const Leg::Run& run : leg.runs())
      run.recording->for_each_recording([](Recording& each) { ++each.submits; });
  }
  std::unique_lock lock(mutex_);
  trip->number = ++last_trip_;
  trips_.push_back(std::move(trip));
  if (trips_.size() <= kUsualTrips) return;
  lock.unlock();
  const std::unique_lock harvesting(harvest_mutex_, std::try_to_lock);
  if (harvesting) harvest_locked(0);
}

void Queue::expect(const Signal& signal) {
  const std::lock_guard lock(mutex_);
  if (trips_.empty()) return;
  trips_.back()->signals.push_back(signal);
  trips_by_signal_[signal] = last_trip_;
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

void Queue::retire_oldest() {
  std::unique_ptr<Trip> ended;  // Its destructor may call the driver, so it outlives the lock.
  const std::lock_guard lock(mutex_);
  ended = std::move(trips_.front());
  trips_.pop_front();
  for (const Signal& signal : ended->signals) {
    const auto found = trips_by_signal_.find(signal);
    if (found != trips_by_signal_.end() && found->second == ended->number)
      trips_by_signal_.erase(found);
  }
}

bool Queue::harvest_locked(std::uint64_t last_awaited) {
  const std::uint64_t deadline = base::now_ns() + kLongestWaitNs;
  while (Trip* trip = oldest()) {
    const bool waits = trip->number <= last_awaited && trip->number != stuck_trip_;
    const VkResult status =
        device.next.vkWaitForFences(device.handle, 1, &trip->fence, VK_TRUE,
                                    waits ? deadline - std::min(deadline, base::now_ns()) : 0);
    if (status == VK_TIMEOUT) {
      if (waits) stuck_trip_ = trip->number;
      return false;
    }
    if (status == VK_ERROR_DEVICE_LOST) record_notice(kDeviceLost, kDeviceLostRemedy);
    for (const Leg& leg : trip->legs) {
      if (status == VK_SUCCESS) leg.fetch_stamps();
      leg.write_results(clock_, trip->submit_ns, status);
    }
    if (status == VK_SUCCESS) recycle(*trip);
    retire_oldest();
  }
  return true;
}

bool Queue::harvest() {
  const std::lock_guard harvesting(harvest_mutex_);
  return harvest_locked(0);
}

void Queue::harvest_through(const Signal& signal) {
  std::unique_lock lock(mutex_);
  const auto later = trips_by_signal_.upper_bound(signal);
  if (later == trips_by_signal_.begin() || std::prev(later)->first.first != signal.first) return;
  const std::uint64_t number = std::prev(later)->second;
  lock.unlock();
  const std::lock_guard harvesting(harvest_mutex_);
  harvest_locked(number);
}

void Queue::drain() {
  const std::lock_guard harvesting(harvest_mutex_);
  harvest_locked(UINT64_MAX);
}

void Queue::close() {
  drain();
  trips_.clear();
  Queues::release(handle);
}

}  // namespace warpglass::agent::vulkan
