// The page's data, as elements that a browser keeps and never runs. web/src/data reads them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "analysis/summary.h"

namespace warpglass::report {

// An element with `bytes`, compressed with Zstandard and then in Base64.
std::string packed_part(std::string_view id, std::string_view bytes);
// The same for JSON, but legible unless it is long.
std::string json_part(std::string_view id, std::string_view json);

// Opens the files anew, so that it can run beside another reader. Throws base::Error.
std::string timeline_parts(const std::vector<std::filesystem::path>& results);
// Its tracks and bars, of only the events that touch a stretch of time. Throws base::Error.
std::string stretch_parts(const std::vector<analysis::ResultFile>& files,
                          analysis::Nanoseconds from, analysis::Nanoseconds to);
// Each kernel's shapes, code, sources and tools, and the ranges.
std::string detail_parts(const analysis::Summary& summary);

}  // namespace warpglass::report
