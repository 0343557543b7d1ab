#include "analysis/offline/dependences.h"

#include <algorithm>
#include <utility>

namespace warpglass::analysis::offline {
namespace {

using isa::Category;

constexpr double kSlowAluFactor = 4;
constexpr double kBranchCycles = 12;
constexpr double kBarrierCycles = 30;

// Issues the instructions in order, each once its operands are ready.
class Warp {
 public:
  Warp(const isa::MachineKernel& kernel, const Pipeline& pipeline)
      : kernel_(kernel), pipeline_(pipeline) {}

  // Returns its cycles.
  double run(BlockId block) {
    const double start = now_;
    for (const Instruction& each : kernel_.code.instructions_of(kernel_.code.blocks[block]))
      run(each);
    return now_ - start;
  }

  std::uint32_t deepest() const { return deepest_; }
  // Of the fetches since the last call.
  std::uint64_t take_depths() { return std::exchange(depths_, 0); }

 private:
  struct Value {
    double ready = 0;
    std::uint32_t depth = 0;
  };

  double latency_of(const Instruction& instruction, const isa::Operation& operation) const {
    const Rates& rates = pipeline_.rates;
    switch (operation.category) {
      case Category::transcendental:
      case Category::matrix:
        return kSlowAluFactor * rates.alu_latency;
      case Category::shared:
        return rates.shared_latency;
      case Category::texture:
      case Category::global_read:
      case Category::global_write:
      case Category::scratch:
        return rates.l1_latency + pipeline_.cycles[instruction.id].misses * rates.dram_latency;
      default:
        const bool is_fetched = instruction.is_load() || instruction.opcode.starts_with("S2") ||
                                instruction.opcode == "LDC";
        return is_fetched ? rates.shared_latency
                          : rates.alu_latency * (instruction.type == DataType::f64 ? 2 : 1);
    }
  }

  void run(const Instruction& instruction) {
    const isa::Operation& operation = kernel_.operations[instruction.id];
    const UnitCycles& cycles = pipeline_.cycles[instruction.id];
    std::uint32_t depth = 0;
    for (const isa::Cell cell : operation.reads) {
      now_ = std::max(now_, values_[cell].ready);
      depth = std::max(depth, values_[cell].depth);
    }
    if (operation.category == Category::global_read ||
        (operation.category == Category::texture && !operation.writes.empty())) {
      deepest_ = std::max(deepest_, ++depth);
      depths_ += depth;
    }
    for (const isa::Cell cell : operation.writes)
      values_[cell] = {now_ + latency_of(instruction, operation), depth};
    // A warp has one scheduler's share of the core.
    now_ += std::max(1.0, pipeline_.schedulers * std::max({cycles[Unit::alu], cycles[Unit::f64],
                                                           cycles[Unit::matrix]}));
    now_ += std::max(0.0, cycles[Unit::l1] - 1);
    if (instruction.op_class == OpClass::control) now_ += kBranchCycles;
    if (instruction.op_class == OpClass::barrier &&
        (instruction.opcode == "BAR" || !kernel_.code.isa.starts_with("sm_")))
      now_ += kBarrierCycles;
  }

  const isa::MachineKernel& kernel_;
  const Pipeline& pipeline_;
  std::vector<Value> values_ = std::vector<Value>(isa::kCells);
  double now_ = 0;
  std::uint32_t deepest_ = 0;
  std::uint64_t depths_ = 0;
};

}  // namespace

Dependences follow_dependences(const isa::MachineKernel& kernel, const std::vector<Loop>& loops,
                               const Paths& paths, std::span<const double> runs,
                               const Pipeline& pipeline) {
  const std::size_t blocks = kernel.code.blocks.size();
  Dependences found{std::vector<double>(blocks)};
  std::vector<bool> is_settled(blocks);
  for (FunctionId function = 0; function < kernel.code.functions.size(); ++function) {
    Warp warp(kernel, pipeline);
    const auto turn = [&](const Loop& loop) {
      warp.take_depths();
      for (const BlockId block : loop.blocks) {
        const double cycles = runs[block] > 0 ? warp.run(block) : 0;
        if (!is_settled[block]) found.cycles[block] = cycles;
      }
      return warp.take_depths();
    };
    for (const std::size_t node : paths.order_of(function)) {
      if (node < blocks) {
        found.cycles[node] = warp.run(static_cast<BlockId>(node));
        if (!found.chases_pointers) found.fetch_depth = std::max(found.fetch_depth, warp.deepest());
        continue;
      }
      // Later turns wait for the turn before, and no longer for what came before the loop.
      const Loop& loop = loops[node - blocks];
      const std::uint64_t second = turn(loop);
      found.chases_pointers = turn(loop) > second || found.chases_pointers;
      for (const BlockId block : loop.blocks) is_settled[block] = true;
    }
  }
  return found;
}

}  // namespace warpglass::analysis::offline
