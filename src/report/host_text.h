#pragma once

#include "analysis/offload/offload.h"
#include "report/page.h"

namespace warpglass::report {

// The main things that the host did while the device was idle, as lines under the verdict.
void add_host_causes(Page& page, const analysis::Offload& offload);

// More of them, as a table, with the host's CPU use.
void add_host_table(Page& page, const analysis::Offload& offload);

}  // namespace warpglass::report
