#include "isa/spirv/lane_variables.h"

#include <algorithm>

namespace warpglass::isa::spirv {

Id LaneVariables::add(Id function, Id type) {
  if (builder_.is_shader()) return builder_.global_variable(storage(), type);
  const Id pointer_type = builder_.pointer_type(spv::StorageClassFunction, type);
  const Id pointer = builder_.module().new_id();
  variables_[function].push_back(
      {spv::OpVariable, pointer_type, pointer, {spv::StorageClassFunction}});
  return pointer;
}

void LaneVariables::add_callers(std::set<Id>& functions) const {
  const Kernel& kernel = decoded_.kernel;
  std::map<Id, std::vector<Id>> callers;
  for (const warpglass::Block& block : kernel.blocks) {
    if (!block.callee) continue;
    const Id callee = decoded_.origins[kernel.functions[*block.callee].entry].function;
    callers[callee].push_back(decoded_.origins[block.id].function);
  }
  for (std::vector<Id> pending(functions.begin(), functions.end()); !pending.empty();) {
    const Id callee = pending.back();
    pending.pop_back();
    for (const Id caller : callers[callee]) {
      if (functions.insert(caller).second) pending.push_back(caller);
    }
  }
}

std::map<Id, Id> LaneVariables::add_shared_with(std::set<Id> users, Id type) {
  users.insert(entry());
  add_callers(users);
  std::map<Id, Id> pointers;
  if (builder_.is_shader()) {
    const Id variable = add(entry(), type);
    for (const Id id : users) pointers[id] = variable;
    return pointers;
  }
  for (const Id id : users) {
    Function& function = *builder_.own_function(id);
    pointers[id] = id == entry()
                       ? add(id, type)
                       : builder_.add_parameter(
                             function, builder_.pointer_type(spv::StorageClassFunction, type));
    drop_purity(function);
  }
  for (const auto& [id, pointer] : pointers) {
    for_each_op(*builder_.own_function(id), [&, passed = pointer](Op& op) {
      if (op.code == spv::OpFunctionCall && pointers.contains(op.operands[0]))
        op.operands.push_back(passed);
    });
  }
  return pointers;
}

void LaneVariables::declare(Code start) {
  for (const auto& [function, variables] : variables_) {
    std::vector<Op>& ops = builder_.own_function(function)->blocks[0].ops;
    ops.insert(ops.begin(), variables.begin(), variables.end());
  }
  std::vector<Op>& ops = builder_.own_function(entry())->blocks[0].ops;
  const auto after_variables =
      std::find_if(ops.begin(), ops.end(), [](const Op& op) { return op.code != spv::OpVariable; });
  const std::vector<Op> first = start.take().at(0).ops;
  ops.insert(after_variables, first.begin(), first.end());
}

}  // namespace warpglass::isa::spirv
