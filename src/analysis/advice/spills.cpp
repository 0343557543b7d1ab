#include "analysis/advice/kernel_rules.h"

namespace warpglass::analysis::rules {

using namespace cost;

Proposals spills(const KernelCase& launch) {
  const Workload& workload = launch.workload();
  const auto is_private = [](const Step& step) { return step.is(MemorySpace::lane_private); };
  Blame blame(launch.code());
  for (const Step& step : workload.steps) {
    if (is_private(step)) blame.add(step, step.lanes * step.request->lane_bytes);
  }
  if (blame.worst() == nullptr) return {};
  Workload fixed = workload;
  std::erase_if(fixed.steps, is_private);
  const double all = sum_over(workload, &Step::issued);
  return {{.title = "Variables that spill to memory",
           .evidence = "A launch moves {bytes} to and from the lanes' private memory, with "
                       "{percent}% of its instructions.",
           .figures = {bytes_figure("bytes", std::llround(blame.total())),
                       percent_figure("percent", all - sum_over(fixed, &Step::issued), all)},
           .fix = "Index local arrays only by constants, as in a loop that is fully unrolled. Keep "
                  "fewer values alive, or lift a limit on registers.",
           .remaining = launch.remaining(fixed),
           .at = blame.worst()->instruction}};
}

}  // namespace warpglass::analysis::rules
