#include "analysis/advice/kernel_rules.h"

namespace warpglass::analysis::rules {

using namespace cost;

namespace {

// Atomics on one word take turns too, but no padding helps them.
bool conflicts(const Step& step) {
  return step.is(MemorySpace::shared) && step.request->kind != AccessKind::atomic &&
         step.request->passes >= 1.5 * step.request->ideal_passes;
}

}  // namespace

Proposals bank_conflicts(const KernelCase& launch) {
  Proposals proposals =
      suspect_addresses(launch, MemorySpace::shared, false, "Perhaps bank conflicts");
  Workload fixed = launch.workload();
  for (Step& step : fixed.steps) {
    if (conflicts(step)) step.request->make_ideal();
  }
  Blame blame(launch.code());
  for (const Step& step : launch.workload().steps) {
    if (conflicts(step))
      blame.add(step, step.warps * (step.request->passes - step.request->ideal_passes));
  }
  if (blame.worst() == nullptr) return proposals;
  const Request& worst = *blame.worst()->request;
  const bool has_stride = worst.stride && *worst.stride != 0;
  proposals.push_back(
      {.title = "Bank conflicts in shared memory",
       .evidence =
           std::string(
               has_stride
                   ? "Neighbouring lanes' addresses lie {stride} apart, and fall in the same banks"
                   : "Lanes want different words of the same banks")
               .append(
                   ", so a warp's access takes {wavefronts} turns in place of {ideal_wavefronts}."),
       .figures = {rounded_figure("wavefronts", worst.passes),
                   rounded_figure("ideal_wavefronts", worst.ideal_passes)},
       .fix = "Pad each row of the array by one element, or let neighbouring lanes use "
              "neighbouring words.",
       .remaining = launch.remaining(fixed),
       .at = blame.worst()->instruction});
  if (has_stride)
    proposals.back().figures.push_back(bytes_figure("stride", std::abs(*worst.stride)));
  return proposals;
}

}  // namespace warpglass::analysis::rules
