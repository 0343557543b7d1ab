#pragma once

#include "report/json_parts.h"

namespace warpglass::report {

Json occupancy_json(const std::optional<analysis::ShapeOccupancy>& shape);
// What pages draw and say.
Json occupancy_display_json(const device::Device& device, const device::Launch& launch,
                            const device::Occupancy& occupancy);

}  // namespace warpglass::report
