// Draws one of a tool's views.
#pragma once

#include <string>

#include "analysis/views.h"
#include "report/page.h"

namespace warpglass::report {

// How many steps of a chart the page has room for.
std::size_t chart_steps(const Page& page);

// With its title but not its caption. A table is cut after `most_rows`.
void add_view(Page& page, const analysis::WorkedView& worked, std::size_t most_rows);

}  // namespace warpglass::report
