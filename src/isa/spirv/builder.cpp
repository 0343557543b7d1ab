#include "isa/spirv/builder.h"

#include <algorithm>
#include <utility>

namespace warpglass::isa::spirv {

Builder::Builder(Module& module) : module_(module), is_shader_(module.is_shader()) {
  for (const Op& op : module.globals) {
    declared_.emplace(std::tuple(op.code, op.type, op.operands), op.result);
  }
  for (Function& function : module.functions) own_functions_[function.id()] = &function;
}

Function* Builder::own_function(Id id) const {
  const auto found = own_functions_.find(id);
  return found != own_functions_.end() ? found->second : nullptr;
}

bool Builder::has(spv::Capability capability) const {
  return std::any_of(module_.preamble.begin(), module_.preamble.end(), [&](const Op& op) {
    return op.code == spv::OpCapability && op.operands[0] == capability;
  });
}

void Builder::require(spv::Capability capability) {
  if (has(capability)) return;
  module_.preamble.insert(module_.preamble.begin(), {spv::OpCapability, 0, 0, {capability}});
}

void Builder::require(std::string_view extension) {
  Op declaration{spv::OpExtension};
  append_string(declaration.operands, extension);
  std::vector<Op>& ops = module_.preamble;
  const auto is_same = [&](const Op& op) {
    return op.code == spv::OpExtension && op.operands == declaration.operands;
  };
  if (std::ranges::any_of(ops, is_same)) return;
  ops.insert(std::ranges::find_if(ops, [](const Op& op) { return op.code != spv::OpCapability; }),
             declaration);
}

void Builder::decorate(Id target, spv::Decoration kind, const Words& operands) {
  Op decoration{spv::OpDecorate, 0, 0, {target, kind}};
  decoration.operands.insert(decoration.operands.end(), operands.begin(), operands.end());
  module_.decorations.push_back(std::move(decoration));
}

Id Builder::declare(spv::Op code, Id result_type, const Words& operands) {
  Id& id = declared_[{code, result_type, operands}];
  if (id == 0) {
    id = module_.new_id();
    module_.globals.push_back({code, result_type, id, operands});
  }
  return id;
}

Id Builder::int_type(std::uint32_t bits) {
  if (bits == 8) require(spv::CapabilityInt8);
  if (bits == 16) require(spv::CapabilityInt16);
  if (bits == 64) require(spv::CapabilityInt64);
  return type(spv::OpTypeInt, {bits, 0});
}

Id Builder::pointer_type(spv::StorageClass storage, Id pointee) {
  return type(spv::OpTypePointer, {storage, pointee});
}

Id Builder::array_type(Id element, std::uint32_t size) {
  return type(spv::OpTypeArray, {element, constant(32, size)});
}

Id Builder::constant(std::uint32_t bits, std::uint64_t value) {
  Words words{static_cast<std::uint32_t>(value)};
  if (bits == 64) words.push_back(static_cast<std::uint32_t>(value >> 32));
  return declare(spv::OpConstant, int_type(bits), words);
}

Id Builder::global_variable(spv::StorageClass storage, Id pointee) {
  const Id pointer = pointer_type(storage, pointee);
  module_.globals.push_back({spv::OpVariable, pointer, module_.new_id(), {storage}});
  return module_.globals.back().result;
}

Id Builder::built_in(spv::BuiltIn which, std::string_view name, Id type) {
  for (const Op& op : module_.decorations) {
    if (op.code == spv::OpDecorate && op.operands[1] == spv::DecorationBuiltIn &&
        op.operands[2] == which) {
      return op.operands[0];
    }
  }
  const Id variable = global_variable(spv::StorageClassInput, type);
  if (!is_shader_) {
    // Drivers know a built-in by the name under which the translator imports it.
    import_as(variable, "__spirv_BuiltIn" + std::string(name));
    decorate(variable, spv::DecorationConstant);
  }
  decorate(variable, spv::DecorationBuiltIn, {which});
  return variable;
}

Id Builder::held_by(Id variable) const {
  const auto global = [&](Id id) { return std::ranges::find(module_.globals, id, &Op::result); };
  return global(global(variable)->type)->operands.at(1);
}

void Builder::import_as(Id id, std::string_view name) {
  Words linkage{id, spv::DecorationLinkageAttributes};
  append_string(linkage, name);
  linkage.push_back(spv::LinkageTypeImport);
  require(spv::CapabilityLinkage);
  module_.decorations.push_back({spv::OpDecorate, 0, 0, linkage});
}

Id Builder::import_function(const std::string& name, Id result_type) {
  Id& id = imported_[name];
  if (id != 0) return id;
  const Annotations annotations(module_);
  for (const Function& function : module_.functions) {
    if (function.blocks.empty() && annotations.name_of(function.id()) == name)
      return id = function.id();
  }
  id = module_.new_id();
  import_as(id, name);
  const Id signature = type(spv::OpTypeFunction, {result_type});
  add_function({{spv::OpFunction, result_type, id, {spv::FunctionControlMaskNone, signature}}});
  return id;
}

void Builder::finish() {
  own_functions_.clear();
  std::vector<Function>& all = module_.functions;
  for (Function& function : std::exchange(functions_, {})) {
    all.insert(function.blocks.empty() ? all.begin() : all.end(), std::move(function));
  }
}

Id Builder::add_parameter(Function& function, Id parameter_type) {
  function.parameters.push_back({spv::OpFunctionParameter, parameter_type, module_.new_id()});
  Words signature{function.head.type};
  for (const Op& parameter : function.parameters) signature.push_back(parameter.type);
  function.head.operands[1] = type(spv::OpTypeFunction, signature);
  return function.parameters.back().result;
}

Id Code::value(spv::Op code, Id type, Words operands) {
  const Id result = builder_.module().new_id();
  append({code, type, result, std::move(operands)});
  return result;
}

void Code::effect(spv::Op code, Words operands) {
  append({code, 0, 0, std::move(operands)});
}

void Code::branch(Id condition, Id if_true, Id if_false, Id after) {
  if (builder_.is_shader()) effect(spv::OpSelectionMerge, {after, spv::SelectionControlMaskNone});
  effect(spv::OpBranchConditional, {condition, if_true, if_false});
}

void Code::when(Id condition, const std::function<void()>& body) {
  const Id inside = builder_.module().new_id();
  const Id after = builder_.module().new_id();
  branch(condition, inside, after, after);
  blocks_.push_back({inside});
  body();
  effect(spv::OpBranch, {after});
  blocks_.push_back({after});
}

void Code::either(Id condition, const std::function<void()>& then,
                  const std::function<void()>& otherwise) {
  Module& module = builder_.module();
  const Id first = module.new_id();
  const Id second = module.new_id();
  const Id after = module.new_id();
  branch(condition, first, second, after);
  for (const Id arm : {first, second}) {
    blocks_.push_back({arm});
    arm == first ? then() : otherwise();
    effect(spv::OpBranch, {after});
  }
  blocks_.push_back({after});
}

}  // namespace warpglass::isa::spirv
