#include <algorithm>

#include "analysis/advice/kernel_rules.h"

namespace warpglass::analysis::rules {

using namespace cost;

namespace {

// Turns on words that all groups update, or that a warp's own lanes take in shared memory.
double turns_of(const Step& step) {
  if (!step.request || step.request->kind != AccessKind::atomic) return 0;
  const Request& request = *step.request;
  return step.is(MemorySpace::shared) ? request.passes - request.ideal_passes : request.turns;
}

// A few waves of groups, whose lanes loop over the values.
constexpr double kWaves = 4;

Workload with_own_sums(Workload workload, double cores) {
  const double groups = std::min(workload.groups, kWaves * cores * workload.groups_per_core);
  for (Step& step : workload.steps) {
    if (turns_of(step) == 0) continue;
    Request& request = *step.request;
    if (step.is(MemorySpace::global)) {
      workload.groups = groups;
      request.turns = std::min(request.turns, groups / step.warps);
    }
    request.space = MemorySpace::shared;
    request.make_ideal();
  }
  return workload;
}

}  // namespace

Proposals atomics(const KernelCase& launch) {
  Proposals proposals =
      suspect_addresses(launch, MemorySpace::global, true, "Perhaps contended atomics");
  Blame blame(launch.code());
  double updates = 0;
  for (const Step& step : launch.workload().steps) {
    blame.add(step, step.warps * turns_of(step));
    if (turns_of(step) > 0) updates += step.lanes;
  }
  // One for each group is what the fix leaves.
  if (updates <= launch.workload().groups) return proposals;
  proposals.push_back(
      {.title = "Atomics that wait for each other",
       .evidence = "A launch makes {updates} atomic updates of the same few words, and they take "
                   "turns.",
       .figures = {rounded_figure("updates", updates)},
       .fix = "Combine values in each lane, and then in each warp or group. Make one atomic update "
              "for each group.",
       .remaining = launch.remaining(with_own_sums(launch.workload(), launch.gpu.device.units)),
       .at = blame.worst()->instruction});
  return proposals;
}

}  // namespace warpglass::analysis::rules
