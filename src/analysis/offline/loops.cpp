#include "analysis/offline/loops.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

namespace warpglass::analysis::offline {
namespace {

using isa::Cell;
using isa::Operation;
using Relation = isa::Comparison::Relation;

bool holds(const std::vector<Cell>& cells, Cell cell) {
  return std::ranges::count(cells, cell) > 0;
}

bool leaves(const Kernel& code, const engine::ControlFlow& flow, const Loop& loop, BlockId block) {
  return std::ranges::any_of(flow.leaving[block], [&](EdgeId edge) {
    const std::optional<BlockId> to = code.edges[edge].to;
    return !to || std::ranges::count(flow.loops[*to], loop.head) == 0;
  });
}

// The first turn, from 1, in which the comparison comes out otherwise than before.
std::optional<double> last_turn(std::int64_t first, std::int64_t step,
                                const isa::Comparison& test) {
  const std::int64_t distance = (test.bound - first) * (step < 0 ? -1 : 1);
  const std::int64_t stride = std::abs(step);
  if (distance < 0 || stride == 0) return std::nullopt;
  if (test.relation == Relation::equal && distance % stride != 0) return std::nullopt;
  const bool must_pass = test.relation == (step < 0 ? Relation::less : Relation::greater);
  return (distance + (must_pass ? stride : stride - 1)) / stride + 1;
}

// Finds the register that counts a loop's turns.
class Counter {
 public:
  Counter(const Kernel& code, const engine::ControlFlow& flow,
          std::span<const Operation> operations, const Loop& loop)
      : code_(code), flow_(flow), operations_(operations), loop_(loop) {
    for (const BlockId block : loop.blocks) {
      for (const Instruction& each : code.instructions_of(code.blocks[block])) {
        for (const Cell cell : operations[each.id].writes) writers_[cell].push_back(body_.size());
        body_.push_back(each.id);
      }
    }
  }

  // Of the register whose steps are the least.
  std::optional<std::uint32_t> least_step() const {
    std::optional<std::uint32_t> least;
    for (const auto& [cell, places] : writers_) {
      const auto size =
          static_cast<std::uint32_t>(std::abs(std::int64_t{step_of(cell).value_or(0)}));
      if (size != 0) least = std::min(least.value_or(size), size);
    }
    return least;
  }

  std::optional<double> turns() const {
    std::optional<double> least;
    for (std::size_t place = 0; place < body_.size(); ++place) {
      if (!may_leave(code_.instructions[body_[place]])) continue;
      const std::optional<double> tests = turns_by(place);
      if (!tests) continue;
      const double found = *tests - (*tests > 1 && comes_before_the_work(place) ? 1 : 0);
      least = std::min(least.value_or(found), found);
    }
    return least;
  }

 private:
  const Operation& at(std::size_t place) const { return operations_[body_[place]]; }

  bool may_leave(const Instruction& instruction) const {
    const Block& block = code_.blocks[instruction.block];
    return instruction.id + 1 == block.first + block.size && leaves(code_, flow_, loop_, block.id);
  }

  // Such a test runs once more than the rest of its loop.
  bool comes_before_the_work(std::size_t place) const {
    const BlockId block = code_.instructions[body_[place]].block;
    return block == loop_.head && block == std::ranges::min(loop_.blocks) &&
           2 * place < body_.size();
  }

  std::optional<std::size_t> writer_before(Cell cell, std::size_t place) const {
    const auto places = writers_.find(cell);
    if (places == writers_.end()) return std::nullopt;
    const auto later = std::ranges::lower_bound(places->second, place);
    return later == places->second.begin() ? std::nullopt : std::optional(*std::prev(later));
  }

  struct Value {
    Cell cell;  // As it was at the start of the turn.
    std::int32_t plus = 0;
  };

  std::optional<Value> value_before(Cell cell, std::size_t place) const {
    Value value{cell};
    while (const auto writer = writer_before(value.cell, place)) {
      const auto& sum = at(place = *writer).sum;
      const BlockId block = code_.instructions[body_[place]].block;
      if (!sum || !sum->from || sum->to != value.cell || at(place).keeps_some_lanes ||
          flow_.loops[block].back() != loop_.head)
        return std::nullopt;
      value = {*sum->from, static_cast<std::int32_t>(std::int64_t{value.plus} + sum->amount)};
    }
    return value;
  }

  std::optional<std::int32_t> step_of(Cell cell) const {
    const std::optional<Value> after = value_before(cell, body_.size());
    return after && after->cell == cell ? std::optional(after->plus) : std::nullopt;
  }

