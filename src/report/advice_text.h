// Findings in words.
#pragma once

#include <string>
#include <vector>

#include "analysis/advice/advice.h"
#include "report/page.h"

namespace warpglass::report {

// With the figures put in.
std::string evidence_of(const analysis::Finding& finding);
std::string fix_of(const analysis::Finding& finding);

// `labels` name the summary's kernels.
void add_advice(Page& page, const analysis::Diagnosis& diagnosis,
                const std::vector<std::string>& labels, std::size_t most_findings);

}  // namespace warpglass::report
