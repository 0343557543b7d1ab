// The part of the text report that shows one kernel's counts.
#pragma once

#include <string>

#include "analysis/summary.h"
#include "report/page.h"

namespace warpglass::report {

// The kernel's line of counts, then its `rows` hottest source lines; or, if it has none, a listing
// of `instructions` rows.
void add_counts(Page& page, const analysis::KernelSummary& kernel, const std::string& label,
                std::size_t rows, std::size_t instructions);
// Such lines' "times run" has a mark, which a report explains once.
bool may_have_unrolled_lines(const analysis::KernelSummary& kernel);
void explain_unrolled_lines(Page& page);
// The instruction mix, and bytes and FLOPs by kind.
void add_breakdown(Page& page, const analysis::KernelSummary& kernel);

// "name.cu:12", printable.
std::string format_place(const std::string& file, std::int64_t line, std::size_t width);
}  // namespace warpglass::report
