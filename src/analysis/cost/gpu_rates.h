// How fast a GPU's parts are, for the time model. docs/time-model.md lists the figures.
#pragma once

#include <string>
#include <string_view>

#include "device/device.h"

namespace warpglass::analysis::cost {

struct GpuRates {
  device::Device device;
  double cycles_per_ns = 0;
  // For each core and cycle.
  double f32_lanes = 0;
  double f64_lanes = 0;
  double tensor_flops = 0;  // In 16 bits.
  // Of the whole device.
  double dram_bytes_per_ns = 0;
  double l2_bytes_per_ns = 0;
  double l2_bytes = 0;
};

// Those of a well-known product with that instruction set, scaled to `cores` unless that is 0.
GpuRates rates_of(std::string_view isa, const std::string& name, std::uint32_t cores);
// The GPU that stands in where the device's own machine code is not known.
GpuRates reference_rates();

}  // namespace warpglass::analysis::cost
