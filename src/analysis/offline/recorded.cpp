#include "analysis/offline/recorded.h"

#include <algorithm>

#include "analysis/cost/counted_kernel.h"
#include "base/names.h"

namespace warpglass::analysis::offline {
namespace {

std::string plain_name(const std::string& name) {
  return base::short_name(base::demangled(name), SIZE_MAX);
}

std::vector<Trips::OfLine> trips_in(const cost::CountedKernel& ran) {
  const std::vector<Loop> loops = find_loops(ran.code, ran.flow, {}, {});
  std::map<std::size_t, double> of_family;
  std::map<BlockId, std::size_t> families;
  for (const Loop& loop : loops) {
    of_family[loop.family] += ran.lanes[loop.latch] * loop.unrolling;
    families[loop.head] = loop.family;
  }
  std::vector<Trips::OfLine> trips;
  for (const auto& [family, all] : of_family) {
    const Loop& loop = loops[family];
    const BlockId entry = ran.code.functions[ran.code.blocks[loop.head].function].entry;
    const double entries = loop.parent ? of_family[families[*loop.parent]] : ran.lanes[entry];
    // Source that was built from a string has another name in each compiler.
    if (loop.line && entries > 0)
      trips.push_back({"", loop.line->line, all / entries, Basis::recorded});
  }
  return trips;
}

std::vector<double> runs_of(const Kernel& code, const cost::CountedKernel& ran) {
  if (ran.warps.empty() || !std::ranges::equal(code.instructions, ran.code.instructions, {},
                                               &Instruction::opcode, &Instruction::opcode)) {
    return {};
  }
  const double warps = ran.warps[code.blocks[code.functions[0].entry].first];
  std::vector<double> runs;
  runs.reserve(code.blocks.size());
  for (const Block& block : code.blocks)
    runs.push_back(ran.warps[block.first] / std::max(warps, 1.0));
  return runs;
}

}  // namespace

std::optional<Recorded> recorded_for(const Kernel& code, const std::vector<ResultFile>& files,
                                     const Summary& summary) {
  auto kernel = std::ranges::find(summary.kernels, code.name, &KernelSummary::mangled_name);
  if (kernel == summary.kernels.end()) {
    kernel =
        std::ranges::find(summary.kernels, plain_name(code.name),
                          [](const KernelSummary& each) { return plain_name(each.mangled_name); });
  }
  if (kernel == summary.kernels.end() || !kernel->counts || kernel->twins.empty())
    return std::nullopt;
  const auto ran = cost::read_counted(files, *kernel);
  if (!ran) return std::nullopt;
  return Recorded{trips_in(*ran), runs_of(code, *ran),
                  kernel->shapes.empty() ? LaunchShape() : kernel->shapes.front().shape};
}

}  // namespace warpglass::analysis::offline
