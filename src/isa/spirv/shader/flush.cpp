#include "isa/spirv/shader/flush.h"

#include <algorithm>

#include "isa/spirv/clock.h"
#include "isa/spirv/flush.h"
#include "isa/spirv/lane_ids.h"

namespace warpglass::isa::spirv {
namespace {

// A frame has thousands of draws, each with a buffer for each stage.
constexpr std::uint32_t kShardsInDraw = 16;

Id subgroup_scope(Builder& builder) {
  builder.require(spv::CapabilityGroupNonUniform);
  builder.require(spv::CapabilityGroupNonUniformArithmetic);
  builder.module().version = std::max(builder.module().version, kVersion1_3);
  return builder.constant(32, spv::ScopeSubgroup);
}

// Sums of 64 bits take a feature of their own, so this adds up pieces that cannot overflow 32.
Id sum_over_subgroup(WordCode& code, Id count, std::uint32_t bits) {
  constexpr std::uint32_t kPieceBits = 22;
  Builder& builder = code.builder();
  const Id half = builder.int_type(32);
  Id sum = code.number(0);
  for (std::uint32_t shift = 0; shift < bits; shift += kPieceBits) {
    const Id rest = code.compute(spv::OpShiftRightLogical, count, code.number(shift));
    const Id piece = code.compute(spv::OpBitwiseAnd, rest, code.number((1U << kPieceBits) - 1));
    const Id total = code.value(spv::OpGroupNonUniformIAdd, half,
                                {subgroup_scope(builder), spv::GroupOperationReduce,
                                 code.value(spv::OpUConvert, half, {piece})});
    sum = code.add(
        sum, code.compute(spv::OpShiftLeftLogical, code.widen(total, 32), code.number(shift)));
  }
  return sum;
}

}  // namespace

wire::CounterLayout shader_layout_for(std::size_t counters, wire::Stage stage) {
  wire::CounterLayout layout = layout_for(counters);
  if (stage != wire::Stage::compute) layout.shards = std::min(layout.shards, kShardsInDraw);
  return layout;
}

// A group's first lane speaks for it, so that most warps of a simple kernel have nothing to flush.
void ShaderFlush::start(WordCode& code) const {
  for (std::size_t i = 0; i < counting_.counters().size(); ++i) {
    if (counting_.counters()[i].site != Site::entry) continue;
    if (stage_ != wire::Stage::compute) return counting_.count(code, i);
    const Id is_first = code.is_zero(lane_index(code));
    const Id lanes = code.select(is_first, product(code, group_size(code)), code.number(0));
    code.store(counting_.pointers()[i],
               code.value(spv::OpUConvert, code.builder().int_type(32), {lanes}));
  }
}

// Any will do, so a stage without groups lets the clock choose.
Id ShaderFlush::shard(WordCode& code) const {
  if (stage_ == wire::Stage::compute)
    return flatten(code, group_id(code), {code.number(5), code.number(5)});
  if (!target_.has_clock) return code.number(0);
  return code.compute(spv::OpShiftRightLogical, read_clock(code), code.number(3));
}

void ShaderFlush::add_to_buffer(WordCode& code, std::size_t counter, Id amount) const {
  const wire::CounterLayout layout = shader_layout_for(counting_.counters().size(), stage_);
  const Id own = code.compute(spv::OpBitwiseAnd, shard(code), code.number(layout.shards - 1));
  const Id word = code.add(code.multiply(own, code.number(layout.stride)), code.number(counter));
  code.add_atomically(code.global_word(finder_.find(code), word), amount,
                      target_.has_int64_atomics);
}

void ShaderFlush::flush(WordCode& code, std::size_t counter) const {
  Builder& builder = code.builder();
  const std::uint32_t bits = counting_.bits_of(counter);
  const Id pointer = counting_.pointers()[counter];
  const Id count = code.widen(code.value(spv::OpLoad, builder.int_type(bits), {pointer}), bits);
  code.store(pointer, builder.constant(bits, 0));
  code.when(code.is_not_zero(count), [&] {
    const bool is_alone =
        stage_ == wire::Stage::compute && counting_.counters()[counter].site == Site::entry;
    if (!target_.has_subgroup_sums || is_alone) return add_to_buffer(code, counter, count);
    const Id sum = sum_over_subgroup(code, count, bits);
    const Id is_chosen =
        code.value(spv::OpGroupNonUniformElect, builder.bool_type(), {subgroup_scope(builder)});
    code.when(is_chosen, [&] { add_to_buffer(code, counter, sum); });
  });
}

void ShaderFlush::write(WordCode& code) const {
  const auto flush_all = [&] {
    for (std::size_t i = 0; i < counting_.counters().size(); ++i) flush(code, i);
  };
  scope_.is_whole() ? flush_all() : code.when(is_in_scope(code, scope_), flush_all);
}

}  // namespace warpglass::isa::spirv
