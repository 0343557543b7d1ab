#pragma once

#include <string>

#include "analysis/summary.h"

namespace warpglass::report {

// A counted kernel's instructions as JSON: `files`, the `depths` of its blocks in loops, and `rows`
// of address, block, file (an index), line, lanes, enabled lanes, warps and text. Libraries have
// hundreds of thousands, so it formats them by hand. Bytes that are not UTF-8 stay as they are.
std::string code_json(const Results& hotspots, const analysis::LoopsByBlock& loops);

}  // namespace warpglass::report
