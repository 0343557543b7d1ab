#include "isa/spirv/shader/buffer_finder.h"

#include <algorithm>

#include "base/error.h"
#include "isa/spirv/type_layout.h"

namespace warpglass::isa::spirv {

BufferFinder::BufferFinder(Builder& builder, const Definitions& original, wire::Stage stage,
                           std::uint32_t push_offset)
    : builder_(builder) {
  builder.require(spv::CapabilityPhysicalStorageBufferAddresses);
  builder.require("SPV_KHR_physical_storage_buffer");
  for (Op& op : builder.module().preamble) {
    if (op.code == spv::OpMemoryModel) op.operands[0] = spv::AddressingModelPhysicalStorageBuffer64;
  }
  if (wire::traces_rays(stage)) {
    slot_ = add_constant(wire::kSlotConstant, 32);
    mailbox_ = add_constant(wire::kMailboxConstant, 64);
  } else {
    slot_ = builder.constant(32, wire::facts_of(stage).slot);
    add_push_constant(original, push_offset);
  }
}

Id BufferFinder::add_constant(std::uint32_t id, std::uint32_t bits) {
  const Id type = builder_.int_type(bits);
  const Id constant = builder_.module().new_id();
  builder_.module().globals.push_back({spv::OpSpecConstant, type, constant, Words(bits / 32, 0)});
  builder_.decorate(constant, spv::DecorationSpecId, {id});
  return constant;
}

// An entry point can have only one block of push constants, so ours joins the shader's own.
void BufferFinder::add_push_constant(const Definitions& original, std::uint32_t offset) {
  Module& module = builder_.module();
  std::vector<Op>& globals = module.globals;
  const Id word = builder_.int_type(64);
  const auto place_of = [&](Id id) { return std::ranges::find(globals, id, &Op::result); };
  const auto own = std::ranges::find_if(globals, [](const Op& op) {
    return op.code == spv::OpVariable && op.operands[0] == spv::StorageClassPushConstant;
  });
  Id block = 0;
  if (own == globals.end()) {
    block = module.new_id();
    globals.push_back({spv::OpTypeStruct, 0, block, {word}});
    builder_.decorate(block, spv::DecorationBlock);
    pushed_ = builder_.global_variable(spv::StorageClassPushConstant, block);
  } else {
    pushed_ = own->result;
    block = builder_.held_by(pushed_);
    const TypeLayout layout(module, original);
    const Op& members = original[block];
    for (member_ = 0; member_ < members.operands.size(); ++member_) {
      if (layout.offset_of(members, member_) + layout.data_bytes_of(members.operands[member_]) <=
          offset)
        continue;
      throw base::Error("its push constants leave no room for the 8 bytes that counting needs");
    }
    place_of(block)->operands.push_back(word);
    std::rotate(globals.begin(), place_of(word), place_of(word) + 1);
  }
  module.decorations.push_back(
      {spv::OpMemberDecorate, 0, 0, {block, member_, spv::DecorationOffset, offset}});
}

Id BufferFinder::find(WordCode& code) const {
  const auto look_up = [&](Id table) {
    return code.load_global(code.global_word(table, code.widen(slot_, 32)));
  };
  if (mailbox_ == 0) {
    return look_up(
        code.load(code.value(spv::OpAccessChain, code.pointer_to(spv::StorageClassPushConstant),
                             {pushed_, builder_.constant(32, member_)})));
  }
  const Id table = code.load_global(mailbox_);
  const Id has_table = code.is_not_zero(table);
  const Id entry = code.select(has_table, code.global_word(table, code.widen(slot_, 32)), mailbox_);
  return code.select(has_table, code.load_global(entry), table);
}

Id BufferFinder::find_readable(WordCode& code, std::uint64_t offset) const {
  const Id found = find(code);
  if (mailbox_ == 0) return found;
  return code.select(code.is_not_zero(found), found, code.subtract(mailbox_, code.number(offset)));
}

}  // namespace warpglass::isa::spirv
