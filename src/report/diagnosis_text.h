#pragma once

#include <string>
#include <vector>

#include "analysis/advice/advice.h"
#include "report/page.h"

namespace warpglass::report {

// The verdict, then the first findings. `labels` are by kernel.
void add_diagnosis(Page& page, const analysis::Diagnosis& diagnosis,
                   const std::vector<std::string>& labels, std::size_t most_findings);

// The figures behind the verdict: by phase, device and kernel.
void add_offload(Page& page, const analysis::Summary& summary, const analysis::Offload& offload,
                 const std::vector<std::string>& labels);

}  // namespace warpglass::report
