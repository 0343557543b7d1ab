#include "isa/spirv/exits.h"

#include <algorithm>
#include <iterator>
#include <list>
#include <map>
#include <optional>
#include <set>

#include "isa/spirv/normalize.h"

namespace warpglass::isa::spirv {
namespace {

using Labels = std::set<Id>;

bool may_wait(const Builder& builder, const Op& op) {
  if (op.code == spv::OpFunctionCall) {
    // Probes' functions are not in the module yet, and never wait.
    const Function* callee = builder.own_function(op.operands[0]);
    return callee != nullptr && !callee->blocks.empty();
  }
  return op.code == spv::OpControlBarrier || op.code == spv::OpGroupWaitEvents;
}

// The blocks with a barrier that a lane may have passed by the end of a block. The function's first
// block stands for no barrier.
class Barriers {
 public:
  Barriers(const Builder& builder, const Function& function) {
    for (const Block& block : function.blocks) {
      const auto waits = [&](const Op& op) { return may_wait(builder, op); };
      if (&block == function.blocks.data() || std::ranges::any_of(block.ops, waits))
        last_[block.label] = {block.label};
    }
    for (bool grew = true; grew;) {
      grew = false;
      for (const Block& block : function.blocks) {
        for (const Id next : successors(block)) {
          Labels& behind = last_[next].contains(next) ? before_[next] : last_[next];
          for (const Id barrier : last_[block.label]) grew |= behind.insert(barrier).second;
        }
      }
    }
  }

  const Labels& passed_last(Id block) { return last_[block]; }
  Labels passed_ever(Id block) {
    Labels ever = last_[block];
    for (std::vector<Id> pending(ever.begin(), ever.end()); !pending.empty();) {
      const Id barrier = pending.back();
      pending.pop_back();
      for (const Id earlier : before_[barrier]) {
        if (ever.insert(earlier).second) pending.push_back(earlier);
      }
    }
    return ever;
  }

 private:
  std::map<Id, Labels> last_;
  std::map<Id, Labels> before_;  // For a block with a barrier: the last ones at its start.
};

bool only_returns(const Block& block) {
  return std::all_of(block.ops.begin(), block.ops.end(), [](const Op& op) {
    return op.code == spv::OpReturn || op.code == spv::OpLifetimeStop || op.code == spv::OpBitcast;
  });
}

// Moves the values that come from `sources` into a phi of the block that `code` writes.
void split_phi(Op& phi, const Labels& sources, Code& code) {
  Words moved;
  Words kept;
  for (std::size_t i = 0; i < phi.operands.size(); i += 2) {
    Words& part = sources.contains(phi.operands[i + 1]) ? moved : kept;
    part.insert(part.end(), {phi.operands[i], phi.operands[i + 1]});
  }
  kept.insert(kept.end(), {code.value(spv::OpPhi, phi.type, moved), code.first_label()});
  phi.operands = std::move(kept);
}

// A new block for the lanes that go from `sources` to `join`.
Block meet_before(LaneVariables& variables, Id function, const std::map<Id, Block*>& by_label,
                  Block& join, const Labels& sources) {
  WordCode code(variables.builder());
  for (Op& op : join.ops) {
    if (op.code == spv::OpPhi) split_phi(op, sources, code);
  }
  for (const Id source : sources) {
    Op& last = by_label.at(source)->ops.back();
    for (const std::size_t place : target_operands(last)) {
      if (last.operands[place] == join.label) last.operands[place] = code.first_label();
    }
  }
  // The optimiser would remove an empty block, and merge two that are alike.
  code.store_volatile(variables.add(function, code.word()), code.number(0));
  code.effect(spv::OpBranch, {join.label});
  return code.take().at(0);
}

void add_meeting_places(LaneVariables& variables, Function& function) {
  Barriers behind(variables.builder(), function);
  // A list, so that its blocks stay where they are as others join them.
  std::list<Block> blocks(std::make_move_iterator(function.blocks.begin()),
                          std::make_move_iterator(function.blocks.end()));
  std::map<Id, Block*> by_label;
  const Labels no_barrier{blocks.front().label};
  // For each block, the earlier ones that lead to it, by the barriers behind them.
  std::map<Id, std::map<Labels, Labels>> arrivals;
  for (auto block = blocks.begin(); block != blocks.end(); ++block) {
    const Id label = block->label;
    by_label[label] = &*block;
    const bool is_exit = function.id() == variables.entry() && only_returns(*block);
    for (const auto& [barriers, sources] : arrivals[label]) {
      const bool may_have_parted =
          barriers != no_barrier && (sources.size() > 1 || barriers != sources);
      if (is_exit || arrivals[label].size() == 1 || !may_have_parted) continue;
      blocks.insert(block, meet_before(variables, function.id(), by_label, *block, sources));
    }
    for (const Id next : successors(*block))
      arrivals[next][behind.passed_last(label)].insert(label);
  }
  function.blocks.assign(std::make_move_iterator(blocks.begin()),
                         std::make_move_iterator(blocks.end()));
}

}  // namespace

void add_meeting_places(LaneVariables& variables) {
  for (Function& function : variables.builder().module().functions) {
    if (!function.blocks.empty()) add_meeting_places(variables, function);
  }
}

void run_before_return(Builder& builder, bool split_at_barriers,
                       const std::function<void(WordCode&)>& write) {
  Module& module = builder.module();
  Function& entry = module.function(entry_function(module));
  std::optional<Barriers> behind;
  Labels bypassed;  // They stay, unreachable, because loop hints may name them.
  if (split_at_barriers) {
    behind.emplace(builder, entry);
    for (const Block& block : std::span(entry.blocks).subspan(1)) {
      if (only_returns(block)) bypassed.insert(block.label);
    }
  }

  std::map<Labels, Id> exits;
  const auto exit_after = [&](const Block& block) {
    Id& label = exits[behind ? behind->passed_ever(block.label) : Labels()];
    if (label == 0) label = module.new_id();
    return label;
  };
  for (Block& block : entry.blocks) {
    if (bypassed.contains(block.label)) continue;
    Op& last = block.ops.back();
    for (const std::size_t place : target_operands(last)) {
      if (bypassed.contains(last.operands[place])) last.operands[place] = exit_after(block);
    }
    if (last.code == spv::OpReturn) last = {spv::OpBranch, 0, 0, {exit_after(block)}};
  }

  for (const auto& [barriers, label] : exits) {
    WordCode code(builder);
    write(code);
    code.effect(spv::OpReturn, {});
    std::vector<Block> blocks = code.take();
    blocks.front().label = label;
    entry.blocks.insert(entry.blocks.end(), blocks.begin(), blocks.end());
  }
}

}  // namespace warpglass::isa::spirv
