#include "analysis/advice/kernel_rules.h"

namespace warpglass::analysis::rules {

using namespace cost;

namespace {

// With this many instructions between them, barriers are a small part of the work.
constexpr double kAmpleInstructions = 24;

}  // namespace

Proposals barriers(const KernelCase& launch) {
  const Workload& workload = launch.workload();
  Blame blame(launch.code());
  for (const Step& step : workload.steps) {
    if (step.is_barrier) blame.add(step, step.warps);
  }
  if (blame.worst() == nullptr) return {};
  const double between = sum_over(workload, &Step::issued) / blame.total();
  if (between >= kAmpleInstructions) return {};
  Workload fixed = workload;
  for (Step& step : fixed.steps) {
    if (step.is_barrier) step.warps *= between / kAmpleInstructions;
  }
  return {{.title = "Barriers with little work between them",
           .evidence = "Each warp waits at {barriers} barriers, with only {between} instructions "
                       "from one to the next.",
           .figures = {rounded_figure("barriers", blame.total() / (workload.groups *
                                                                   workload.warps_per_group())),
                       rounded_figure("between", between)},
           .fix = "Do more between barriers, as with larger tiles or two buffers in turn. Within a "
                  "warp, exchange values by shuffles, which need none.",
           .remaining = launch.remaining(fixed),
           .at = blame.worst()->instruction}};
}

}  // namespace warpglass::analysis::rules
