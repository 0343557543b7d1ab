#pragma once

#include "agent/cuda/libraries.h"

namespace warpglass::agent::cuda {

// Turns one kind of CUPTI's records on or off, less the calls that only ask for some state. Calls
// are enabled one by one where possible: with a whole kind, CUPTI intercepts even those left out.
CUptiResult switch_kind(CUpti_ActivityKind kind, bool on);

// Once a guest has disabled a whole kind, calls that are enabled one by one give no records.
void switch_whole_kinds_from_now();

}  // namespace warpglass::agent::cuda
