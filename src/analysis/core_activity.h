// How many warps ran on each core through one launch, from a trace of `perftrace`.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace warpglass::analysis {

struct CoreActivity {
  std::uint64_t cycles = 0;  // Of the longest core. Each one's count from its first warp's start.
  // By core: the mean of the warps between their first instruction and their end, in equal steps of
  // time. The tool's occupancy also has warps that wait to start. A device that cannot tell its
  // cores apart has a single entry, without a key.
  std::map<std::optional<std::uint32_t>, std::vector<double>> warps;
};

// Throws TraceError.
CoreActivity core_activity_of(const std::string& trace, std::size_t steps);

}  // namespace warpglass::analysis
