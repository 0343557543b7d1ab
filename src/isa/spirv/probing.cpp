#include "isa/spirv/probing.h"

#include <algorithm>
#include <iterator>
#include <optional>
#include <unordered_map>
#include <utility>

#include "base/error.h"
#include "isa/spirv/clock.h"

namespace warpglass::isa::spirv {
namespace {

using Indexes = std::vector<std::uint32_t>;

// In cycles. Straight code takes longer only if the system ran another thread meanwhile, and one
// such pause would outweigh millions of passes.
constexpr std::uint64_t kLongestSpan = 1 << 18;

// Straight code on edges between blocks.
class Detours {
 public:
  void add(Id from, Id to, Code& code) {
    labels_[{from, to}] = code.first_label();
    code.effect(spv::OpBranch, {to});
    after_[from].push_back(code.take().at(0));
  }

  // Sends the lanes of each edge through its code.
  void insert_into(Function& function) {
    for (Block& block : std::exchange(function.blocks, {})) {
      for (Op& phi : block.ops) {
        for (std::size_t i = 1; phi.code == spv::OpPhi && i < phi.operands.size(); i += 2)
          redirect(phi.operands[i], block.label, phi.operands[i]);
      }
      Op& branch = block.ops.back();
      for (const std::size_t place : target_operands(branch))
        redirect(block.label, branch.operands[place], branch.operands[place]);
      std::vector<Block>& added = after_[block.label];
      function.blocks.push_back(std::move(block));
      std::move(added.rbegin(), added.rend(), std::back_inserter(function.blocks));
    }
  }

 private:
  void redirect(Id from, Id to, Id& operand) const {
    if (const auto found = labels_.find({from, to}); found != labels_.end())
      operand = found->second;
  }

  std::map<std::pair<Id, Id>, Id> labels_;  // By edge.
  std::map<Id, std::vector<Block>> after_;  // By the block that they leave.
};

// A boolean: whether a conditional branch or a shader's switch sends the lane to `label`.
Id leads_to(WordCode& code, const Op& jump, Id label) {
  Builder& builder = code.builder();
  const auto negated = [&](Id truth) {
    return code.value(spv::OpLogicalNot, builder.bool_type(), {truth});
  };
  const Id tested = jump.operands[0];
  if (jump.code == spv::OpBranchConditional)
    return jump.operands[1] == label ? tested : negated(tested);
  // The default takes whatever the cases that lead elsewhere leave.
  const bool is_default = jump.operands[1] == label;
  const std::vector<std::size_t> places = target_operands(jump);
  Id matches = negated(builder.constant_true());
  for (std::size_t i = 1; i < places.size(); ++i) {
    if ((jump.operands[places[i]] == label) == is_default) continue;
    const bool is_wide = places[i] - places[i - 1] == 3;
    const std::uint64_t high = is_wide ? jump.operands[places[i] - 1] : 0;
    const Id value =
        builder.constant(is_wide ? 64 : 32, high << 32 | jump.operands[places[i - 1] + 1]);
    matches = code.test(spv::OpLogicalOr, matches, code.test(spv::OpIEqual, tested, value));
  }
  return is_default ? negated(matches) : matches;
}

// While a lane waits for others, a CPU runs them. Callees have spans of their own, and no code can
// follow a jump.
bool can_be_timed(const Instruction& instruction) {
  return instruction.op_class != OpClass::barrier && instruction.op_class != OpClass::warp &&
         instruction.op_class != OpClass::control;
}

// What is asked for at a block or an instruction.
struct Wanted {
  Indexes counts;   // Of counters.
  Indexes spans;    // Likewise.
  Indexes jumps;    // Likewise, of edges that the last instruction chooses among.
  Indexes records;  // Of sites.
};

// A stretch of instructions between two readings of the clock. A block's span is the sum of several
// where other probes or a barrier lie in it.
class Stopwatch {
 public:
  Stopwatch(WordCode& code, const Counting& counting) : code_(code), counting_(counting) {}

  // The next instruction counts for these counters, and no others.
  void run_for(const Indexes& counters) {
    if (counters == counters_) return;
    if (!counters_.empty()) add_time();
    counters_ = counters;
    if (counters_.empty()) return;
    before_start_ = read_clock_in_order(code_);
    start_ = read_clock_in_order(code_);
  }
  void stop() { run_for({}); }

