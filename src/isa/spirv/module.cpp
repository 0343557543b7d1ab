#include "isa/spirv/module.h"

#include <algorithm>
#include <cstring>
#include <set>
#include <utility>

#include "base/error.h"

namespace warpglass::isa::spirv {
namespace {

base::Error undefined(Id id) {
  return base::Error("the SPIR-V module uses %" + std::to_string(id) + " without defining it");
}

bool has_model(const Module& module, std::size_t operand, std::uint32_t model) {
  return std::ranges::any_of(module.preamble, [&](const Op& op) {
    return op.code == spv::OpMemoryModel && op.operands[operand] == model;
  });
}

}  // namespace

std::uint32_t Module::address_bits() const {
  return has_model(*this, 0, spv::AddressingModelPhysical32) ? 32 : 64;
}

bool Module::is_shader() const {
  return has_model(*this, 1, spv::MemoryModelGLSL450) ||
         has_model(*this, 1, spv::MemoryModelSimple) || has_vulkan_memory_model();
}

bool Module::has_vulkan_memory_model() const {
  return has_model(*this, 1, spv::MemoryModelVulkan);
}

const Function& Module::function(Id id) const {
  for (const Function& candidate : functions) {
    if (candidate.id() == id) return candidate;
  }
  throw undefined(id);
}

Function& Module::function(Id id) {
  return const_cast<Function&>(std::as_const(*this).function(id));
}

Annotations::Annotations(const Module& module) {
  for (const Op& op : module.decorations) {
    const Words& words = op.operands;
    if (op.code == spv::OpDecorate) decorations_.try_emplace({words[0], kWhole, words[1]}, &op);
    if (op.code == spv::OpMemberDecorate)
      decorations_.try_emplace({words[0], words[1], words[2]}, &op);
  }
  for (const Op& op : module.names) {
    if (op.code == spv::OpName) names_.try_emplace(op.operands[0], &op);
  }
}

const Op* Annotations::decoration(Id target, spv::Decoration kind) const {
  return decoration(target, kWhole, kind);
}

const Op* Annotations::decoration(Id structure, std::size_t member, spv::Decoration kind) const {
  const auto found = decorations_.find({structure, member, kind});
  return found != decorations_.end() ? found->second : nullptr;
}

std::string Annotations::name_of(Id id) const {
  if (const Op* linkage = decoration(id, spv::DecorationLinkageAttributes)) {
    return string_at(linkage->operands, 2);
  }
  const auto found = names_.find(id);
  return found != names_.end() ? string_at(found->second->operands, 1) : std::string();
}

Definitions::Definitions(const Module& module) : Annotations(module) {
  const bool is_shader = module.is_shader();
  const auto add = [&](const Op& op) {
    if (op.result == 0) return;
    ops_[op.result] = &op;
    note_root(op, is_shader);
  };
  for (const Op& op : module.preamble) add(op);
  for (const Op& op : module.globals) {
    add(op);
    if (op.code == spv::OpVariable && op.operands[0] == spv::StorageClassWorkgroup)
      shared_variables_.push_back(op.result);
  }
  std::ranges::sort(shared_variables_);
  for (const Function& function : module.functions) {
    functions_[function.id()] = &function;
    for_each_op(function, add);
  }
}

// In a valid module a pointer comes before those made from it, so no chain needs a walk.
void Definitions::note_root(const Op& op, bool is_shader) {
  const bool is_cast = op.code == spv::OpPtrCastToGeneric || op.code == spv::OpBitcast ||
                       op.code == spv::OpPtrAccessChain || op.code == spv::OpInBoundsPtrAccessChain;
  const bool is_step = op.code == spv::OpAccessChain || op.code == spv::OpInBoundsAccessChain ||
                       op.code == spv::OpCopyObject;
  if (!is_step && (is_shader || !is_cast)) return;
  const auto source = ops_.find(op.operands[0]);
  const auto type = source != ops_.end() ? ops_.find(source->second->type) : ops_.end();
  if (type == ops_.end() || type->second->code != spv::OpTypePointer) return;
  roots_.emplace(op.result, root_of(op.operands[0]));
}

Id Definitions::root_of(Id pointer) const {
  const auto found = roots_.find(pointer);
  return found != roots_.end() ? found->second : pointer;
}

std::size_t Definitions::shared_variables_before(Id variable) const {
  return std::ranges::lower_bound(shared_variables_, variable) - shared_variables_.begin();
}

const Function& Definitions::function(Id id) const {
  const auto found = functions_.find(id);
  if (found == functions_.end()) throw undefined(id);
  return *found->second;
}

const Op& Definitions::operator[](Id id) const {
  const auto found = ops_.find(id);
  if (found == ops_.end()) throw undefined(id);
  return *found->second;
}

std::string string_at(std::span<const std::uint32_t> words, std::size_t first) {
  if (first >= words.size()) return {};
  const auto* text = reinterpret_cast<const char*>(&words[first]);
  return {text, strnlen(text, words.subspan(first).size_bytes())};
}

void append_string(Words& words, std::string_view text) {
  const std::size_t first = words.size();
  words.resize(first + text.size() / sizeof words[0] + 1);
  std::memcpy(&words[first], text.data(), text.size());
}

std::vector<std::size_t> target_operands(const Op& terminator) {
  if (terminator.code == spv::OpBranch) return {0};
  if (terminator.code == spv::OpBranchConditional) return {1, 2};
  if (terminator.code != spv::OpSwitch) return {};
  // After the selector and the default, each case is a value of one or two words and a label.
  std::vector<std::size_t> places{1};
  const std::size_t cases = terminator.uses.size() - 2;
  for (std::size_t i = 1; i <= cases; ++i) {
    places.push_back(1 + i * (terminator.operands.size() - 2) / cases);
  }
  return places;
}

bool ends_lane(const Op& op) {
  constexpr std::uint32_t kEmitMeshTasks = 5294;  // Older headers lack it.
  return op.code == spv::OpKill || op.code == spv::OpTerminateInvocation ||
         op.code == spv::OpDemoteToHelperInvocationEXT || op.code == spv::OpIgnoreIntersectionKHR ||
         op.code == spv::OpTerminateRayKHR || op.code == kEmitMeshTasks;
}

std::vector<Id> successors(const Block& block) {
  std::vector<Id> labels;
  std::set<Id> seen;
  for (const std::size_t place : target_operands(block.ops.back())) {
    const Id label = block.ops.back().operands[place];
    if (seen.insert(label).second) labels.push_back(label);
  }
  return labels;
}

}  // namespace warpglass::isa::spirv