  // Along the one way that leads to the loop, or else the first.
  std::optional<std::int64_t> first_value(Cell cell) const {
    constexpr int kMostBlocks = 16;
    std::int64_t plus = 0;
    BlockId block = loop_.head;
    for (int seen = 0; seen < kMostBlocks; ++seen) {
      const auto way = std::ranges::find_if(flow_.entering[block],
                                            [&](EdgeId edge) { return !flow_.is_back_edge[edge]; });
      if (way == flow_.entering[block].end()) break;
      const Block& before = code_.blocks[block = code_.edges[*way].from];
      for (InstructionId id = before.first + before.size; id-- > before.first;) {
        const Operation& each = operations_[id];
        if (!holds(each.writes, cell)) continue;
        if (!each.sum || each.sum->to != cell || each.keeps_some_lanes ||
            flow_.loops[block].size() >= flow_.loops[loop_.head].size())
          return std::nullopt;
        plus += each.sum->amount;
        if (!each.sum->from) return plus;
        cell = *each.sum->from;
      }
      // Beyond an outer loop's head, that loop may have changed it.
      if (!flow_.loops[block].empty() && flow_.loops[block].back() == block) break;
    }
    return std::nullopt;
  }

  std::optional<double> turns_by(std::size_t branch) const {
    for (const Cell flag : at(branch).reads) {
      const auto test = writer_before(flag, branch);
      if (!test || !at(*test).comparison) continue;
      const isa::Comparison& comparison = *at(*test).comparison;
      const auto value = value_before(comparison.cell, *test);
      const auto step = value ? step_of(value->cell) : std::nullopt;
      const auto first = step ? first_value(value->cell) : std::nullopt;
      if (first) return last_turn(*first + value->plus, *step, comparison);
    }
    return std::nullopt;
  }

