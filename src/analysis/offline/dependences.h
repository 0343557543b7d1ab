// What one warp waits for when it runs alone.
#pragma once

#include "analysis/offline/paths.h"
#include "analysis/offline/unit_cycles.h"

namespace warpglass::analysis::offline {

struct Dependences {
  std::vector<double> cycles;  // By block, for each run.
  std::uint32_t fetch_depth =
      0;                         // The longest chain of fetches whose addresses each need the last.
  bool chases_pointers = false;  // A loop lengthens that chain with each turn.
};

struct Pipeline {
  const Rates& rates;
  double schedulers;
  std::span<const UnitCycles> cycles;
};

Dependences follow_dependences(const isa::MachineKernel& kernel, const std::vector<Loop>& loops,
                               const Paths& paths, std::span<const double> runs,
                               const Pipeline& pipeline);

}  // namespace warpglass::analysis::offline
