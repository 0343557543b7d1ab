#pragma once

#include "analysis/roofline.h"
#include "report/json_parts.h"

namespace warpglass::report {

// An object with `devices` and `kernels`.
Json roofline_json(const analysis::Summary& summary, const analysis::Roofline& roofline);

}  // namespace warpglass::report
