#include "agent/vulkan/clock.h"

#include <cmath>

#include "base/clock.h"

namespace warpglass::agent::vulkan {
namespace {

constexpr std::uint64_t kFreshNs = 50'000'000;
constexpr std::uint64_t kToleranceNs = 10'000'000;

}  // namespace

void Clock::calibrate() {
  if (!device_.abilities.calibrates || base::now_ns() < calibrated_.host_ns + kFreshNs) return;
  constexpr VkStructureType kType = VK_STRUCTURE_TYPE_CALIBRATED_TIMESTAMP_INFO_EXT;
  const std::array<VkCalibratedTimestampInfoEXT, 2> clocks{
      {{kType, nullptr, VK_TIME_DOMAIN_DEVICE_EXT},
       {kType, nullptr, VK_TIME_DOMAIN_CLOCK_MONOTONIC_EXT}}};
  std::array<std::uint64_t, 2> now{};
  std::uint64_t deviation = 0;
  const VkResult status = device_.next.vkGetCalibratedTimestampsEXT(
      device_.handle, clocks.size(), clocks.data(), now.data(), &deviation);
  calibrated_ = status == VK_SUCCESS ? Instant{now[0], now[1]} : Instant{};
}

void Clock::prepare(std::uint64_t submit_ns, std::uint64_t first) {
  calibrate();
  const std::uint64_t now = base::now_ns();
  const std::uint64_t told = convert(first, calibrated_);
  is_guessed_ = told + kToleranceNs < submit_ns || told > now + kToleranceNs;
  if (!is_guessed_) return;
  // Without a calibration that fits, take the lowest offset at which no work precedes its submit.
  const std::uint64_t start = convert(first, guessed_);
  guessed_ = {first, start < submit_ns || start > now ? submit_ns : start};
}

// A narrow clock wraps, so only the distance from the known instant counts.
std::uint64_t Clock::convert(std::uint64_t ticks, const Instant& known) const {
  if (ticks == 0 || known.host_ns == 0) return 0;
  const std::int64_t distance =
      static_cast<std::int64_t>((ticks - known.ticks) << spare_bits_) >> spare_bits_;
  return known.host_ns + std::llround(static_cast<double>(distance) * device_.abilities.tick_ns);
}

std::uint64_t Clock::to_host(std::uint64_t ticks) const {
  return convert(ticks, is_guessed_ ? guessed_ : calibrated_);
}

}  // namespace warpglass::agent::vulkan
