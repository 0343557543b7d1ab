// The server's own JSON. Only json.cpp includes the library, which is slow to compile.
#pragma once

#include "serve/results.h"

namespace warpglass::serve {

// What the page must know of its server.
struct Facts {
  std::string host;
  bool is_monitor_only = false;
  std::int64_t interval_ms = 0;
  std::size_t source_bytes = 0;  // The most that the workbench takes.
};

std::string facts_json(const Facts& facts);
std::string results_json(const std::vector<SavedResult>& results);
// {"messages": the compilers' warnings, "analysis": the analyzer's JSON as it is}.
std::string with_messages(std::string_view analysis, const std::string& messages);

}  // namespace warpglass::serve
