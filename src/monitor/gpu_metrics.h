#pragma once

#include <string_view>

#include "monitor/sample.h"

namespace warpglass::monitor {

// Adds what amdgpu's binary file `gpu_metrics` holds. False for a version that we do not know.
bool read_gpu_metrics(std::string_view bytes, Device& device);

// From the gigatransfers a second of one lane.
std::optional<double> pcie_generation_of(double gigatransfers);

}  // namespace warpglass::monitor
