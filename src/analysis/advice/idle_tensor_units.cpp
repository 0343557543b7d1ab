#include "analysis/advice/kernel_rules.h"

namespace warpglass::analysis::rules {

using namespace cost;

namespace {

// Only a product of matrices, blocked in registers, has so many multiply-adds and so few loads.
constexpr double kLeastShare = 0.7;
// One TF32 instruction does the work of this many, at half the rate of 16 bits.
constexpr double kMultiplyAddsInOne = 32;
constexpr double kWeightedFlops = 4;
// Tensor units share their operands among the lanes.
constexpr double kFewerLoads = 4;

bool multiplies(const Step& step) {
  return step.instruction->opcode == "FFMA";
}

bool reads_tile(const Step& step) {
  return step.is(MemorySpace::shared, AccessKind::load);
}

}  // namespace

Proposals idle_tensor_units(const KernelCase& launch) {
  Workload fixed = launch.workload();
  const double all = sum_over(fixed, &Step::issued);
  const double products =
      sum_over(fixed, [](const Step& step) { return multiplies(step) ? step.warps : 0; });
  const bool has_tf32 = !launch.gpu.device.family->name.starts_with("sm_7");
  if (!has_tf32 || products < kLeastShare * all || sum_over(fixed, reads_tile) == 0) return {};
  for (Step& step : fixed.steps) {
    if (reads_tile(step)) step.warps /= kFewerLoads;
    if (!multiplies(step)) continue;
    step.slots /= kMultiplyAddsInOne;
    step.tensor_flops = kWeightedFlops;
  }
  return {{.title = "A matrix product without tensor units",
           .evidence = "{percent}% of the instructions are FP32 multiply-adds on tiles, as in a "
                       "product of matrices, and the tensor units stand idle.",
           .figures = {percent_figure("percent", products, all)},
           .fix = "If 10 bits of precision will do, use cuBLAS or CUTLASS with TF32.",
           .library_fix = "If 10 bits of precision will do, call "
                          "torch.set_float32_matmul_precision('high'), or use torch.autocast.",
           .remaining = launch.remaining(fixed)}};
}

}  // namespace warpglass::analysis::rules
