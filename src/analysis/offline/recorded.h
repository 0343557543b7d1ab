// What a real run tells of a kernel's loops and branches.
#pragma once

#include "analysis/offline/loops.h"
#include "analysis/summary.h"

namespace warpglass::analysis::offline {

struct Recorded {
  std::vector<Trips::OfLine> trips;
  std::vector<double> runs;  // By block, for each warp. Empty unless the very same code ran.
  LaunchShape shape;         // That took the most time.
};

// Empty if the result has no counts for a kernel of that name. Throws base::Error.
std::optional<Recorded> recorded_for(const Kernel& code, const std::vector<ResultFile>& files,
                                     const Summary& summary);

}  // namespace warpglass::analysis::offline
