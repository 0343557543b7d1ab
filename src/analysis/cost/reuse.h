// Which of a group's accesses to global memory meet.
#pragma once

#include "analysis/cost/workload.h"
#include "analysis/lanes/walk.h"

namespace warpglass::analysis::cost {

// In 32 bits, as machine code is followed in no more.
inline std::int64_t distance(lanes::Word from, lanes::Word to) {
  return static_cast<std::int32_t>(to - from);
}

// Fills in `reuse` and `has_neighbours`.
void find_reuse(Workload& workload, const LaunchShape& shape, const lanes::Walk& walk);

}  // namespace warpglass::analysis::cost
