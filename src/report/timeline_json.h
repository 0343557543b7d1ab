#pragma once

#include <ostream>
#include <string>
#include <string_view>

#include "analysis/timeline.h"

namespace warpglass::report {

// The parts of an event that the JSON library formats, once for each value.
struct JsonFormats {
  std::string (*text)(std::string_view);  // Without its quotes.
  std::string (*origin)(const analysis::Origin&);
};

// The items of the list `timeline`, one a line.
void write_timeline_items(std::ostream& out, const std::vector<analysis::ResultFile>& files,
                          const JsonFormats& formats);

}  // namespace warpglass::report
