#include "isa/spirv/extent.h"

#include <algorithm>

#include "isa/limits.h"

namespace warpglass::isa::spirv {
namespace {

// A type or a constant may use only earlier ones, but for a pointer that is declared ahead.
void check_globals(const Module& module) {
  struct Extent {
    std::uint64_t depth = 0;
    std::uint64_t members = 0;
  };
  std::unordered_map<Id, Extent> extents;
  for (const Op& op : module.globals) {
    if (op.result == 0) continue;
    const bool is_structure = op.code == spv::OpTypeStruct;
    const bool holds_others =
        is_structure || op.code == spv::OpTypeArray || op.code == spv::OpTypeRuntimeArray;
    Extent own;
    for (const Id id : op.uses) {
      const auto part = extents.find(id);
      if (id == op.result) throw base::Error("a type or a constant of it holds itself");
      if (part == extents.end()) continue;
      own.depth = std::max(own.depth, part->second.depth + 1);
      if (holds_others) own.members += part->second.members + (is_structure ? 1 : 0);
    }
    kTypeDepthLimit.check(own.depth);
    kTypeMembersLimit.check(own.members);
    extents[op.result] = own;
  }
}

class CallDepths {
 public:
  explicit CallDepths(const Module& module) {
    for (const Function& function : module.functions) {
      std::vector<Id>& callees = callees_[function.id()];
      for_each_op(function, [&](const Op& op) {
        if (op.code == spv::OpFunctionCall) callees.push_back(op.operands[0]);
      });
    }
  }

  // The most calls that can be open below `function`, which `above` calls lead to. A cycle counts
  // once.
  std::uint64_t below(Id function, std::uint64_t above) {
    const auto [known, is_new] = depths_.try_emplace(function);
    std::uint64_t& depth = known->second;
    kCallLimit.check(above + depth);
    if (!is_new) return depth;
    std::uint64_t deepest = 0;
    for (const Id callee : callees_[function])
      deepest = std::max(deepest, 1 + below(callee, above + 1));
    return depth = deepest;
  }

 private:
  std::unordered_map<Id, std::vector<Id>> callees_;
  std::unordered_map<Id, std::uint64_t> depths_;
};

}  // namespace

void check_extent(const Module& module) {
  std::uint64_t instructions = 0;
  for (const Function& function : module.functions) {
    kBlockLimit.check(function.blocks.size());
    for (const Block& block : function.blocks) instructions += block.ops.size();
  }
  kInstructionLimit.check(instructions);
  check_globals(module);
  CallDepths calls(module);
  for (const Function& function : module.functions) calls.below(function.id(), 0);
}

}  // namespace warpglass::isa::spirv
