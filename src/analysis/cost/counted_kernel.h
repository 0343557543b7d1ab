// A kernel's code with its counts, and the workload that follows for one shape of launch.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "analysis/cost/gpu_rates.h"
#include "analysis/cost/workload.h"
#include "analysis/lanes/walk.h"
#include "analysis/summary.h"

namespace warpglass::analysis::cost {

struct CountedKernel {
  // `kernel` must have the tables of `hotspots`. Throws std::logic_error if they are not that
  // tool's.
  CountedKernel(const KernelSummary& kernel, Kernel model, std::string portable_module);

  const KernelSummary& summary;
  Kernel code;
  std::string module;  // Of portable code.
  engine::ControlFlow flow;
  // Of all counted launches.
  std::vector<double> lanes;    // By block.
  std::vector<double> enabled;  // By instruction.
  std::vector<double> warps;    // By instruction; empty where warps were not counted.
  // By block: the lanes in a warp as `simdprof` modelled them, or 0. Empty without that tool.
  std::vector<double> modelled_fill;
};

// The kernel must have counts. Null if no file has its code. Throws base::Error.
std::shared_ptr<const CountedKernel> read_counted(const std::vector<ResultFile>& files,
                                                  const KernelSummary& kernel);

struct ModelledLaunch {
  lanes::Walk walk;
  std::vector<double> fill;  // By block: the active lanes in each warp.
  Workload workload;
};

// The launch does `share` of the kernel's counted work. Its shape must have a group. The result
// points into `kernel`.
ModelledLaunch model_launch(const CountedKernel& kernel, const LaunchShape& shape, double share);

// The lanes in a warp of such a group, on average.
double lanes_at_entry(double group_lanes);

}  // namespace warpglass::analysis::cost
