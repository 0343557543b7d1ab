// What `warpglass analyze` prints.
#pragma once

#include <ostream>

#include "analysis/offline/study.h"
#include "report/page.h"

namespace warpglass::report {

using Studies = std::vector<analysis::offline::Study>;

// Each kernel's targets stand side by side. `all` adds its units, its lines and its blocks.
void write_analysis_text(std::ostream& out, const Studies& studies, bool all,
                         const Terminal& terminal);
// The figures that differ.
void write_analysis_changes(std::ostream& out, const Studies& before, const Studies& now,
                            const Terminal& terminal);
void write_analysis_json(std::ostream& out, const Studies& studies);
// For Graphviz.
void write_flow_graphs(std::ostream& out, const Studies& studies);

// With source lines, blocks and live registers as comments.
std::string listing_of(const analysis::offline::Study& study);

}  // namespace warpglass::report
