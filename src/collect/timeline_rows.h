#pragma once

#include <array>
#include <cstdint>

#include "collect/counted_launch.h"
#include "collect/label_index.h"
#include "collect/spool_queues.h"

namespace warpglass::collect {

// One spool's place in the result.
struct SpoolIds {
  store::Id process = 0;
  store::Id before_calls = 0;  // Its calls get higher ids.
};

struct TimelineTally {
  bool has_calls = false;
  std::array<std::uint64_t, store::kCommandStates> commands_by_state{};
};

// Writes the spool's calls and commands, and adds its counted launches to `counted`. The survey's
// waits must be settled and its ranges written.
TimelineTally write_timeline(SpoolSurvey& survey, SpoolQueues& queues, LabelIndex& labels,
                             SpoolIds ids, store::Writer& writer, Catalog& catalog,
                             CountedLaunches& counted);

}  // namespace warpglass::collect
