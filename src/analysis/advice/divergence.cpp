#include <algorithm>

#include "analysis/advice/kernel_rules.h"

namespace warpglass::analysis::rules {

using namespace cost;

namespace {

// A warp with this share of its lanes counts as whole.
constexpr double kWhole = 0.9;

const Instruction& last_of(const Kernel& code, BlockId block) {
  return code.instructions_of(code.blocks[block]).back();
}

bool is_in_loop(const engine::ControlFlow& flow, std::optional<BlockId> block, BlockId head) {
  return block && std::ranges::count(flow.loops[*block], head) > 0;
}

// The busiest block of the loop that lanes can leave it from, among those that `counts`.
std::optional<BlockId> exit_of(const CountedKernel& kernel, BlockId head, const auto& counts) {
  std::optional<BlockId> busiest;
  for (const Edge& edge : kernel.code.edges) {
    const bool leaves =
        is_in_loop(kernel.flow, edge.from, head) && !is_in_loop(kernel.flow, edge.to, head);
    if (!leaves || !counts(edge.from)) continue;
    if (!busiest || kernel.lanes[edge.from] > kernel.lanes[*busiest]) busiest = edge.from;
  }
  return busiest;
}

// By block: the one whose last instruction took lanes away from its warps.
std::vector<std::optional<BlockId>> splitters_of(const KernelCase& launch, double whole) {
  const CountedKernel& kernel = *launch.kernel;
  const std::vector<double>& fill = launch.launch.fill;
  std::vector<std::optional<BlockId>> splitters(fill.size());
  for (const BlockId block : kernel.flow.order) {
    const std::optional<BlockId> from = launch.launch.walk.came_from[block];
    if (!from || fill[block] >= kWhole * whole) continue;
    splitters[block] = splitters[*from];
    if (splitters[block] && fill[block] >= kWhole * fill[*from]) continue;
    splitters[block] = from;
    // Where the way in does not branch, lanes leave the loop after different numbers of turns.
    const bool branches =
        kernel.flow.leaving[*from].size() > 1 && fill[block] < kWhole * fill[*from];
    const std::vector<BlockId>& loops = kernel.flow.loops[block];
    if (!loops.empty() &&
        (!branches || (loops.back() == block && kernel.lanes[block] > kernel.lanes[*from]))) {
      splitters[block] =
          exit_of(kernel, loops.back(), [](BlockId) { return true; }).value_or(*from);
    }
  }
  return splitters;
}

// Without warps, counts cannot tell lanes that are sorted by their way from lanes that are mixed.
Proposals suspect_branches(const KernelCase& launch) {
  const CountedKernel& kernel = *launch.kernel;
  if (!kernel.warps.empty() || !kernel.modelled_fill.empty()) return {};
  const lanes::Walk& walk = launch.launch.walk;
  const auto follows_data = [&](BlockId block) {
    return walk.choices[block] && !walk.choices[block]->condition.is_known();
  };
  // By block: how many more warps would run it if the lanes were mixed, and why.
  std::vector<std::pair<double, BlockId>> feared(kernel.lanes.size(), {1, 0});
  for (const BlockId block : kernel.flow.order) {
    const std::optional<BlockId> from = walk.came_from[block];
    if (!from) continue;
    const bool rejoins = kernel.lanes[block] > kernel.lanes[*from] &&
                         kernel.flow.loops[block].size() <= kernel.flow.loops[*from].size();
    if (!rejoins) feared[block] = feared[*from];
    const double fewer = std::min(kernel.lanes[*from] / kernel.lanes[block], kWarpLanes);
    if (follows_data(*from) && fewer > feared[block].first) feared[block] = {fewer, *from};
  }
  Workload mixed = launch.workload();
  std::map<BlockId, double> costs;
  for (Step& step : mixed.steps) {
    const auto [factor, branch] = feared[step.instruction->block];
    costs[branch] += step.issued() * (factor - 1);
    step.slots *= factor;
  }
  const auto worst =
      std::ranges::max_element(costs, {}, [](const auto& each) { return each.second; });
  if (worst == costs.end()) return {};
  return {{.title = "Perhaps divergence",
           .evidence = "This branch follows the data. It costs little only if neighbouring lanes "
                       "mostly go the same way, which counts alone do not tell.",
           .remaining = launch.remaining_if(mixed),
           .at = &last_of(kernel.code, worst->first),
           .tool = "simdprof",
           .is_suspicion = true}};
}

}  // namespace

Proposals divergence(const KernelCase& launch) {
  Proposals proposals = suspect_branches(launch);
  const double whole = launch.launch.fill[launch.code().functions[0].entry];
  const std::vector<std::optional<BlockId>> splitters = splitters_of(launch, whole);
  struct Idle {
    double slots = 0;
    double issued = 0;
  };
  std::map<BlockId, Idle> idle;
  Workload fixed = launch.workload();
  for (Step& step : fixed.steps) {
    const BlockId block = step.instruction->block;
    if (!splitters[block]) continue;
    const double used = launch.launch.fill[block] / whole;
    idle[*splitters[block]].slots += step.issued() * (1 - used);
    idle[*splitters[block]].issued += step.issued();
    // The bytes to move stay the same.
    (step.request ? step.slots : step.warps) *= used;
  }
  const auto worst =
      std::ranges::max_element(idle, {}, [](const auto& each) { return each.second.slots; });
  if (worst == idle.end()) return proposals;
  const auto& [branch, after] = *worst;
  proposals.push_back(
      {.title = "Divergent branches",
       .evidence =
           "A warp's lanes go different ways here, and it runs each way in turn. Those ways "
           "are {percent}% of the instructions, with {idle_percent}% of the lanes idle.",
       .figures = {percent_figure("percent", after.issued,
                                  sum_over(launch.workload(), &Step::issued)),
                   percent_figure("idle_percent", after.slots, after.issued)},
       .fix = "Sort or group the work so that 32 neighbouring lanes go the same way, or launch "
              "each kind on its own.",
       .remaining = launch.remaining(fixed),
       .at = &last_of(launch.code(), branch)});
  return proposals;
}

}  // namespace warpglass::analysis::rules
