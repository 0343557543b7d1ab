#include "agent/common/sampler.h"

#include "agent/common/window.h"
#include "base/environment.h"
#include "base/hash.h"
#include "wire/environment.h"

namespace warpglass::agent {
namespace {

// Never 0, which marks a free place.
std::uint64_t shape_hash(const std::array<std::uint64_t, 3>& lanes,
                         const std::array<std::uint32_t, 3>& group) {
  const std::array<std::uint64_t, 6> words{lanes[0], lanes[1], lanes[2],
                                           group[0], group[1], group[2]};
  return base::hash64({reinterpret_cast<const char*>(words.data()), sizeof words}) | 1;
}

}  // namespace

wire::LaunchSelection launch_selection_from_environment() {
  const std::string text = base::environment(wire::kLaunchesVariable).value_or("");
  return wire::LaunchSelection::parse(text).value_or(wire::LaunchSelection{});
}

LaunchSampler::Choice LaunchSampler::choose(const wire::LaunchSelection& selection,
                                            const std::array<std::uint64_t, 3>& lanes,
                                            const std::array<std::uint32_t, 3>& group) {
  if (!is_recording()) return {};
  const std::uint64_t number = launches_.fetch_add(1, std::memory_order_relaxed) + 1;
  if (!selection.sampled) {
    return {selection.first <= number && number <= selection.last, nullptr, number};
  }
  std::atomic<std::uint64_t>* new_shape = note_shape(shape_hash(lanes, group));
  return {new_shape != nullptr || is_power_of_four(number), new_shape, number};
}

void LaunchSampler::take_back(const Choice& choice) {
  if (choice.number == 0) return;
  launches_.fetch_sub(1, std::memory_order_relaxed);
  if (choice.new_shape != nullptr) choice.new_shape->store(0, std::memory_order_relaxed);
}

std::atomic<std::uint64_t>* LaunchSampler::note_shape(std::uint64_t shape) {
  for (std::atomic<std::uint64_t>& place : shapes_) {
    std::uint64_t seen = place.load(std::memory_order_relaxed);
    if (seen == 0 && place.compare_exchange_strong(seen, shape)) return &place;
    if (seen == shape) break;
  }
  return nullptr;
}

}  // namespace warpglass::agent
