// Follows one warp through the code that ran, to learn how addresses and branches depend on the
// lane. Counts choose its way, so no argument needs to be known.
#pragma once

#include <vector>

#include "analysis/lanes/machine.h"
#include "engine/control_flow.h"

namespace warpglass::analysis::lanes {

struct Walk {
  // By instruction: in the first turn of the loops around it, and in the second.
  std::vector<LaneValue> addresses;
  std::vector<LaneValue> next_addresses;
  // By block.
  std::vector<std::optional<Choice>> choices;
  std::vector<std::optional<BlockId>> came_from;  // The busiest way in, other than a back edge.
};

// `lanes` tells how many ran each block, and `enabled` how many passed each instruction's guard.
Walk walk(Machine& machine, const Kernel& kernel, const engine::ControlFlow& flow,
          std::span<const double> lanes, std::span<const double> enabled);

// By block: the lanes in each warp that runs it, if only branches on lane ids split warps.
std::vector<double> lanes_per_warp(const Walk& walk, const Kernel& kernel,
                                   const engine::ControlFlow& flow, std::span<const double> lanes,
                                   double at_entry);

}  // namespace warpglass::analysis::lanes
