#include "isa/spirv/values.h"

#include <algorithm>

#include "isa/spirv/shader/addresses.h"

namespace warpglass::isa::spirv {
namespace {

constexpr std::uint32_t kUndefinedComponent = 0xffffffff;

Id bits_of(WordCode& code, Id scalar, const Op& type) {
  if (type.code == spv::OpTypeBool) return code.select(scalar, code.number(1), code.number(0));
  const std::uint32_t bits = type.operands[0];
  if (type.code == spv::OpTypeFloat || type.operands[1] != 0)
    scalar = code.value(spv::OpBitcast, code.builder().int_type(bits), {scalar});
  return code.widen(scalar, bits);
}

bool is_number(const Op& type) {
  return type.code == spv::OpTypeBool || type.code == spv::OpTypeInt ||
         type.code == spv::OpTypeFloat || type.code == spv::OpTypeVector;
}

// The translator takes no OpConstantNull of a scalar.
Op zero_of(const Op& type, Id result) {
  if (type.code == spv::OpTypeVector) return {spv::OpConstantNull, type.result, result};
  if (type.code == spv::OpTypeBool) return {spv::OpConstantFalse, type.result, result};
  return {spv::OpConstant, type.result, result, Words((type.operands[0] + 31) / 32, 0)};
}

}  // namespace

Id address_of(WordCode& code, const Definitions& original, const AddressOperands& operands,
              MemorySpace space) {
  Id pointer = operands.pointer;
  const Op& type = original.type_of(pointer);
  if (code.builder().is_shader()) return address_in_shader(code, original, pointer);
  // A GPU marks the generic form of a shared address, so that it differs from the named one.
  if (type.operands[0] == spv::StorageClassGeneric && space == MemorySpace::shared) {
    const Id named = code.builder().pointer_type(spv::StorageClassWorkgroup, type.operands[1]);
    pointer = code.value(spv::OpGenericCastToPtr, named, {pointer});
  }
  const Id start = code.value(spv::OpConvertPtrToU, code.word(), {pointer});
  if (operands.index == 0) return start;
  const Id index = code.widen(operands.index, original.type_of(operands.index).operands[0]);
  const Id address = code.add(start, code.multiply(index, code.number(operands.stride)));
  if (code.builder().module().address_bits() == 64) return address;
  return code.compute(spv::OpBitwiseAnd, address, code.number(UINT32_MAX));
}

std::vector<Id> elements_of(WordCode& code, const Definitions& original, Id value, Id type) {
  const Op& whole = original[type];
  if (whole.code != spv::OpTypeVector) return {bits_of(code, value, whole)};
  const Op& part = original[whole.operands[0]];
  std::vector<Id> elements;
  elements.reserve(whole.operands[1]);
  for (std::uint32_t i = 0; i < whole.operands[1]; ++i) {
    elements.push_back(
        bits_of(code, code.value(spv::OpCompositeExtract, part.result, {value, i}), part));
  }
  return elements;
}

std::vector<Id> pack(WordCode& code, const std::vector<Id>& elements, const ValueShape& shape) {
  std::vector<Id> words;
  for (std::uint32_t i = 0; i < elements.size(); ++i) {
    const std::uint32_t shift = i * shape.element_bytes() * 8 % 64;
    if (shift == 0) {
      words.push_back(elements[i]);
    } else {
      words.back() = code.join(words.back(), elements[i], shift);
    }
  }
  return words;
}

Id any_passes(WordCode& code, const std::vector<Id>& elements, std::uint64_t mask,
              std::uint64_t bits) {
  Id any = 0;
  for (const Id element : elements) {
    const Id masked = code.compute(spv::OpBitwiseAnd, element, code.number(mask));
    const Id passes = code.test(spv::OpIEqual, masked, code.number(bits));
    any = any == 0 ? passes : code.test(spv::OpLogicalOr, any, passes);
  }
  return any;
}

void define_all_values(Module& module, const Definitions& original) {
  const auto is_undefined = [&](const Op& op) {
    return op.code == spv::OpUndef && is_number(original[op.type]);
  };
  for (Op& op : module.globals) {
    if (is_undefined(op)) op = zero_of(original[op.type], op.result);
  }
  for (Function& function : module.functions) {
    for_each_op(function, [&](Op& op) {
      if (is_undefined(op)) {
        module.globals.push_back(zero_of(original[op.type], op.result));
        op = {spv::OpNop};
      }
      if (op.code != spv::OpVectorShuffle) return;
      // The second vector of such a shuffle is as a rule undefined itself.
      const std::uint32_t start_of_second = original.type_of(op.operands[0]).operands[1];
      std::replace(op.operands.begin() + 2, op.operands.end(), kUndefinedComponent,
                   start_of_second);
    });
    for (Block& block : function.blocks) {
      std::erase_if(block.ops, [](const Op& op) { return op.code == spv::OpNop; });
    }
  }
}

}  // namespace warpglass::isa::spirv