 private:
  void add_time() {
    const Id end = read_clock_in_order(code_);
    const Id net =
        code_.subtract(code_.subtract(end, start_), code_.subtract(start_, before_start_));
    const Id was_undisturbed = code_.test(spv::OpULessThan, code_.subtract(end, before_start_),
                                          code_.number(kLongestSpan));
    const Id cycles = code_.select(was_undisturbed, net, code_.number(0));
    for (const std::uint32_t counter : counters_) counting_.add_cycles(code_, counter, cycles);
  }

  WordCode& code_;
  const Counting& counting_;
  Indexes counters_;
  Id before_start_ = 0;
  Id start_ = 0;
};

class Probing {
 public:
  Probing(LaneVariables& variables, const Decoded& decoded, const Counting& counting,
          RecordWriter& records)
      : variables_(variables),
        decoded_(decoded),
        kernel_(decoded.kernel),
        counting_(counting),
        records_(records),
        at_block_(kernel_.blocks.size()),
        at_instruction_(kernel_.instructions.size()),
        entering_(kernel_.blocks.size()),
        leaving_(kernel_.blocks.size()) {
    for (const Edge& edge : kernel_.edges) {
      ++leaving_[edge.from];
      if (edge.to) ++entering_[*edge.to];
    }
    for (const Instruction& instruction : kernel_.instructions)
      by_address_[instruction.address] = &instruction;
    sort_counters();
    sort_sites();
  }

  void run() {
    for (Function& function : variables_.builder().module().functions) {
      for (Block& block : function.blocks) probe_block(function.id(), block);
    }
    Detours detours;
    for (const std::uint32_t counter : on_branches_) count_on_branch(counter, detours);
    for (Function& function : variables_.builder().module().functions)
      detours.insert_into(function);
  }

 private:
  void sort_counters() {
    for (std::uint32_t i = 0; i < counting_.counters().size(); ++i) {
      const Counter& counter = counting_.counters()[i];
      const bool is_shader = variables_.builder().is_shader();
      if (is_shader && counter.site == Site::entry) continue;
      if (counter.site == Site::instruction) {
        at_instruction_.at(counter.id).spans.push_back(i);
      } else if (is_shader && counter.site == Site::edge) {
        place_in_shader(i, kernel_.edges[counter.id]);
      } else if (counter.site == Site::edge && kernel_.edges[counter.id].kind == EdgeKind::branch) {
        on_branches_.push_back(i);
      } else {
        // Every lane that runs a block takes a call's edge or a return.
        Wanted& wanted = at_block_[block_of(kernel_, counter)];
        (counter.unit == Unit::cycles ? wanted.spans : wanted.counts).push_back(i);
      }
    }
  }

  void sort_sites() {
    for (std::uint32_t i = 0; i < records_.sites().size(); ++i) {
      const RecordSite& site = records_.sites()[i];
      if (site.place == Place::block) at_block_.at(site.id).records.push_back(i);
      if (site.place == Place::instruction) at_instruction_.at(site.id).records.push_back(i);
    }
  }

  void probe_block(Id function, Block& block) {
    WordCode code(variables_.builder());
    Stopwatch stopwatch(code, counting_);
    std::optional<Op> merge;  // It must stay next to the jump.
    for (const Op& op : block.ops) {
      const auto found = by_address_.find(std::uint64_t{op.offset} * sizeof(std::uint32_t));
      if (found != by_address_.end()) {
        probe_instruction(code, stopwatch, function, op, *found->second);
      } else if (op.code == spv::OpLoopMerge || op.code == spv::OpSelectionMerge) {
        merge = op;
      } else {
        code.append(op);
      }
    }
    block.ops = code.take().at(0).ops;
    if (merge) block.ops.insert(block.ops.end() - 1, *merge);
  }

