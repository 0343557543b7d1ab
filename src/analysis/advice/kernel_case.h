// One kernel's launches of one shape, as the rules about kernels see them.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "analysis/cost/counted_kernel.h"

namespace warpglass::analysis::rules {

struct KernelCase {
  std::shared_ptr<const cost::CountedKernel> kernel;
  const ShapeSummary* shape = nullptr;
  std::uint32_t device_cores = 0;  // Of the device that ran it; 0 where unknown.
  cost::GpuRates gpu;              // The same device, if the code is native.
  cost::ModelledLaunch launch;
  double modelled_ns = 0;             // Of a launch.
  std::optional<double> measured_ns;  // Of an unmodified launch on `gpu`.
  Nanoseconds shape_ns = 0;           // Of all these launches.
  Nanoseconds alike_ns = 0;           // With those of other shapes for which this case must stand.

  const Kernel& code() const { return kernel->code; }
  const cost::Workload& workload() const { return launch.workload; }
  bool is_native() const { return code().level == Level::native; }
  bool is_cuda() const { return kernel->summary.api == "cuda"; }
  bool has_own_group() const { return shape->shape.group[0] != 0; }
  bool has_tool(const std::string& tool) const { return kernel->summary.tools.contains(tool); }
  // Empty where the source is not known.
  std::string text_at(const Instruction& instruction) const;
  // The groups of this size that a core would hold.
  double groups_that_fit(std::uint64_t group_lanes) const;

  // The share of the time that would remain if the launch were `fixed`.
  double remaining(const cost::Workload& fixed) const;
  // The same if the launch is really `feared`, and would then be as it is modelled.
  double remaining_if(const cost::Workload& feared) const;
};

// The longest case comes first. Kernels without counts have none, nor have tiny launches. Throws
// base::Error.
std::vector<KernelCase> cases_of(const std::vector<ResultFile>& files, const Summary& summary,
                                 const KernelSummary& kernel);
std::vector<KernelCase> cases_of(const std::shared_ptr<const cost::CountedKernel>& counted,
                                 const Summary& summary);

}  // namespace warpglass::analysis::rules
