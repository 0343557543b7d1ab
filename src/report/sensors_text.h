#pragma once

#include "analysis/summary.h"
#include "report/page.h"

namespace warpglass::report {

// A line for each of the first `most` devices that the program used.
void add_energy(Page& page, const analysis::Summary& summary, std::size_t most);
// The first `most` kernels that ran long enough to be sampled.
void add_sampled_kernels(Page& page, const analysis::Summary& summary,
                         const std::vector<std::string>& labels, std::size_t most);
void add_sampled_activity(Page& page, const analysis::KernelSummary& kernel);

}  // namespace warpglass::report
