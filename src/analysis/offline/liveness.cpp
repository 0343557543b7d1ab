#include "analysis/offline/liveness.h"

#include <algorithm>
#include <bitset>

namespace warpglass::analysis::offline {
namespace {

using isa::Cell;
using Set = std::bitset<isa::kFirstScalarCell>;

// Counts registers as their cells come and go.
class Tally {
 public:
  explicit Tally(std::uint32_t cells_in_register) : size_(cells_in_register) {}

  void set(Cell cell, bool is_live) {
    if (cell >= cells_.size() || cells_[cell] == is_live) return;
    cells_[cell] = is_live;
    std::uint8_t& used = used_.at(cell / size_);
    if (is_live && used++ == 0) ++registers_;
    if (!is_live && --used == 0) --registers_;
  }

  void become(const Set& cells, Cell end) {
    const Set changes = cells ^ cells_;
    for (Cell cell = 0; cell < end; ++cell) {
      if (changes[cell]) set(cell, cells[cell]);
    }
  }

  std::uint32_t registers() const { return registers_; }

 private:
  std::uint32_t size_;
  Set cells_;
  std::array<std::uint8_t, isa::kFirstScalarCell> used_{};
  std::uint32_t registers_ = 0;
};

class Liveness {
 public:
  Liveness(const isa::MachineKernel& kernel, const engine::ControlFlow& flow)
      : kernel_(kernel),
        code_(kernel.code),
        flow_(flow),
        replaces_(kernel.operations.size()),
        needed_(code_.blocks.size()),
        kept_(code_.blocks.size(), ~Set()),
        after_returns_(code_.functions.size()) {
    find_replacements();
    for (const Block& block : code_.blocks) summarise(block);
    while (spread()) {
    }
  }

  std::vector<std::uint32_t> count() const {
    std::vector<std::uint32_t> live(code_.instructions.size());
    Tally tally(kernel_.cells_in_register);
    for (const Block& block : code_.blocks) {
      tally.become(needed_after(block), end_);
      for (InstructionId id = block.first + block.size; id-- > block.first;) {
        const isa::Operation& each = kernel_.operations[id];
        for (const Cell cell : each.writes) tally.set(cell, true);
        live[id] = std::min(tally.registers(), kernel_.allocation.registers);
        for (const Cell cell : each.writes) tally.set(cell, !replaces_[id]);
        for (const Cell cell : each.reads) tally.set(cell, true);
      }
    }
    return live;
  }

 private:
  // A write for some lanes keeps what the others had, unless nothing has been put there since the
  // register was last read. Otherwise it would seem to be needed from the start.
  void find_replacements() {
    Set is_unread;
    for (InstructionId id = 0; id < replaces_.size(); ++id) {
      const isa::Operation& each = kernel_.operations[id];
      replaces_[id] = true;
      for (const Cell cell : each.reads) {
        if (cell < is_unread.size()) is_unread.reset(cell);
      }
      for (const Cell cell : each.writes) {
        if (cell >= is_unread.size()) continue;
        if (each.keeps_some_lanes && (is_unread[cell] || std::ranges::count(each.reads, cell) > 0))
          replaces_[id] = false;
        is_unread.set(cell);
      }
    }
  }

  void summarise(const Block& block) {
    for (InstructionId id = block.first + block.size; id-- > block.first;) {
      for (const Cell cell : kernel_.operations[id].writes) {
        if (cell >= isa::kFirstScalarCell || !replaces_[id]) continue;
        needed_[block.id].reset(cell);
        kept_[block.id].reset(cell);
      }
      for (const Cell cell : kernel_.operations[id].reads) {
        if (cell >= isa::kFirstScalarCell) continue;
        needed_[block.id].set(cell);
        end_ = std::max<Cell>(end_, cell + 1);
      }
    }
  }

  Set needed_next(const Block& block) const {
    Set cells;
    for (const EdgeId id : flow_.leaving[block.id]) {
      const Edge& edge = code_.edges[id];
      if (edge.to) cells |= needed_[*edge.to];
      if (edge.kind == EdgeKind::ret) cells |= after_returns_[block.function];
    }
    return cells;
  }

  Set needed_after(const Block& block) const {
    return block.callee ? needed_[code_.functions[*block.callee].entry] : needed_next(block);
  }

  bool spread() {
    bool has_grown = false;
    const auto grow = [&](Set& cells, const Set& more) {
      has_grown = has_grown || (more & ~cells).any();
      cells |= more;
    };
    for (std::size_t place = flow_.order.size(); place-- > 0;) {
      const Block& block = code_.blocks[flow_.order[place]];
      if (block.callee) grow(after_returns_[*block.callee], needed_next(block));
      grow(needed_[block.id], needed_after(block) & kept_[block.id]);
    }
    return has_grown;
  }

  const isa::MachineKernel& kernel_;
  const Kernel& code_;
  const engine::ControlFlow& flow_;
  std::vector<bool> replaces_;
  std::vector<Set> needed_;  // At each block's start.
  std::vector<Set> kept_;
  std::vector<Set> after_returns_;
  Cell end_ = 0;
};

}  // namespace

std::vector<std::uint32_t> live_registers(const isa::MachineKernel& kernel,
                                          const engine::ControlFlow& flow) {
  return Liveness(kernel, flow).count();
}

}  // namespace warpglass::analysis::offline
