#include "agent/vulkan/turn.h"

#include "agent/vulkan/queue.h"

namespace warpglass::agent::vulkan {
namespace {

// The queues whose unfinished runs a new one would disturb. The runs of one queue take turns,
// unless it is the host that reads their queries. Call with the recording's mutex.
std::vector<Queue*> rivals(const Queue& queue, const Recording& recording) {
  const bool host_reads = !queue.copies_queries() && recording.stamps > 0;
  std::vector<Queue*> found;
  for (const auto& [other, runs] : recording.unfinished) {
    if (runs > 0 && (host_reads || (recording.may_overlap_itself && other != &queue)))
      found.push_back(other);
  }
  return found;
}

}  // namespace

Turn::Turn(Queue& queue, Recording& recording) : queue_(queue), recording_(recording) {
  recording.for_each_recording([&](Recording& each) {
    std::unique_lock lock(each.mutex);
    const std::vector<Queue*> earlier = rivals(queue, each);
    lock.unlock();
    for (Queue* other : earlier) other->harvest();
  });
  clashes_before_ = clashes();
  recording.for_each_recording([&](Recording& each) {
    const std::lock_guard lock(each.mutex);
    if (!rivals(queue, each).empty()) ++each.clashes;
    ++each.unfinished[&queue];
  });
}

Turn::~Turn() {
  recording_.for_each_recording([&](Recording& each) {
    const std::lock_guard lock(each.mutex);
    --each.unfinished[&queue_];
  });
}

std::uint64_t Turn::clashes() const {
  std::uint64_t sum = 0;
  recording_.for_each_recording([&](const Recording& each) { sum += each.clashes; });
  return sum;
}

}  // namespace warpglass::agent::vulkan
