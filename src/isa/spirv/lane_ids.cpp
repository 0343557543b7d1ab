#include "isa/spirv/lane_ids.h"

#include "base/error.h"

namespace warpglass::isa::spirv {
namespace {

Triple parts_of(WordCode& code, Id vector, std::uint32_t bits) {
  const Id size_type = code.builder().int_type(bits);
  Triple parts{};
  for (std::uint32_t i = 0; i < parts.size(); ++i) {
    parts[i] = code.widen(code.value(spv::OpCompositeExtract, size_type, {vector, i}), bits);
  }
  return parts;
}

Triple built_in(WordCode& code, spv::BuiltIn which, std::string_view name) {
  Builder& builder = code.builder();
  const std::uint32_t bits = builder.is_shader() ? 32 : builder.module().address_bits();
  const Id type = builder.type(spv::OpTypeVector, {builder.int_type(bits), 3});
  const Id variable = builder.built_in(which, name, type);
  const Id held = builder.is_shader() ? builder.held_by(variable) : type;
  const Id vector = code.value(spv::OpLoad, held, {variable});
  return parts_of(code, held == type ? vector : code.value(spv::OpBitcast, type, {vector}), bits);
}

// A constant that is marked as the size overrides the execution mode.
Triple size_of_shader(WordCode& code) {
  Builder& builder = code.builder();
  for (const Op& op : builder.module().decorations) {
    if (op.code != spv::OpDecorate || op.operands[1] != spv::DecorationBuiltIn ||
        op.operands[2] != spv::BuiltInWorkgroupSize)
      continue;
    const Id constant = op.operands[0];
    const Id type = builder.type(spv::OpTypeVector, {builder.int_type(32), 3});
    return parts_of(code, code.value(spv::OpBitcast, type, {constant}), 32);
  }
  for (const Op& mode : builder.module().execution_modes) {
    const bool has_ids = mode.operands[1] == spv::ExecutionModeLocalSizeId;
    if (!has_ids && mode.operands[1] != spv::ExecutionModeLocalSize) continue;
    const auto part = [&](std::size_t i) {
      return has_ids ? code.widen(mode.operands[i], 32) : code.number(mode.operands[i]);
    };
    return {part(2), part(3), part(4)};
  }
  throw base::Error("its module does not give the size of its groups");
}

}  // namespace

Triple group_count(WordCode& code) {
  return built_in(code, spv::BuiltInNumWorkgroups, "NumWorkgroups");
}

Triple group_id(WordCode& code) {
  return built_in(code, spv::BuiltInWorkgroupId, "WorkgroupId");
}

Triple group_size(WordCode& code) {
  if (code.builder().is_shader()) return size_of_shader(code);
  return built_in(code, spv::BuiltInWorkgroupSize, "WorkgroupSize");
}

// Intel's runtime has EnqueuedWorkgroupSize only for modules that come from OpenCL C 2.0.
Triple full_group_size(WordCode& code, const Target& target) {
  Triple size = group_size(code);
  if (!target.has_uneven_groups) return size;
  const Triple id = group_id(code);
  const Triple groups = group_count(code);
  const Triple lanes = built_in(code, spv::BuiltInGlobalSize, "GlobalSize");
  for (std::size_t i = 0; i < size.size(); ++i) {
    const Id others = code.subtract(groups[i], code.number(1));
    const Id may_be_cut = code.test(spv::OpLogicalAnd, code.is_not_zero(others),
                                    code.test(spv::OpIEqual, id[i], others));
    const Id their_size = code.compute(spv::OpUDiv, code.subtract(lanes[i], size[i]),
                                       code.select(may_be_cut, others, code.number(1)));
    size[i] = code.select(may_be_cut, their_size, size[i]);
  }
  return size;
}

Id flatten(WordCode& code, const Triple& id, const Triple& size) {
  return code.add(id[0], code.multiply(size[0], code.add(id[1], code.multiply(size[1], id[2]))));
}

Id product(WordCode& code, const Triple& size) {
  return code.multiply(size[0], code.multiply(size[1], size[2]));
}

Id group_index(WordCode& code) {
  const Triple id = group_id(code);
  return flatten(code, id, group_count(code));
}

Id lane_index(WordCode& code) {
  const Triple id = built_in(code, spv::BuiltInLocalInvocationId, "LocalInvocationId");
  return flatten(code, id, group_size(code));
}

Id is_in_scope(WordCode& code, const Scope& scope) {
  const Triple id = group_id(code);
  Id inside = code.builder().constant_true();
  for (std::size_t i = 0; i < id.size(); ++i) {
    const Range& range = scope.groups[i];
    if (range == Range{}) continue;
    const Id reached = code.test(spv::OpUGreaterThanEqual, id[i], code.number(range.first));
    const Id not_past = code.test(spv::OpULessThanEqual, id[i], code.number(range.last));
    const Id distance = code.subtract(id[i], code.number(range.first));
    const Id on_step = code.is_zero(code.compute(spv::OpUMod, distance, code.number(range.step)));
    for (const Id part : {reached, not_past, on_step})
      inside = code.test(spv::OpLogicalAnd, inside, part);
  }
  return inside;
}

}  // namespace warpglass::isa::spirv
