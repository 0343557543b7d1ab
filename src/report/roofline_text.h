#pragma once

#include <string>
#include <vector>

#include "analysis/roofline.h"
#include "report/page.h"

namespace warpglass::report {

// The nearest roof of the first kernels. `labels` are by kernel.
void add_nearest_roofs(Page& page, const analysis::Roofline& roofline,
                       const std::vector<std::string>& labels, std::size_t most);

// The ceilings of each device that has counted kernels, and all that those ask of them.
void add_roofline(Page& page, const analysis::Summary& summary, const analysis::Roofline& roofline,
                  const std::vector<std::string>& labels);

}  // namespace warpglass::report
