#pragma once

#include "analysis/host/profile.h"
#include "report/json_parts.h"

namespace warpglass::report {

Json host_json(const analysis::HostProfile& host);

}  // namespace warpglass::report
