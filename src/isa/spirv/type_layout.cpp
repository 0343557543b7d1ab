#include "isa/spirv/type_layout.h"

#include <algorithm>

namespace warpglass::isa::spirv {
namespace {

std::uint64_t round_up(std::uint64_t value, std::uint64_t step) {
  return (value + step - 1) / step * step;
}

template <typename Value>
Value remembered(std::unordered_map<Id, Value>& known, Id id, const auto& work_out) {
  const auto found = known.find(id);
  return found != known.end() ? found->second : known.emplace(id, work_out()).first->second;
}

}  // namespace

std::uint64_t TypeLayout::offset_of(const Op& structure, std::size_t member) const {
  if (const Op* offset = definitions_.decoration(structure.result, member, spv::DecorationOffset))
    return offset->operands.at(3);
  return extent_of_members(structure, member + 1).size - size_of(structure.operands.at(member));
}

std::uint64_t TypeLayout::stride_of(const Op& whole) const {
  const Op* stride = definitions_.decoration(whole.result, spv::DecorationArrayStride);
  return stride != nullptr ? stride->operands.at(2) : size_of(whole.operands.at(0));
}

std::uint64_t TypeLayout::data_bytes_of(Id type) const {
  return remembered(data_bytes_, type, [&] { return find_data_bytes(type); });
}

std::uint64_t TypeLayout::find_data_bytes(Id id) const {
  const Op& type = definitions_[id];
  switch (type.code) {
    case spv::OpTypeVector:
    case spv::OpTypeMatrix:
      return data_bytes_of(type.operands[0]) * type.operands[1];
    case spv::OpTypeArray:
      return data_bytes_of(type.operands[0]) * constant(type.operands[1]).value_or(0);
    case spv::OpTypeStruct: {
      std::uint64_t bytes = 0;
      for (const Id member : type.operands) bytes += data_bytes_of(member);
      return bytes;
    }
    default:
      return size_of(id);
  }
}

// The arithmetic with which shaders size their arrays.
std::optional<std::uint64_t> TypeLayout::fold(const Op& op) const {
  if (op.operands.size() != 3) return std::nullopt;
  if (op.operands[0] == spv::OpCompositeExtract) {
    const Op& whole = definitions_[op.operands[1]];
    const bool is_list =
        whole.code == spv::OpSpecConstantComposite || whole.code == spv::OpConstantComposite;
    if (!is_list || op.operands[2] >= whole.operands.size()) return std::nullopt;
    return constant(whole.operands[op.operands[2]]);
  }
  const auto code = static_cast<spv::Op>(op.operands[0]);
  const bool divides = code == spv::OpUDiv || code == spv::OpSDiv;
  if (code != spv::OpIAdd && code != spv::OpISub && code != spv::OpIMul && !divides)
    return std::nullopt;
  const auto a = constant(op.operands[1]);
  const auto b = constant(op.operands[2]);
  if (!a || !b || (divides && *b == 0)) return std::nullopt;
  return divides               ? *a / *b
         : code == spv::OpIMul ? *a * *b
         : code == spv::OpIAdd ? *a + *b
                               : *a - *b;
}

std::optional<std::uint64_t> TypeLayout::constant(Id id) const {
  const Op& op = definitions_[id];
  if (op.code == spv::OpSpecConstantOp) return remembered(folded_, id, [&] { return fold(op); });
  if (op.code == spv::OpConstantNull) return 0;
  if (op.code != spv::OpConstant && op.code != spv::OpSpecConstant) return std::nullopt;
  return op.operands[0] | (op.operands.size() > 1 ? std::uint64_t{op.operands[1]} << 32 : 0);
}

TypeLayout::Extent TypeLayout::extent_of(Id id) const {
  return remembered(extents_, id, [&] { return find_extent(id); });
}

TypeLayout::Extent TypeLayout::find_extent(Id id) const {
  const Op& type = definitions_[id];
  std::uint64_t size = 1;
  if (type.code == spv::OpTypeStruct) {
    const Extent whole = extent_of_members(type, type.operands.size());
    return {round_up(whole.size, whole.alignment), whole.alignment};
  }
  if (type.code == spv::OpTypeArray) {
    const Extent element = extent_of(type.operands[0]);
    return {element.size * constant(type.operands[1]).value_or(0), element.alignment};
  }
  if (type.code == spv::OpTypeMatrix) {
    const Extent column = extent_of(type.operands[0]);
    return {column.size * type.operands[1], column.alignment};
  }
  if (type.code == spv::OpTypeVector) {
    size = size_of(type.operands[0]) * (type.operands[1] == 3 ? 4 : type.operands[1]);
  } else if (type.code == spv::OpTypeInt || type.code == spv::OpTypeFloat) {
    size = (type.operands[0] + 7) / 8;
  } else if (type.code != spv::OpTypeBool) {
    size = module_.address_bits() / 8;
  }
  return {size, std::max<std::uint64_t>(size, 1)};
}

TypeLayout::Extent TypeLayout::extent_of_members(const Op& structure, std::size_t members) const {
  const bool packed = definitions_.decoration(structure.result, spv::DecorationCPacked) != nullptr;
  Extent whole;
  for (std::size_t i = 0; i < members; ++i) {
    const Extent part = extent_of(structure.operands.at(i));
    const std::uint64_t alignment = packed ? 1 : part.alignment;
    whole = {round_up(whole.size, alignment) + part.size, std::max(whole.alignment, alignment)};
  }
  return whole;
}

}  // namespace warpglass::isa::spirv
