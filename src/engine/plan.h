// From what all tools ask for to the probes of one twin.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "engine/demand.h"
#include "engine/settings.h"
#include "isa/rewriter.h"

namespace warpglass::engine {

struct Plan {
  std::vector<isa::Counter> counters;
  isa::Recording recording;
  bool counts_flow = true;          // The counters give the count of every block.
  std::uint64_t sampled_lanes = 0;  // As in wire::RecordLayout.
};

struct PlanOptions {
  bool may_count_whole_warps = false;
  bool group_is_unknown = false;
  bool counts_its_lanes = false;  // These two as in isa::Rewriter.
  bool has_groups = true;
};

Plan plan_twin(const Kernel& kernel, std::span<const Demand> demands, const Settings& settings,
               PlanOptions options = {});

// Counters add up all warps, so the counts of single cores and warps come from records.
bool slices_counts(const Kernel& kernel, const Demand& demand, const Settings& settings);

}  // namespace warpglass::engine
