#pragma once

#include <string>

#include "monitor/sample.h"

namespace warpglass::report {

// The JSON of docs/monitor.md, all ASCII. With an `indent` of -1 it is one line, with no line end.
std::string sample_json(const monitor::Sample& sample, int indent = -1);
// The table of metrics, as a list of {"name", "scope", "unit", "label", "meaning"}.
std::string metrics_json(int indent = -1);

}  // namespace warpglass::report
