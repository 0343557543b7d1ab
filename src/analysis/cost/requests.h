// How memory serves each of a workload's accesses.
#pragma once

#include "analysis/cost/workload.h"
#include "analysis/lanes/walk.h"
#include "warpglass/results.h"

namespace warpglass::analysis::cost {

// Gives a request to each step that accesses global, shared or private memory.
void derive_requests(Workload& workload, const Kernel& kernel, const LaunchShape& shape,
                     const lanes::Walk& walk);

// Puts what was recorded in the place of what was derived. Throws std::logic_error if the tables
// are not the tool's.
void apply_recorded(Workload& workload, const Results& cachelineprof);

}  // namespace warpglass::analysis::cost