  void probe_instruction(WordCode& code, Stopwatch& stopwatch, Id function, const Op& op,
                         const Instruction& instruction) {
    const Wanted& in_block = at_block_[instruction.block];
    const Wanted& here = at_instruction_[instruction.id];
    const auto record = [&](const Indexes& sites) {
      if (!sites.empty()) stopwatch.stop();
      for (const std::uint32_t site : sites) records_.record(code, function, site);
    };
    if (instruction.id == kernel_.blocks[instruction.block].first) {
      for (const std::uint32_t counter : in_block.counts) counting_.count(code, counter);
      record(in_block.records);
    }
    if (!in_block.jumps.empty() && !target_operands(op).empty()) {
      stopwatch.stop();
      for (const std::uint32_t counter : in_block.jumps) count_jump(code, counter, op);
    }
    const bool records_after = needs_result(here.records, op, instruction);
    if (!records_after) record(here.records);

    Indexes spans = in_block.spans;
    spans.insert(spans.end(), here.spans.begin(), here.spans.end());
    stopwatch.run_for(can_be_timed(instruction) ? spans : Indexes{});
    code.append(op);
    if (!here.spans.empty() && can_be_timed(instruction) && has_result(op, instruction)) {
      records_.pin(code, function, op);
    }
    if (records_after) record(here.records);
  }

  bool has_result(const Op& op, const Instruction& instruction) const {
    return instruction.value && decoded_.operands[instruction.id].value == op.result;
  }

  bool needs_result(const Indexes& sites, const Op& op, const Instruction& instruction) const {
    return has_result(op, instruction) &&
           std::any_of(sites.begin(), sites.end(),
                       [&](std::uint32_t index) { return reads_value(records_.sites()[index]); });
  }

  // A shader's branches are structured, which a new block on an edge could undo.
  void place_in_shader(std::uint32_t counter, const Edge& edge) {
    if (edge.to && entering_[*edge.to] == 1) {
      at_block_[*edge.to].counts.push_back(counter);
    } else if (edge.to && leaving_[edge.from] > 1) {
      at_block_[edge.from].jumps.push_back(counter);
    } else {
      at_block_[edge.from].counts.push_back(counter);
    }
  }

  void count_jump(WordCode& code, std::uint32_t counter, const Op& jump) const {
    const Edge& edge = kernel_.edges[counting_.counters()[counter].id];
    counting_.count(code, counter, leads_to(code, jump, decoded_.origins[edge.to.value()].label));
  }

  void count_on_branch(std::uint32_t counter, Detours& detours) {
    const Edge& edge = kernel_.edges[counting_.counters()[counter].id];

    WordCode code(variables_.builder());
    counting_.count(code, counter);
    detours.add(decoded_.origins[edge.from].label, decoded_.origins[edge.to.value()].label, code);
  }

  LaneVariables& variables_;
  const Decoded& decoded_;
  const Kernel& kernel_;
  const Counting& counting_;
  RecordWriter& records_;
  std::unordered_map<std::uint64_t, const Instruction*> by_address_;
  std::vector<Wanted> at_block_;
  std::vector<Wanted> at_instruction_;
  Indexes entering_;  // These two count each block's edges.
  Indexes leaving_;
  Indexes on_branches_;  // Of counters.
};

bool can_lower(const Kernel& kernel, const Counter& counter) {
  if (counter.unit == Unit::cycles) {
    return kernel.has_clock && (counter.site == Site::block || counter.site == Site::instruction);
  }
  return counter.unit == Unit::lanes &&
         (counter.site == Site::block || counter.site == Site::edge || counter.site == Site::entry);
}

bool can_lower(const Kernel& kernel, const RecordSite& site) {
  if (site.clock && !kernel.has_clock) return false;
  if (site.place != Place::instruction) return !site.address && !reads_value(site);
  const Instruction& instruction = kernel.instructions.at(site.id);
  return (!site.address || instruction.accesses.at(site.access).has_address) &&
         (!reads_value(site) || instruction.value);
}

}  // namespace

void check_probes(const Kernel& kernel, std::span<const Counter> counters,
                  const Recording& recording) {
  const auto is_possible = [&](const auto& probe) { return can_lower(kernel, probe); };
  if (!std::all_of(counters.begin(), counters.end(), is_possible) ||
      !std::all_of(recording.sites.begin(), recording.sites.end(), is_possible) ||
      (recording.lifetimes && !kernel.has_clock)) {
    throw base::Error(
        "a probe asks for warps, guards, a clock, an address or a value that the kernel lacks");
  }
}

void add_probes(LaneVariables& variables, const Decoded& decoded, const Counting& counting,
                RecordWriter& records) {
  Probing(variables, decoded, counting, records).run();
}

}  // namespace warpglass::isa::spirv
