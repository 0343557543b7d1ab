#include "isa/spirv/normalize.h"

#include <algorithm>
#include <map>
#include <set>
#include <unordered_set>

#include "base/error.h"
#include "isa/limits.h"

namespace warpglass::isa::spirv {
namespace {

void keep_entry_point(Module& module, const std::string& kernel) {
  std::erase_if(module.entry_points,
                [&](const Op& entry) { return string_at(entry.operands, 2) != kernel; });
  if (module.entry_points.empty()) throw base::Error("the program's code has no kernel " + kernel);
  module.entry_points.resize(1);
  std::erase_if(module.execution_modes,
                [&](const Op& mode) { return mode.operands[0] != entry_function(module); });
}

bool only_forwards(const Function& function) {
  if (function.blocks.size() != 1 || function.blocks[0].ops.size() != 2) return false;
  const Op& call = function.blocks[0].ops[0];
  return call.code == spv::OpFunctionCall && function.blocks[0].ops[1].code == spv::OpReturn &&
         std::equal(call.operands.begin() + 1, call.operands.end(), function.parameters.begin(),
                    function.parameters.end(),
                    [](Id argument, const Op& parameter) { return argument == parameter.result; });
}

// Entry points cannot be called, so the translator gives each kernel's code to a function of the
// same name, and makes the entry point call that.
void skip_entry_wrapper(Module& module, const std::string& kernel) {
  const Function& wrapper = module.function(entry_function(module));
  if (!only_forwards(wrapper)) return;
  const Id body = wrapper.blocks[0].ops[0].operands[0];
  if (Annotations(module).name_of(body) != kernel || module.function(body).blocks.empty()) return;
  module.entry_points[0].operands[1] = body;
  for (Op& mode : module.execution_modes) mode.operands[0] = mode.uses[0] = body;
}

void expand_decoration_groups(Module& module) {
  std::map<Id, std::vector<const Op*>> of_group;
  for (const Op& op : module.decorations) {
    if (op.code == spv::OpDecorate) of_group[op.operands[0]].push_back(&op);
  }
  std::vector<Op> copies;
  for (const Op& use : module.decorations) {
    const bool members = use.code == spv::OpGroupMemberDecorate;
    if (use.code != spv::OpGroupDecorate && !members) continue;
    for (const Op* shared : of_group[use.operands[0]]) {
      for (std::size_t i = 1; i < use.operands.size(); i += members ? 2 : 1) {
        kInstructionLimit.check(copies.size() + 1);
        Op& copy = copies.emplace_back(*shared);
        copy.operands[0] = copy.uses[0] = use.operands[i];
        if (!members) continue;
        copy.code = spv::OpMemberDecorate;
        copy.operands.insert(copy.operands.begin() + 1, use.operands.at(i + 1));
      }
    }
  }
  std::erase_if(module.decorations, [](const Op& op) {
    return op.code == spv::OpDecorationGroup || op.code == spv::OpGroupDecorate ||
           op.code == spv::OpGroupMemberDecorate;
  });
  module.decorations.insert(module.decorations.end(), copies.begin(), copies.end());
}

// Reverse post-order, which drops what cannot be reached.
void order_blocks(Function& function) {
  std::map<Id, Block*> unseen;
  for (Block& block : function.blocks) unseen[block.label] = &block;
  std::vector<Block> finished;
  std::vector<std::pair<Block*, std::vector<Id>>> path;
  const auto enter = [&](Id label) {
    if (auto node = unseen.extract(label)) {
      path.emplace_back(node.mapped(), successors(*node.mapped()));
    }
  };
  enter(function.blocks[0].label);
  while (!path.empty()) {
    auto& [block, waiting] = path.back();
    if (waiting.empty()) {
      finished.push_back(std::move(*block));
      path.pop_back();
    } else {
      const Id next = waiting.back();
      waiting.pop_back();
      enter(next);
    }
  }
  std::reverse(finished.begin(), finished.end());
  function.blocks = std::move(finished);
}

// A phi has one value for each block that leads to it, however many cases of a switch do.
void prune_phis(Function& function) {
  std::map<Id, std::set<Id>> predecessors;
  for (const Block& block : function.blocks) {
    for (const Id next : successors(block)) predecessors[next].insert(block.label);
  }
  for (Block& block : function.blocks) {
    for (Op& phi : block.ops) {
      if (phi.code != spv::OpPhi) continue;
      std::set<Id> wanted = predecessors[block.label];
      Words kept;
      for (std::size_t i = 0; i + 1 < phi.operands.size(); i += 2) {
        if (wanted.erase(phi.operands[i + 1]) == 0) continue;
        kept.insert(kept.end(), {phi.operands[i], phi.operands[i + 1]});
      }
      phi.operands = std::move(kept);
    }
  }
}

// Loop hints must come right before the branch. The translator also puts them elsewhere, and names
// blocks that need not exist. A kernel means the same without them.
void drop_bad_merges(Function& function) {
  std::set<Id> labels;
  for (const Block& block : function.blocks) labels.insert(block.label);
  for (Block& block : function.blocks) {
    const Op* last = &block.ops.back();
    const bool branches = last->code == spv::OpBranch || last->code == spv::OpBranchConditional;
    std::erase_if(block.ops, [&](const Op& op) {
      if (&op == last || op.code != spv::OpLoopMerge) return false;
      const Id merge = op.operands[0];
      const Id next_trip = op.operands[1];
      return &op + 1 != last || !branches || merge == next_trip || merge == block.label ||
             !labels.contains(merge) || !labels.contains(next_trip);
    });
  }
}

// DPC++ says which accesses cannot alias, in a way that the validator refuses. Those are only
// hints.
void drop_alias_hints(Module& module) {
  static const std::map<spv::Op, std::size_t> kMaskOperand{
      {spv::OpLoad, 1}, {spv::OpStore, 2}, {spv::OpCopyMemory, 2}, {spv::OpCopyMemorySized, 3}};
  const auto drop_from = [](Op& op) {
    const auto mask = kMaskOperand.find(op.code);
    if (mask == kMaskOperand.end() || op.operands.size() <= mask->second) return;
    for (const auto hint :
         {spv::MemoryAccessAliasScopeINTELMaskMask, spv::MemoryAccessNoAliasINTELMaskMask}) {
      if ((op.operands[mask->second] & hint) == 0) continue;
      op.operands[mask->second] &= ~hint;
      op.operands.pop_back();
      op.uses.pop_back();
    }
  };
  for (Function& function : module.functions) for_each_op(function, drop_from);
  std::erase_if(module.decorations, [](const Op& op) {
    return (op.code == spv::OpDecorate || op.code == spv::OpDecorateId) &&
           (op.operands[1] == spv::DecorationAliasScopeINTEL ||
            op.operands[1] == spv::DecorationNoAliasINTEL);
  });
}

std::unordered_set<Id> find_used_ids(const Module& module, std::vector<Id> waiting) {
  const Definitions definitions(module);
  std::unordered_set<Id> used;

  const auto follow = [&](const Op& op) {
    used.insert(op.result);
    waiting.insert(waiting.end(), op.uses.begin(), op.uses.end());
  };
  for (const Op& mode : module.execution_modes) follow(mode);
  for (const Op& op : module.decorations) {
    if (op.code == spv::OpDecorateId)
      waiting.insert(waiting.end(), op.uses.begin() + 1, op.uses.end());
  }
  std::unordered_set<Id> outside_functions;
  for (const Op& op : module.globals) outside_functions.insert(op.result);
  for (const Function& function : module.functions) outside_functions.insert(function.id());
  while (!waiting.empty()) {
    const Id id = waiting.back();
    waiting.pop_back();
    if (outside_functions.erase(id) == 0) continue;
    if (definitions[id].code == spv::OpFunction) {
      for_each_op(definitions.function(id), follow);
    } else {
      follow(definitions[id]);
    }
  }
  return used;
}

void drop_unused(Module& module, const std::vector<Id>& roots) {
  const std::unordered_set<Id> used = find_used_ids(module, roots);
  const auto is_unused = [&](const Op& op) {
    return op.code != spv::OpSource &&
           !used.contains(op.result != 0 || op.operands.empty() ? op.result : op.operands[0]);
  };
  std::erase_if(module.functions,
                [&](const Function& function) { return is_unused(function.head); });
  std::erase_if(module.globals, is_unused);
  std::erase_if(module.names, is_unused);
  std::erase_if(module.decorations, is_unused);
}

void drop_bad_decorations(Module& module) {
  std::set<std::pair<spv::Op, Words>> seen;
  std::erase_if(module.decorations, [&](const Op& op) {
    const bool exports_entry = op.code == spv::OpDecorate &&
                               op.operands[0] == entry_function(module) &&
                               op.operands[1] == spv::DecorationLinkageAttributes;
    return exports_entry || !seen.emplace(op.code, op.operands).second;
  });
}

}  // namespace

void list_interface(Module& module) {
  Words& operands = module.entry_points.at(0).operands;
  const std::string name = string_at(operands, 2);
  operands.resize(2);
  append_string(operands, name);
  for (const Op& op : module.globals) {
    if (op.code != spv::OpVariable) continue;
    if (module.version >= kVersion1_4 || op.operands[0] == spv::StorageClassInput ||
        op.operands[0] == spv::StorageClassOutput) {
      operands.push_back(op.result);
    }
  }
}

void normalize_shader(Module& module, const std::string& entry, std::uint32_t execution_model,
                      std::vector<Id> roots) {
  // Mesh shaders have one model in NVIDIA's extension and another in the common one.
  constexpr std::uint32_t kToCommonMeshModel = 97;
  std::erase_if(module.entry_points, [&](const Op& op) {
    const bool is_nvidias =
        op.operands[0] == spv::ExecutionModelTaskNV || op.operands[0] == spv::ExecutionModelMeshNV;
    return op.operands[0] + (is_nvidias ? kToCommonMeshModel : 0) != execution_model;
  });
  keep_entry_point(module, entry);
  expand_decoration_groups(module);
  roots.insert(roots.end(), module.entry_points[0].uses.begin(), module.entry_points[0].uses.end());
  for (const Op& op : module.decorations) {
    if (op.code == spv::OpDecorate && op.operands[1] == spv::DecorationBuiltIn &&
        op.operands[2] == spv::BuiltInWorkgroupSize) {
      roots.push_back(op.operands[0]);
    }
  }
  drop_unused(module, roots);
  list_interface(module);
}

void normalize(Module& module, const std::string& kernel) {
  keep_entry_point(module, kernel);
  skip_entry_wrapper(module, kernel);
  expand_decoration_groups(module);
  for (Function& function : module.functions) {
    if (function.blocks.empty()) continue;
    // PoCL must inline whatever reads an id or waits at a barrier, and cannot once the translator
    // has copied this hint to each call.
    function.head.operands[0] &= ~spv::FunctionControlDontInlineMask;
    order_blocks(function);
    drop_bad_merges(function);
    prune_phis(function);
  }
  drop_alias_hints(module);
  drop_unused(module, {entry_function(module)});
  drop_bad_decorations(module);
  std::stable_partition(module.functions.begin(), module.functions.end(),
                        [](const Function& function) { return function.blocks.empty(); });
  list_interface(module);
}

}  // namespace warpglass::isa::spirv
