#include <algorithm>

#include "analysis/advice/kernel_rules.h"
#include "device/improvements.h"

namespace warpglass::analysis::rules {

using namespace cost;

namespace {

constexpr double kLowPercent = 50;

// The most of the resource that still lets a core hold twice the warps, or else the most warps.
std::optional<device::Step> target_of(const ShapeOccupancy& now, device::Setting setting) {
  std::optional<device::Step> best;
  const auto worth = [&](const device::Step& step) {
    return std::min(step.occupancy, 2 * now.occupancy.theoretical);
  };
  for (const device::Curve& curve : device::curves(now.device, now.launch)) {
    if (curve.setting != setting) continue;
    for (const device::Step& step : curve.steps) {
      if (step.occupancy > now.occupancy.theoretical && (!best || worth(step) >= worth(*best)))
        best = step;
    }
  }
  return best;
}

}  // namespace

Proposals low_occupancy(const KernelCase& launch) {
  const std::optional<ShapeOccupancy>& now = launch.shape->occupancy;
  if (!now || now->occupancy.theoretical > kLowPercent || has_few_groups(launch)) return {};
  // Where both limit it, neither alone has a target.
  const std::optional<device::Step> registers = target_of(*now, device::Setting::registers);
  const auto target = registers ? registers : target_of(*now, device::Setting::shared_bytes);
  if (!target) return {};
  Workload fixed = launch.workload();
  fixed.groups_per_core *= target->occupancy / now->occupancy.theoretical;
  const auto figure = registers ? count_figure : bytes_figure;
  return {
      {.title = registers ? "Registers hold occupancy down" : "Shared memory holds occupancy down",
       .evidence = std::string(registers ? "With {used} registers a lane"
                                         : "With {used} of shared memory a group")
                       .append(", a core holds {percent}% of its warps: too few to hide their "
                               "waits. With {target} it would hold {target_percent}%."),
       .figures = {figure("used", registers ? now->launch.registers : now->launch.shared_bytes),
                   figure("target", target->up_to),
                   rounded_figure("percent", now->occupancy.theoretical),
                   rounded_figure("target_percent", target->occupancy)},
       .fix = registers
                  ? "Keep fewer values alive or unroll less, or cap the registers with "
                    "__launch_bounds__ or -maxrregcount={target}. Then check for spills."
                  : "Use smaller tiles, or let more lanes share each: aim for {target} a group.",
       .remaining = launch.remaining(fixed),
       .tool = "perftrace"}};
}

}  // namespace warpglass::analysis::rules
