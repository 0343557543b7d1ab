#include "analysis/advice/rules.h"

namespace warpglass::analysis::rules {

// The source tells the buffer, since a program may copy the same data to a new place each time.
// Where that was not recorded, copies of one size and direction stand for those of one buffer.
Findings repeated_copies(const Facts& facts) {
  Copies repeated;
  Nanoseconds saving = 0;
  const CopyGroup* worst = nullptr;
  bool knows_buffers = true;
  for (const auto& [key, group] : facts.offload.copies) {
    if (key.bytes == 0 || group.traffic.count < kLoopTurns) continue;
    repeated.add(group);
    knows_buffers = knows_buffers && key.source != 0;
    const Nanoseconds cost = group.cost.total_ns();
    saving += cost - cost / static_cast<Nanoseconds>(group.traffic.count);
    if (worst == nullptr || cost > worst->cost.total_ns()) worst = &group;
  }
  if (worst == nullptr) return {};
  std::vector<Measure> figures = repeated.figures();
  figures.push_back(bytes_figure("size_bytes", worst->traffic.bytes / worst->traffic.count));
  return {{.title = "Repeated copies",
           .evidence =
               knows_buffers
                   ? "{copies} copies repeat a buffer, above all one of {size_bytes}. They moved "
                     "{bytes}, and held the run up for {cost_ns}."
                   : "{copies} copies repeat a size, above all {size_bytes}. They moved {bytes}, "
                     "and held the run up for {cost_ns}.",
           .figures = figures,
           .fix = "If it is the same data, copy it once and keep it on the device. If it is new "
                  "each time, copy it on a second queue while kernels run.",
           .saving_ns = saving}};
}

}  // namespace warpglass::analysis::rules
