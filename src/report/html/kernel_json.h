// What the page shows of one kernel, beyond the JSON report's outline.
#pragma once

#include "report/json_parts.h"

namespace warpglass::report {

// Its longest shapes with their occupancy curves, its tools' views and its cores over time.
Json kernel_details_json(const analysis::KernelSummary& kernel);

}  // namespace warpglass::report
