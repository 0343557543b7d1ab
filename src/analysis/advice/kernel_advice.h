// Applies the rules about kernels.
#pragma once

#include "analysis/advice/rules.h"

namespace warpglass::analysis {

// Findings have their rule and saving, but not the speed-ups of the run. `facts` are those of
// `files`.
rules::Findings advise_on_kernels(const std::vector<ResultFile>& files, const rules::Facts& facts,
                                  KernelChecks& checks);

std::vector<std::string_view> kernel_rule_names();

}  // namespace warpglass::analysis
