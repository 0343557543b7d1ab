#include "analysis/advice/kernel_rules.h"

#include <algorithm>

namespace warpglass::analysis::rules {

using namespace cost;

void Blame::add(const Step& step, double cost) {
  if (cost <= 0) return;
  Line& line = lines_[code_.source_line(*step.instruction)];
  line.cost += cost;
  total_ += cost;
  if (cost > line.most) line = {line.cost, cost, &step};
}

const Step* Blame::worst() const {
  const auto most =
      std::ranges::max_element(lines_, {}, [](const auto& each) { return each.second.cost; });
  return most == lines_.end() ? nullptr : most->second.worst;
}

bool has_few_groups(const KernelCase& launch) {
  const Workload& workload = launch.workload();
  return workload.groups < launch.device_cores * std::max(1.0, workload.groups_per_core / 2);
}

Proposals suspect_addresses(const KernelCase& launch, MemorySpace space, bool of_atomics,
                            std::string_view title) {
  if (launch.has_tool("cachelineprof")) return {};
  Workload feared = launch.workload();
  Blame blame(launch.code());
  for (Step& step : feared.steps) {
    if (!step.is(space) || step.request->basis != Basis::unknown) continue;
    Request& request = *step.request;
    if ((request.kind == AccessKind::atomic) != of_atomics) continue;
    const double lanes = step.lanes / step.warps;
    blame.add(step, step.warps * (lanes - request.passes));
    request.passes = std::max(request.passes, lanes);
    request.sectors = std::max(request.sectors, lanes);
    if (of_atomics) request.turns = lanes;
  }
  if (blame.worst() == nullptr) return {};
  return {{.title = title,
           .evidence = "These addresses depend on data, so the code does not tell how they lie.",
           .remaining = launch.remaining_if(feared),
           .at = blame.worst()->instruction,
           .tool = "cachelineprof",
           .is_suspicion = true}};
}

}  // namespace warpglass::analysis::rules
