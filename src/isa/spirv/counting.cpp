#include "isa/spirv/counting.h"

namespace warpglass::isa::spirv {

BlockId block_of(const Kernel& kernel, const Counter& counter) {
  switch (counter.site) {
    case Site::block:
      return counter.id;
    case Site::edge:
      return kernel.edges.at(counter.id).from;
    case Site::entry:  // SPIR-V lets no branch lead to a function's first block.
      return kernel.functions[0].entry;
    default:
      return kernel.instructions.at(counter.id).block;
  }
}

Counting::Counting(LaneVariables& variables, const Decoded& decoded,
                   std::span<const Counter> counters)
    : counters_(counters), entry_(variables.entry()), is_shader_(variables.builder().is_shader()) {
  Builder& builder = variables.builder();
  const Id word = builder.int_type(64);
  std::set<Id> callees;
  for (std::size_t i = 0; i < counters.size(); ++i) {
    const Id function = decoded.origins.at(block_of(decoded.kernel, counters[i])).function;
    if (function == entry_ || is_shader_) {
      pointers_.push_back(variables.add(entry_, builder.int_type(bits_of(i))));
      continue;
    }
    pointers_.push_back(builder.module().new_id());
    slots_.emplace(i, Slot{function, static_cast<std::uint32_t>(slots_.size())});
    callees.insert(function);
  }
  if (!slots_.empty())
    arrays_ = variables.add_shared_with(callees, builder.array_type(word, slots_.size()));
}

Op Counting::address_of(WordCode& code, Id function, std::uint32_t index, Id result) const {
  Builder& builder = code.builder();
  return {spv::OpInBoundsPtrAccessChain,
          code.pointer_to(spv::StorageClassFunction),
          result,
          {arrays_.at(function), builder.constant(32, 0), builder.constant(32, index)}};
}

void Counting::start(WordCode& code, Id zero) const {
  for (const auto& [counter, slot] : slots_)
    code.append(address_of(code, entry_, slot.index, pointers_[counter]));
  for (std::size_t i = 0; i < pointers_.size(); ++i)
    code.store(pointers_[i], zero != 0 ? zero : code.builder().constant(bits_of(i), 0));
}

Id Counting::pointer_to(WordCode& code, std::size_t counter) const {
  const auto slot = slots_.find(counter);
  if (slot == slots_.end()) return pointers_[counter];
  const Id pointer = code.builder().module().new_id();
  code.append(address_of(code, slot->second.function, slot->second.index, pointer));
  return pointer;
}

void Counting::add_cycles(WordCode& code, std::size_t counter, Id amount) const {
  const Id pointer = pointer_to(code, counter);
  code.store_volatile(pointer, code.add(code.load_volatile(pointer), amount));  // See read_clock.
}

void Counting::count(WordCode& code, std::size_t counter, Id condition) const {
  Builder& builder = code.builder();
  const std::uint32_t bits = bits_of(counter);
  const Id type = builder.int_type(bits);
  const Id pointer = pointer_to(code, counter);
  Id amount = builder.constant(bits, 1);
  if (condition != 0)
    amount = code.value(spv::OpSelect, type, {condition, amount, builder.constant(bits, 0)});
  code.store(pointer,
             code.value(spv::OpIAdd, type, {code.value(spv::OpLoad, type, {pointer}), amount}));
}

}  // namespace warpglass::isa::spirv
