#include <algorithm>

#include "analysis/advice/rules.h"

namespace warpglass::analysis::rules {
namespace {

constexpr std::uint64_t kManyLaunches = 100;
// The part of a launch's device time that is taken to go on starting and ending it.
constexpr Nanoseconds kFixedCostNs = 2'000;

}  // namespace

// One finding for all kernels, as a framework's tiny launches are spread over hundreds of them.
Findings tiny_launches(const Facts& facts) {
  const std::vector<KernelOffload>& kernels = facts.offload.kernels;
  std::uint64_t launches = 0;
  Cost cost;
  std::size_t worst = 0;
  for (std::size_t i = 0; i < kernels.size(); ++i) {
    launches += kernels[i].tiny_launches;
    cost.running_ns += kernels[i].tiny_cost.running_ns;
    cost.idle_ns += kernels[i].tiny_cost.idle_ns;
    if (kernels[i].tiny_cost.total_ns() > kernels[worst].tiny_cost.total_ns()) worst = i;
  }
  if (launches < kManyLaunches) return {};
  const Nanoseconds fixed = kFixedCostNs * static_cast<Nanoseconds>(launches);
  return {
      {.title = "Many tiny launches",
       .evidence = "{launches} tiny launches ran for {running_ns} in all, and the device sat "
                   "idle for {idle_ns} around them.",
       .figures = {count_figure("launches", launches), time_figure("running_ns", cost.running_ns),
                   time_figure("idle_ns", cost.idle_ns)},
       .fix = facts.summary.kernels[worst].api == "cuda"
                  ? "Do more in each launch: move the loop into the kernel, or fuse kernels. "
                    "Or replay them as a CUDA graph."
                  : "Do more in each launch: move the loop into the kernel, or fuse kernels.",
       .saving_ns = cost.idle_ns + std::min(cost.running_ns, fixed),
       .kernel = worst,
       .place = launching_line(facts.summary, facts.summary.kernels[worst])}};
}

}  // namespace warpglass::analysis::rules
