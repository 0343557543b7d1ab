#include "analysis/advice/kernel_rules.h"

namespace warpglass::analysis::rules {

using namespace cost;

Proposals too_few_groups(const KernelCase& launch) {
  const double groups = launch.workload().groups;
  const double cores = launch.device_cores;
  if (!launch.has_own_group() || !(launch.is_native() ? has_few_groups(launch) : groups < cores))
    return {};
  Workload spread = launch.workload();
  spread.is_spread = true;
  // Whatever the device is, a group runs on one core.
  const double room = launch.is_native() ? cores * spread.groups_per_core : cores;
  return {{.title = "Too few groups",
           .evidence = "The device's {cores} cores have room for {room} groups at once, but a "
                       "launch has only {groups}.",
           .figures = {rounded_figure("groups", groups), rounded_figure("cores", cores),
                       rounded_figure("room", room)},
           .fix = "Split the work into more groups: give each lane less of it, or put several "
                  "launches' work into one.",
           .library_fix = "Try a larger batch or other sizes, run independent calls on several "
                          "streams, or let torch.compile replace it.",
           .remaining = launch.is_native() ? launch.remaining(spread) : groups / cores,
           .is_of_shape = true,
           .is_of_any_device = true}};
}

}  // namespace warpglass::analysis::rules
