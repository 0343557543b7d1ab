#include "isa/spirv/shader/addresses.h"

#include <vector>

#include "isa/spirv/type_layout.h"
#include "isa/spirv/values.h"

namespace warpglass::isa::spirv {
namespace {

constexpr std::uint32_t kTaskPayload = 5402;  // A storage class that older headers lack.
constexpr int kBindingShift = 48;

std::uint32_t storage_of(const Definitions& definitions, Id pointer) {
  return definitions.type_of(pointer).operands.at(0);
}

bool is_array(const Op& type) {
  return type.code == spv::OpTypeArray || type.code == spv::OpTypeRuntimeArray;
}

const Op& pointee_of(const Definitions& definitions, Id pointer) {
  return definitions[definitions.type_of(pointer).operands.at(1)];
}

// Before SPIR-V 1.3, a storage buffer is a uniform one with another decoration.
bool is_storage_buffer(const Definitions& definitions, Id pointer) {
  const Op* type = &pointee_of(definitions, definitions.root_of(pointer));
  if (is_array(*type)) type = &definitions[type->operands[0]];
  return definitions.decoration(type->result, spv::DecorationBufferBlock) != nullptr;
}

std::uint64_t start_of(const Definitions& definitions, const Op& variable) {
  const auto number = [&](spv::Decoration kind) -> std::uint64_t {
    const Op* decoration = definitions.decoration(variable.result, kind);
    return decoration != nullptr ? decoration->operands.at(2) : 0;
  };
  if (variable.operands[0] != spv::StorageClassWorkgroup) {
    constexpr std::uint64_t kBindingsInSet = 1024;
    return (1 + number(spv::DecorationDescriptorSet) * kBindingsInSet +
            number(spv::DecorationBinding))
           << kBindingShift;
  }
  return kSharedAddressStep * definitions.shared_variables_before(variable.result);
}

// `op` makes a pointer from the one at `address`.
Id add_offsets(WordCode& code, const Definitions& original, const TypeLayout& layout, const Op& op,
               Id address) {
  const Op* whole = &pointee_of(original, op.operands[0]);
  for (std::size_t i = 1; i < op.operands.size(); ++i) {
    const Id index = op.operands[i];
    if (whole->code == spv::OpTypeStruct) {
      const std::uint64_t member = layout.constant(index).value_or(0);
      address = code.add(address, code.number(layout.offset_of(*whole, member)));
      whole = &original[whole->operands.at(member)];
      continue;
    }
    const bool picks_buffer = i == 1 && holds_several_buffers(original, original[op.operands[0]]);
    const Id stride = code.number(picks_buffer ? kBufferAddressStep : layout.stride_of(*whole));
    address = code.add(
        address, code.multiply(code.widen(index, original.type_of(index).operands[0]), stride));
    whole = &original[whole->operands[0]];
  }
  return address;
}

}  // namespace

std::optional<MemorySpace> space_in_shader(const Definitions& definitions, Id pointer) {
  switch (storage_of(definitions, pointer)) {
    case spv::StorageClassInput:
    case spv::StorageClassOutput:
    case spv::StorageClassUniformConstant:
      return std::nullopt;
    case spv::StorageClassStorageBuffer:
    case spv::StorageClassPhysicalStorageBuffer:
      return MemorySpace::global;
    case spv::StorageClassUniform:
      return is_storage_buffer(definitions, pointer) ? MemorySpace::global : MemorySpace::constant;
    case spv::StorageClassPushConstant:
    case spv::StorageClassShaderRecordBufferKHR:
      return MemorySpace::constant;
    case spv::StorageClassWorkgroup:
    case kTaskPayload:
      return MemorySpace::shared;
    case spv::StorageClassImage:
      return MemorySpace::image;
    default:
      return MemorySpace::lane_private;
  }
}

bool holds_several_buffers(const Definitions& definitions, const Op& variable) {
  return variable.code == spv::OpVariable &&
         (variable.operands[0] == spv::StorageClassUniform ||
          variable.operands[0] == spv::StorageClassStorageBuffer) &&
         is_array(pointee_of(definitions, variable.result));
}

bool has_address_in_shader(const Definitions& definitions, Id pointer) {
  const std::uint32_t storage = storage_of(definitions, pointer);
  if (storage == spv::StorageClassPhysicalStorageBuffer) return true;
  return definitions[definitions.root_of(pointer)].code == spv::OpVariable &&
         (storage == spv::StorageClassStorageBuffer || storage == spv::StorageClassUniform ||
          storage == spv::StorageClassWorkgroup);
}

Id address_in_shader(WordCode& code, const Definitions& original, Id pointer) {
  if (storage_of(original, pointer) == spv::StorageClassPhysicalStorageBuffer) {
    return code.value(spv::OpConvertPtrToU, code.word(), {pointer});
  }
  const Id root = original.root_of(pointer);
  std::vector<const Op*> steps;
  for (Id id = pointer; id != root; id = steps.back()->operands[0]) steps.push_back(&original[id]);
  const TypeLayout layout(code.builder().module(), original);
  Id address = code.number(start_of(original, original[root]));
  while (!steps.empty()) {
    address = add_offsets(code, original, layout, *steps.back(), address);
    steps.pop_back();
  }
  return address;
}

}  // namespace warpglass::isa::spirv
