// Runs the meters, which load drivers and so stay out of this process.
#pragma once

#include <string>

#include "collect/ceilings/protocol.h"

namespace warpglass::collect {

struct MeterOutcome {
  MeterReply reply;       // Its `failure` also tells of a meter that gave no reply.
  bool is_fault = false;  // It crashed or hung, and would likely do so again.
};

// `api` is "cuda" or "opencl".
MeterOutcome ask_meter(const std::string& api, const MeterRequest& request);

}  // namespace warpglass::collect
