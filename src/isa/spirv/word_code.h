// Probes compute on 64-bit words.
#pragma once

#include "isa/spirv/builder.h"

namespace warpglass::isa::spirv {

class WordCode : public Code {
 public:
  explicit WordCode(Builder& builder) : Code(builder) {}

  Id word() const { return builder().int_type(64); }
  Id pointer_to(spv::StorageClass storage) const { return builder().pointer_type(storage, word()); }
  Id number(std::uint64_t value) const { return builder().constant(64, value); }

  Id compute(spv::Op code, Id a, Id b) { return value(code, word(), {a, b}); }
  Id add(Id a, Id b) { return compute(spv::OpIAdd, a, b); }
  Id subtract(Id a, Id b) { return compute(spv::OpISub, a, b); }
  Id multiply(Id a, Id b) { return compute(spv::OpIMul, a, b); }
  // low | high << shift
  Id join(Id low, Id high, std::uint32_t shift);
  Id widen(Id integer, std::uint32_t bits);

  Id test(spv::Op code, Id a, Id b) { return value(code, builder().bool_type(), {a, b}); }
  Id is_zero(Id a) { return test(spv::OpIEqual, a, number(0)); }
  Id is_not_zero(Id a) { return test(spv::OpINotEqual, a, number(0)); }
  Id select(Id condition, Id a, Id b) { return value(spv::OpSelect, word(), {condition, a, b}); }

  Id load(Id pointer) { return value(spv::OpLoad, word(), {pointer}); }
  Id load_volatile(Id pointer);
  void store(Id pointer, Id stored) { effect(spv::OpStore, {pointer, stored}); }
  void store_volatile(Id pointer, Id stored);
  void add_to(Id pointer, Id amount) { store(pointer, add(load(pointer), amount)); }

  // Pointers into an array of words in global memory. A shader holds them as plain addresses.
  Id global_pointer_type() const;
  Id global_word(Id words, Id index);
  Id load_global(Id pointer, spv::MemoryAccessMask access = spv::MemoryAccessMaskNone);
  void store_global(Id pointer, Id stored);
  // `index` counts halves. Both take or give a whole word.
  Id load_half(Id words, std::uint32_t index);
  void store_half(Id words, std::uint32_t index, Id stored);
  // Returns what the word held, or without `has_int64_atomics` what its low half did.
  Id add_atomically(Id global_pointer, Id amount, bool has_int64_atomics);

  void call(Id procedure, Words arguments);

 private:
  Id global_half(Id words, std::uint32_t index);
  Id usable(Id global_pointer, std::uint32_t bits);
  Words with_access(Words operands, std::uint32_t bits, std::uint32_t access = 0) const;
  Id atomic_add(Id global_pointer, std::uint32_t bits, Id amount);
};

enum class Inlining : std::uint8_t { never, drivers_choice };

// Writes a function that returns nothing.
class Procedure : public WordCode {
 public:
  Procedure(Builder& builder, Inlining inlining);

  Id parameter(Id type) { return builder().add_parameter(function_, type); }
  // Hands the function to the builder.
  Id finish();

 private:
  Function function_;
};

}  // namespace warpglass::isa::spirv
