#include "isa/spirv/dimensions.h"

#include <optional>

namespace warpglass::isa::spirv {
namespace {

// Empty unless `op` takes a computed dimension of a built-in.
std::optional<std::uint64_t> answer_beyond(const Op& op, const Definitions& original) {
  if (op.code != spv::OpVectorExtractDynamic) return std::nullopt;
  const Op& vector = original[op.operands[0]];
  if (vector.code != spv::OpLoad || original[vector.type].operands[1] != 3) return std::nullopt;
  const Op* built_in = original.decoration(vector.operands[0], spv::DecorationBuiltIn);
  if (built_in == nullptr) return std::nullopt;
  const std::uint32_t which = built_in->operands[2];
  return which == spv::BuiltInGlobalSize || which == spv::BuiltInWorkgroupSize ||
                 which == spv::BuiltInEnqueuedWorkgroupSize || which == spv::BuiltInNumWorkgroups
             ? 1
             : 0;
}

// `op` keeps its result and its place, so that probes still find it.
void bound(Code& code, const Definitions& original, Op& op, std::uint64_t beyond) {
  Builder& builder = code.builder();
  const Id dimension = op.operands[1];
  const Op& type = original.type_of(dimension);
  const auto number = [&](std::uint64_t value) {
    return builder.constant(type.operands[0], value);
  };
  const Id exists = code.value(spv::OpULessThan, builder.bool_type(), {dimension, number(3)});
  const Id safe = code.value(spv::OpSelect, type.result, {exists, dimension, number(0)});
  const Id element = code.value(op.code, op.type, {op.operands[0], safe});
  op.code = spv::OpSelect;
  op.operands = {exists, element, builder.constant(original[op.type].operands[0], beyond)};
}

}  // namespace

void bound_dimensions(Builder& builder, const Definitions& original) {
  for (Function& function : builder.module().functions) {
    for (Block& block : function.blocks) {
      Code code(builder);
      for (Op& op : block.ops) {
        if (const auto beyond = answer_beyond(op, original)) bound(code, original, op, *beyond);
        code.append(std::move(op));
      }
      block.ops = std::move(code.take().at(0).ops);
    }
  }
}

}  // namespace warpglass::isa::spirv
