// Changes lavapipe's clock, which is the host's in nanoseconds. Only timestamps that the host reads
// are changed, so all but "uncalibrated" need the fault "card".
//
//   offset        Timestamps and calibrations are a day ahead.
//   apart         Only timestamps are.
//   drift         Both run fast by a thousandth.
//   wrap          Both have 36 bits, and wrap during the first command.
//   zero          Both are 0.
//   overlap       Every submit's first command starts when the first of all did.
//   uncalibrated  Calibrations fail.
#include <algorithm>
#include <cstdint>
#include <span>

#include "faulty_layer.h"

namespace faults {
namespace {

constexpr std::uint64_t kDayNs = 86'400'000'000'000;
constexpr std::uint32_t kNarrowBits = 36;

struct Stamp {
  std::uint64_t ticks;
  std::uint64_t is_available;
};

PFN_vkGetQueryPoolResults g_read;
PFN_vkGetCalibratedTimestampsEXT g_calibrate;
PFN_vkGetPhysicalDeviceQueueFamilyProperties g_families;
std::uint64_t g_first_start;
std::uint64_t g_first_end;

std::uint64_t changed(std::uint64_t ticks) {
  if (has_fault("offset")) return ticks + kDayNs;
  if (has_fault("drift")) return ticks + ticks / 1000;
  if (has_fault("wrap")) return (ticks - (g_first_start + g_first_end) / 2) % (1ULL << kNarrowBits);
  return has_fault("zero") ? 0 : ticks;
}

VkResult read(VkDevice device, VkQueryPool pool, std::uint32_t first, std::uint32_t count,
              std::size_t bytes, void* data, VkDeviceSize stride, VkQueryResultFlags flags) {
  const VkResult status = g_read(device, pool, first, count, bytes, data, stride, flags);
  if (stride != sizeof(Stamp) || count < 2) std::abort();
  const std::span stamps(static_cast<Stamp*>(data), count);
  if (g_first_start == 0) {
    g_first_start = stamps[0].ticks;
    g_first_end = stamps[1].ticks;
  }
  if (has_fault("overlap")) stamps[0].ticks = std::min(stamps[0].ticks, g_first_start);
  for (Stamp& each : stamps) each.ticks = changed(each.ticks) + (has_fault("apart") ? kDayNs : 0);
  return status;
}

VkResult calibrate(VkDevice device, std::uint32_t count, const VkCalibratedTimestampInfoEXT* clocks,
                   std::uint64_t* now, std::uint64_t* deviation) {
  if (has_fault("uncalibrated")) return VK_ERROR_UNKNOWN;
  const VkResult status = g_calibrate(device, count, clocks, now, deviation);
  for (std::uint32_t i = 0; i < count; ++i) {
    if (clocks[i].timeDomain == VK_TIME_DOMAIN_DEVICE_EXT) now[i] = changed(now[i]);
  }
  return status;
}

void narrow(VkPhysicalDevice gpu, std::uint32_t* count, VkQueueFamilyProperties* all) {
  g_families(gpu, count, all);
  if (all != nullptr) all->timestampValidBits = kNarrowBits;
}

}  // namespace

PFN_vkVoidFunction with_clock(std::string_view name, PFN_vkVoidFunction next) {
  if (name == "vkGetCalibratedTimestampsEXT") return wrap(calibrate, g_calibrate, next);
  if (name == "vkGetPhysicalDeviceQueueFamilyProperties" && has_fault("wrap"))
    return wrap(narrow, g_families, next);
  const auto changes = {"offset", "apart", "drift", "wrap", "zero", "overlap"};
  if (name == "vkGetQueryPoolResults" && std::ranges::any_of(changes, has_fault))
    return wrap(read, g_read, next);
  return next;
}

}  // namespace faults
