// All that the text report can say of one kernel.
#pragma once

#include <string>

#include "analysis/summary.h"
#include "report/page.h"

namespace warpglass::report {

// Without its tools' output. Code without source lines is listed in `instructions` rows.
void add_details(Page& page, const analysis::Summary& summary,
                 const analysis::KernelSummary& kernel, const std::string& label,
                 std::size_t instructions);

}  // namespace warpglass::report
