#include "analysis/advice/kernel_rules.h"

namespace warpglass::analysis::rules {

using namespace cost;

namespace {

constexpr std::uint64_t kGoodGroup = 256;

}  // namespace

Proposals group_size(const KernelCase& launch) {
  Workload fixed = launch.workload();
  const double lanes = fixed.group_lanes;
  const double filled = lanes_at_entry(lanes) / kWarpLanes;
  const double groups = std::ceil(fixed.groups * lanes / kGoodGroup);
  const bool is_odd = filled < 1 || lanes < kGoodGroup / 2.0;
  if (!launch.has_own_group() || !is_odd || groups < 2) return {};
  fixed.groups = groups;
  fixed.group_lanes = kGoodGroup;
  fixed.groups_per_core = launch.groups_that_fit(kGoodGroup);
  for (Step& step : fixed.steps) {
    step.warps *= filled;
    if (!step.request) continue;
    Request& request = *step.request;
    request.passes += request.ideal_passes < request.passes ? request.passes * (1 / filled - 1) : 0;
    request.sectors /= filled;
    request.ideal_sectors /= filled;
  }
  return {
      {.title = filled < 1 && lanes > kWarpLanes ? "Groups that are not whole warps"
                                                 : "Groups that are too small",
       .evidence = filled < 1 ? "Groups of {lanes} lanes leave {idle_percent}% of their warps "
                                "empty, and the device must start {groups} of them."
                              : "With {lanes} lanes in a group, the device must start {groups} "
                                "of them, and a core holds only {groups_per_core}.",
       .figures = {rounded_figure("lanes", lanes), percent_figure("idle_percent", 1 - filled, 1),
                   rounded_figure("groups", launch.workload().groups),
                   rounded_figure("groups_per_core", launch.workload().groups_per_core)},
       .fix = "Launch groups of 128 or 256 lanes, or another multiple of 32.",
       .remaining = launch.remaining(fixed)}};
}

}  // namespace warpglass::analysis::rules