  const Kernel& code_;
  const engine::ControlFlow& flow_;
  std::span<const Operation> operations_;
  const Loop& loop_;
  std::vector<InstructionId> body_;
  std::map<Cell, std::vector<std::size_t>> writers_;  // Places in `body_`.
};

// That of the test which ends it, which mostly lies at one of its ends.
std::optional<SourceLine> line_of(const Kernel& code, const engine::ControlFlow& flow,
                                  const Loop& loop) {
  std::vector<BlockId> blocks{loop.latch};
  blocks.insert(blocks.end(), loop.blocks.begin(), loop.blocks.end());
  for (const bool must_leave : {true, false}) {
    for (const BlockId block : blocks) {
      const auto line = code.source_line(code.instructions_of(code.blocks[block]).back());
      if (line && (!must_leave || leaves(code, flow, loop, block))) return line;
    }
  }
  return std::nullopt;
}

std::vector<Loop> shapes_of(const Kernel& code, const engine::ControlFlow& flow) {
  std::map<BlockId, Loop> loops;
  for (const BlockId block : flow.order) {
    std::optional<BlockId> parent;
    for (const BlockId head : flow.loops[block]) {
      loops.try_emplace(head, Loop{.head = head, .parent = parent})
          .first->second.blocks.push_back(block);
      parent = head;
    }
    for (const EdgeId edge : flow.leaving[block]) {
      if (flow.is_back_edge[edge]) loops.at(code.edges[edge].to.value()).latch = block;
    }
  }
  std::vector<Loop> ordered;
  for (auto& [head, loop] : loops) {
    loop.line = line_of(code, flow, loop);
    ordered.push_back(std::move(loop));
  }
  return ordered;
}

bool is_arithmetic(const Instruction& instruction) {
  return instruction.flops > 0 || instruction.op_class == OpClass::special;
}

// Unrolling repeats each of a line's accesses and products equally often.
std::uint32_t copies_in(const Kernel& code, const Loop& loop) {
  std::map<std::pair<std::optional<SourceLine>, std::string_view>, std::uint32_t> counts;
  for (const BlockId block : loop.blocks) {
    for (const Instruction& each : code.instructions_of(code.blocks[block])) {
      if (is_arithmetic(each)) ++counts[{code.source_line(each), name_of(each.op_class)}];
    }
  }
  for (const BlockId block : counts.empty() ? loop.blocks : std::vector<BlockId>()) {
    for (const Instruction& each : code.instructions_of(code.blocks[block])) {
      if (!each.accesses.empty()) ++counts[{code.source_line(each), each.opcode}];
    }
  }
  std::uint32_t copies = 0;
  for (const auto& [key, count] : counts) copies = std::gcd(copies, count);
  return copies;
}

// A source's own stride, over vectors or tiles, looks like unrolling. But a compiler that unrolls
// an unknown number of trips must test after each copy, or do the remainder outside the loop.
bool may_be_unrolled(const Kernel& code, const engine::ControlFlow& flow, const Loop& loop) {
  const auto is_exit = [&](BlockId block) { return leaves(code, flow, loop, block); };
  if (loop.basis == Basis::constant || std::ranges::count_if(loop.blocks, is_exit) > 1) return true;
  std::set<std::pair<std::optional<SourceLine>, std::string_view>> work;
  for (const BlockId block : loop.blocks) {
    for (const Instruction& each : code.instructions_of(code.blocks[block])) {
      if (is_arithmetic(each) || !each.accesses.empty())
        work.emplace(code.source_line(each), each.opcode);
    }
  }
  // The remainder lies just before or after the loop; looking no further keeps the time linear.
  constexpr BlockId kNearBlocks = 8;
  const auto [low, high] = std::ranges::minmax(loop.blocks);
  for (BlockId block = low - std::min(low, kNearBlocks);
       block <= high + kNearBlocks && block < code.blocks.size(); ++block) {
    if (std::ranges::count(flow.loops[block], loop.head) > 0) continue;
    for (const Instruction& each : code.instructions_of(code.blocks[block])) {
      if (work.contains({code.source_line(each), each.opcode})) return true;
    }
  }
  return false;
}

bool are_kin(std::uint32_t copies, std::uint32_t others) {
  return copies != others && std::gcd(copies, others) == std::min(copies, others);
}

// An unrolled loop is followed by others that take the remainder.
void find_families(const Kernel& code, const engine::ControlFlow& flow, std::vector<Loop>& loops,
                   const std::vector<std::optional<std::uint32_t>>& steps) {
  std::vector<std::uint32_t> copies;
  std::map<std::pair<std::optional<BlockId>, std::optional<SourceLine>>, std::size_t> latest;
  std::map<std::size_t, std::vector<std::size_t>> families;
  for (std::size_t index = 0; index < loops.size(); ++index) {
    Loop& loop = loops[index];
    const std::uint32_t seen = code.level == Level::native ? copies_in(code, loop) : 1;
    copies.push_back(seen != 0 ? seen : steps[index].value_or(1));
    const auto [before, is_first] = latest.try_emplace({loop.parent, loop.line}, index);
    const bool is_kin = !is_first && are_kin(copies[index], copies[before->second]);
    loop.family = is_kin ? loops[before->second].family : index;
    before->second = index;
    families[loop.family].push_back(index);
  }
  for (const auto& [first, members] : families) {
    std::uint32_t one = 0;
    for (const std::size_t index : members) one = std::gcd(one, copies[index]);
    for (const std::size_t index : members) {
      if (members.size() > 1)
        loops[index].unrolling = copies[index] / one;
      else if (may_be_unrolled(code, flow, loops[index]))
        loops[index].unrolling = std::max(std::gcd(copies[index], steps[index].value_or(1)), 1U);
    }
  }
}

std::pair<double, Basis> trips_of(const Kernel& code, const Loop& loop, const Trips& trips) {
  for (const Trips::OfLine& each : trips.by_line) {
    if (loop.line && loop.line->line == each.line &&
        (each.file.empty() || each.file == file_name_of(code, *loop.line))) {
      return {each.trips, each.basis};
    }
  }
  return {trips.of_others.value_or(kAssumedTrips), trips.of_others ? Basis::given : Basis::assumed};
}

void share_trips(const Kernel& code, std::vector<Loop*> family, const Trips& trips) {
  std::ranges::stable_sort(family, std::greater(), &Loop::unrolling);
  auto [left, basis] = trips_of(code, *family.front(), trips);
  for (Loop* loop : family) {
    if (loop->basis == Basis::constant) continue;
    const double turns = left / loop->unrolling;
    loop->turns = loop == family.back() ? turns : std::floor(turns);
    loop->basis = basis;
    left -= loop->turns * loop->unrolling;
  }
}

}  // namespace

std::string_view name_of(Basis basis) {
  constexpr std::array<std::string_view, 4> kNames{"constant", "given", "recorded", "assumed"};
  return kNames.at(static_cast<std::size_t>(basis));
}

std::string file_name_of(const Kernel& code, const SourceLine& line) {
  const std::string& path = code.files[line.file].path;
  return path.substr(path.rfind('/') + 1);
}

std::vector<Loop> find_loops(const Kernel& code, const engine::ControlFlow& flow,
                             std::span<const Operation> operations, const Trips& trips) {
  std::vector<Loop> loops = shapes_of(code, flow);
  std::vector<std::optional<std::uint32_t>> steps(loops.size());
  for (std::size_t index = 0; index < loops.size() && !operations.empty(); ++index) {
    const Counter counter(code, flow, operations, loops[index]);

    if (const auto turns = counter.turns()) {
      loops[index].turns = *turns;
      loops[index].basis = Basis::constant;
    }
    steps[index] = counter.least_step();
  }
  find_families(code, flow, loops, steps);
  std::map<std::size_t, std::vector<Loop*>> families;
  for (Loop& loop : loops) families[loop.family].push_back(&loop);
  for (const auto& [first, family] : families) share_trips(code, family, trips);
  return loops;
}

}  // namespace warpglass::analysis::offline
