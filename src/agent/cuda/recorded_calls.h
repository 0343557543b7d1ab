#pragma once

#include "agent/cuda/libraries.h"

namespace warpglass::agent::cuda {

// Switches the records of the runtime's or the driver's calls, but not of those that only touch a
// word of the caller's own state: PyTorch makes about 20 for each launch. They go one by one, since
// CUPTI intercepts every call of a kind that was enabled as a whole.
// False if `kind` is another, or this CUPTI cannot do that.
bool switch_calls(CUpti_ActivityKind kind, bool on);

}  // namespace warpglass::agent::cuda
