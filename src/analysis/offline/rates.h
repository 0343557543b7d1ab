// How fast the parts of each family's cores are: nominal figures, and not measured ones.
#pragma once

#include "device/device.h"

namespace warpglass::analysis::offline {

struct Rates {
  double gigahertz = 0;
  // For each core and cycle. 0 for a unit that the core lacks, or that never limits it.
  double issued_warps = 0;
  double alu_lanes = 0;
  double integer_lanes = 0;
  double f64_lanes = 0;
  double transcendental_lanes = 0;
  double matrix_flops = 0;  // In 16 bits.
  double scalar_warps = 0;
  double texels = 0;
  double l1_bytes = 0;
  double shared_bytes = 0;  // 0 where L1 serves it.
  double l2_bytes = 0;
  double dram_bytes = 0;
  // Cycles until a result can be used.
  double alu_latency = 0;
  double shared_latency = 0;
  double l1_latency = 0;
  double dram_latency = 0;
};

Rates rates_of(const device::Device& device);

}  // namespace warpglass::analysis::offline
