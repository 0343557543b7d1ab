#include <utility>

#include "analysis/advice/kernel_rules.h"

namespace warpglass::analysis::rules {

using namespace cost;

Proposals double_precision(const KernelCase& launch) {
  Blame blame(launch.code());
  for (const Step& step : launch.workload().steps) blame.add(step, step.warps * step.f64_slots);
  if (blame.worst() == nullptr) return {};
  Workload fixed = launch.workload();
  double conversions = 0;
  for (Step& step : fixed.steps) {
    const std::string& opcode = step.instruction->opcode;
    const bool converts = opcode == "OpFConvert" || (opcode == "F2F" && step.f64_slots > 0);
    if (converts) conversions += std::exchange(step.warps, 0);
    step.f64_slots = 0;
  }
  std::string evidence =
      "{percent}% of the instructions work in FP64, for which the GPU has one unit for every "
      "{ratio} of FP32.";
  if (conversions > 0) evidence += " Floats are converted to it, so it may be unintended.";
  return {{.title = "Double precision",
           .evidence = evidence,
           .figures = {percent_figure("percent", blame.total(),
                                      sum_over(launch.workload(), &Step::issued)),
                       rounded_figure("ratio", launch.gpu.f32_lanes / launch.gpu.f64_lanes)},
           .fix = "Use float where its precision will do. Write constants as 0.5f: without the f, "
                  "they make the whole expression double.",
           .library_fix = "Use float32 where its precision will do. Arrays from NumPy are float64 "
                          "unless you say otherwise.",
           .remaining = launch.remaining(fixed),
           .at = blame.worst()->instruction}};
}

}  // namespace warpglass::analysis::rules
