#include <algorithm>

#include "analysis/advice/kernel_rules.h"

namespace warpglass::analysis::rules {

using namespace cost;

namespace {

// With less reuse, a tile's rim, its stores and its barrier use up the gain.
constexpr double kLeastReuse = 12;
// The instructions that make a global address. A place in a tile is a constant offset.
constexpr double kAddressSlots = 4;

bool is_repeated(const Step& step) {
  return step.is(MemorySpace::global, AccessKind::load) && step.request->reuse >= kLeastReuse;
}

bool makes_addresses(const Step& step) {
  return step.instruction->op_class == OpClass::integer;
}

// Each value is loaded once and stored in shared memory, from where the lanes read it.
Workload with_tiles(const Workload& workload) {
  std::map<BlockId, double> loads;
  std::map<BlockId, double> arithmetic;
  for (const Step& step : workload.steps) {
    if (is_repeated(step)) loads[step.instruction->block] += step.warps;
    if (makes_addresses(step)) arithmetic[step.instruction->block] += step.issued();
  }
  Workload tiled = workload;
  tiled.steps.clear();
  for (Step step : workload.steps) {
    const BlockId block = step.instruction->block;
    if (makes_addresses(step) && arithmetic[block] > 0) {
      step.slots *= std::max(0.0, 1 - kAddressSlots * loads[block] / arithmetic[block]);
    }
    if (is_repeated(step)) {
      Step& fill = tiled.steps.emplace_back(step);
      fill.warps /= step.request->reuse;
      fill.lanes /= step.request->reuse;
      fill.slots += kAddressSlots + 1;
      Request& once = *fill.request;
      once.reuse = 1;
      once.sectors = once.ideal_sectors = kWarpLanes * once.lane_bytes / kSectorBytes;
      once.passes += once.ideal_passes;
      step.request->space = MemorySpace::shared;
      step.request->make_ideal();
    }
    tiled.steps.push_back(step);
  }
  return tiled;
}

}  // namespace

Proposals repeated_loads(const KernelCase& launch) {
  const Workload& workload = launch.workload();
  Blame blame(launch.code());
  for (const Step& step : workload.steps) {
    if (is_repeated(step)) blame.add(step, step.lanes);
  }
  const double by_lane = blame.total() / (workload.groups * workload.group_lanes);
  if (by_lane < kLeastReuse) return {};
  return {{.title = "The same data is loaded again and again",
           .evidence = "Each lane makes {loads} loads from global memory, and its group loads each "
                       "of those values about {reuse} times.",
           .figures = {rounded_figure("loads", by_lane),
                       rounded_figure("reuse", blame.worst()->request->reuse)},
           .fix = "Let each group copy a tile into shared memory once, and read it there. Or load "
                  "less: compute several outputs in each lane, or split a filter into two passes.",
           .remaining = launch.remaining(with_tiles(workload)),
           .at = blame.worst()->instruction}};
}

}  // namespace warpglass::analysis::rules
