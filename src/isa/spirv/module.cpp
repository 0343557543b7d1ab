#include "isa/spirv/module.h"

#include <algorithm>
#include <cstring>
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

const Op* Module::decoration(Id target, spv::Decoration kind) const {
  for (const Op& op : decorations) {
    if (op.code == spv::OpDecorate && op.operands[0] == target && op.operands[1] == kind)
      return &op;
  }
  return nullptr;
}

const Op* Module::decoration(Id structure, std::size_t member, spv::Decoration kind) const {
  for (const Op& op : decorations) {
    if (op.code == spv::OpMemberDecorate && op.operands[0] == structure &&
        op.operands[1] == member && op.operands[2] == kind)
      return &op;
  }
  return nullptr;
}

std::string Module::name_of(Id id) const {
  if (const Op* linkage = decoration(id, spv::DecorationLinkageAttributes)) {
    return string_at(linkage->operands, 2);
  }
  for (const Op& op : names) {
    if (op.code == spv::OpName && op.operands[0] == id) return string_at(op.operands, 1);
  }
  return {};
}

Definitions::Definitions(const Module& module) {
  const auto add = [this](const Op& op) {
    if (op.result != 0) ops_[op.result] = &op;
  };
  for (const Op& op : module.preamble) add(op);
  for (const Op& op : module.globals) add(op);
  for (const Function& function : module.functions) for_each_op(function, add);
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
  for (const std::size_t place : target_operands(block.ops.back())) {
    const Id label = block.ops.back().operands[place];
    if (std::find(labels.begin(), labels.end(), label) == labels.end()) labels.push_back(label);
  }
  return labels;
}

}  // namespace warpglass::isa::spirv
