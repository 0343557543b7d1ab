#include "isa/spirv/word_code.h"

namespace warpglass::isa::spirv {

Id WordCode::join(Id low, Id high, std::uint32_t shift) {
  return compute(spv::OpBitwiseOr, low, compute(spv::OpShiftLeftLogical, high, number(shift)));
}

Id WordCode::widen(Id integer, std::uint32_t bits) {
  return bits == 64 ? integer : value(spv::OpUConvert, word(), {integer});
}

Id WordCode::load_volatile(Id pointer) {
  return value(spv::OpLoad, word(), {pointer, spv::MemoryAccessVolatileMask});
}

void WordCode::store_volatile(Id pointer, Id stored) {
  effect(spv::OpStore, {pointer, stored, spv::MemoryAccessVolatileMask});
}

Id WordCode::global_pointer_type() const {
  return builder().is_shader() ? word() : pointer_to(spv::StorageClassCrossWorkgroup);
}

Id WordCode::global_word(Id words, Id index) {
  if (builder().is_shader()) return add(words, multiply(index, number(sizeof(std::uint64_t))));
  return value(spv::OpInBoundsPtrAccessChain, pointer_to(spv::StorageClassCrossWorkgroup),
               {words, index});
}

Id WordCode::global_half(Id words, std::uint32_t index) {
  if (builder().is_shader()) return add(words, number(index * sizeof(std::uint32_t)));
  const Id type = builder().pointer_type(spv::StorageClassCrossWorkgroup, builder().int_type(32));
  const Id halves = value(spv::OpBitcast, type, {words});
  return value(spv::OpInBoundsPtrAccessChain, type, {halves, number(index)});
}

Id WordCode::usable(Id global_pointer, std::uint32_t bits) {
  if (!builder().is_shader()) return global_pointer;
  const Id type =
      builder().pointer_type(spv::StorageClassPhysicalStorageBuffer, builder().int_type(bits));
  return value(spv::OpConvertUToPtr, type, {global_pointer});
}

Words WordCode::with_access(Words operands, std::uint32_t bits, std::uint32_t access) const {
  if (builder().is_shader()) {
    operands.insert(operands.end(), {access | spv::MemoryAccessAlignedMask, bits / 8});
  } else if (access != 0) {
    operands.push_back(access);
  }
  return operands;
}

Id WordCode::load_global(Id pointer, spv::MemoryAccessMask access) {
  return value(spv::OpLoad, word(), with_access({usable(pointer, 64)}, 64, access));
}

void WordCode::store_global(Id pointer, Id stored) {
  effect(spv::OpStore, with_access({usable(pointer, 64), stored}, 64));
}

Id WordCode::load_half(Id words, std::uint32_t index) {
  const Words operands = with_access({usable(global_half(words, index), 32)}, 32);
  return widen(value(spv::OpLoad, builder().int_type(32), operands), 32);
}

void WordCode::store_half(Id words, std::uint32_t index, Id stored) {
  const Id half = value(spv::OpUConvert, builder().int_type(32), {stored});
  effect(spv::OpStore, with_access({usable(global_half(words, index), 32), half}, 32));
}

// Under Vulkan's memory model, the whole device as a scope takes a feature of its own.
Id WordCode::atomic_add(Id global_pointer, std::uint32_t bits, Id amount) {
  const spv::Scope scope =
      builder().module().has_vulkan_memory_model() ? spv::ScopeQueueFamily : spv::ScopeDevice;
  return value(spv::OpAtomicIAdd, builder().int_type(bits),
               {usable(global_pointer, bits), builder().constant(32, scope),
                builder().constant(32, spv::MemorySemanticsMaskNone), amount});
}

Id WordCode::add_atomically(Id global_pointer, Id amount, bool has_int64_atomics) {
  if (has_int64_atomics) {
    builder().require(spv::CapabilityInt64Atomics);
    return atomic_add(global_pointer, 64, amount);
  }
  const Id half = builder().int_type(32);
  const auto add_to_half = [&](std::uint32_t index, Id part) {
    const Id pointer = global_half(global_pointer, index);
    return atomic_add(pointer, 32, value(spv::OpUConvert, half, {part}));
  };
  // The lane whose addition wraps the low half carries into the high one.
  const Id before = widen(add_to_half(0, amount), 32);
  const Id high = compute(spv::OpShiftRightLogical, add(before, amount), number(32));
  when(is_not_zero(high), [&] { add_to_half(1, high); });
  return before;
}

void WordCode::call(Id procedure, Words arguments) {
  arguments.insert(arguments.begin(), procedure);
  value(spv::OpFunctionCall, builder().type(spv::OpTypeVoid), std::move(arguments));
}

Procedure::Procedure(Builder& builder, Inlining inlining)
    : WordCode(builder),
      function_{
          {spv::OpFunction,
           builder.type(spv::OpTypeVoid),
           builder.module().new_id(),
           {inlining == Inlining::never && !builder.is_shader() ? spv::FunctionControlDontInlineMask
                                                                : spv::FunctionControlMaskNone,
            0}}} {}

Id Procedure::finish() {
  effect(spv::OpReturn, {});
  function_.blocks = take();
  if (function_.parameters.empty())
    function_.head.operands[1] = builder().type(spv::OpTypeFunction, {function_.head.type});
  const Id id = function_.id();
  builder().add_function(std::move(function_));
  return id;
}

}  // namespace warpglass::isa::spirv
