// What the commands that run kernels under tools share.
#pragma once

#include "cli/syntax.h"
#include "collect/session.h"

namespace warpglass::cli {

// The options that choose tools, kernels, warps and the place of the result.
void add_tool_options(Command& command, collect::Settings& settings);

}  // namespace warpglass::cli
