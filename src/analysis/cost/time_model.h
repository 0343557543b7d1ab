// The time that a workload takes on a GPU. docs/time-model.md explains each part.
#pragma once

#include "analysis/cost/gpu_rates.h"
#include "analysis/cost/workload.h"

namespace warpglass::analysis::cost {

// In nanoseconds: what each part of the GPU would need if nothing else held the launch up.
struct Demands {
  double issue = 0;
  double f64 = 0;
  double special = 0;
  double tensor = 0;
  double l1 = 0;
  double l2 = 0;
  double dram = 0;
  double atomics = 0;
  double barriers = 0;
  double dispatch = 0;
  double latency = 0;

  // The largest, and more the nearer the others come to it.
  double total() const;
};

Demands demands_of(const Workload& workload, const GpuRates& gpu);

// The bytes that pass from and to L2.
double l2_bytes_of(const Workload& workload);
double l2_bytes_of(const Step& step);
// If L2 held nothing from before.
double dram_bytes_of(const Step& step);

}  // namespace warpglass::analysis::cost
