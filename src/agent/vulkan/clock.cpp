#include "agent/vulkan/clock.h"

#include <cmath>

#include "base/clock.h"

namespace warpglass::agent::vulkan {
namespace {

constexpr std::uint64_t kFreshNs = 50'000'000;

}  // namespace

void Clock::prepare(std::uint64_t submit_ns, std::uint64_t first) {
  if (device_.abilities.calibrates) {
    if (base::now_ns() < host_ns_ + kFreshNs) return;
    constexpr VkStructureType kType = VK_STRUCTURE_TYPE_CALIBRATED_TIMESTAMP_INFO_EXT;
    const std::array<VkCalibratedTimestampInfoEXT, 2> clocks{
        {{kType, nullptr, VK_TIME_DOMAIN_DEVICE_EXT},
         {kType, nullptr, VK_TIME_DOMAIN_CLOCK_MONOTONIC_EXT}}};
    std::array<std::uint64_t, 2> now{};
    std::uint64_t deviation = 0;
    if (device_.next.vkGetCalibratedTimestampsEXT(device_.handle, clocks.size(), clocks.data(),
                                                  now.data(), &deviation) == VK_SUCCESS) {
      std::tie(ticks_, host_ns_) = std::tuple(now[0], now[1]);
      return;
    }
  }
  // Else take the lowest offset at which no work starts before its submit.
  const std::uint64_t start = host_ns_ == 0 ? 0 : to_host(first);
  host_ns_ = start < submit_ns || start > base::now_ns() ? submit_ns : start;
  ticks_ = first;
}

// A narrow clock wraps, so only the distance from our reading counts.
std::uint64_t Clock::to_host(std::uint64_t ticks) const {
  const std::int64_t distance =
      static_cast<std::int64_t>((ticks - ticks_) << spare_bits_) >> spare_bits_;
  return host_ns_ + std::llround(static_cast<double>(distance) * device_.abilities.tick_ns);
}

}  // namespace warpglass::agent::vulkan
