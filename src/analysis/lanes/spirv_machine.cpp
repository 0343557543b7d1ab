// Follows scalar integers and pointers. Each is held with its sign extended to 64 bits.

#include <algorithm>
#include <unordered_map>

#include "analysis/lanes/machine.h"
#include "base/error.h"
#include "isa/spirv/binary.h"
#include "isa/spirv/normalize.h"
#include "isa/spirv/type_layout.h"

namespace warpglass::analysis::lanes {
namespace {

namespace spirv = isa::spirv;
using spirv::Id;
using spirv::Op;
using Signed = std::int64_t;

spirv::Module module_of(const Kernel& kernel, std::string_view code) {
  spirv::Module module = spirv::parse(spirv::to_words(code));
  if (!module.is_shader()) spirv::normalize(module, kernel.name);
  return module;
}

Word with_sign(Word word, Word bits) {
  const Word spare = (64 - bits) % 64;
  return static_cast<Word>(static_cast<Signed>(word << spare) >> spare);
}

using Binary = Word (*)(Word, Word);

// Divisions by 0 and -1 would trap.
Word quotient(Word a, Word b) {
  return b + 1 < 2 ? 0 : static_cast<Word>(static_cast<Signed>(a) / static_cast<Signed>(b));
}

Word is_less(Word a, Word b) {
  return static_cast<Word>(static_cast<Signed>(a) < static_cast<Signed>(b));
}

Word least(Word a, Word b) {
  return is_less(a, b) != 0 ? a : b;
}

Word most(Word a, Word b) {
  return is_less(a, b) != 0 ? b : a;
}

// Extending the sign keeps the order of unsigned numbers too.
Binary binary_of(spv::Op code) {
  switch (code) {
    case spv::OpIAdd:
      return [](Word a, Word b) { return a + b; };
    case spv::OpISub:
      return [](Word a, Word b) { return a - b; };
    case spv::OpIMul:
      return [](Word a, Word b) { return a * b; };
    case spv::OpSDiv:
    case spv::OpUDiv:
      return quotient;
    case spv::OpSRem:
    case spv::OpSMod:
    case spv::OpUMod:
      return [](Word a, Word b) { return a - b * quotient(a, b); };
    case spv::OpShiftLeftLogical:
      return [](Word a, Word b) { return a << b % 64; };
    case spv::OpShiftRightLogical:
    case spv::OpShiftRightArithmetic:
      return [](Word a, Word b) { return static_cast<Word>(static_cast<Signed>(a) >> b % 64); };
    case spv::OpBitwiseAnd:
    case spv::OpLogicalAnd:
      return [](Word a, Word b) { return a & b; };
    case spv::OpBitwiseOr:
    case spv::OpLogicalOr:
      return [](Word a, Word b) { return a | b; };
    case spv::OpBitwiseXor:
    case spv::OpLogicalNotEqual:
      return [](Word a, Word b) { return a ^ b; };
    case spv::OpIEqual:
      return [](Word a, Word b) { return static_cast<Word>(a == b); };
    case spv::OpINotEqual:
      return [](Word a, Word b) { return static_cast<Word>(a != b); };
    case spv::OpSLessThan:
      return is_less;
    case spv::OpSGreaterThan:
      return [](Word a, Word b) { return is_less(b, a); };
    case spv::OpSLessThanEqual:
      return [](Word a, Word b) { return is_less(b, a) ^ 1; };
    case spv::OpSGreaterThanEqual:
      return [](Word a, Word b) { return is_less(a, b) ^ 1; };
    case spv::OpULessThan:
      return [](Word a, Word b) { return static_cast<Word>(a < b); };
    case spv::OpUGreaterThan:
      return [](Word a, Word b) { return static_cast<Word>(a > b); };
    case spv::OpULessThanEqual:
      return [](Word a, Word b) { return static_cast<Word>(a <= b); };
    case spv::OpUGreaterThanEqual:
      return [](Word a, Word b) { return static_cast<Word>(a >= b); };
    default:
      return nullptr;
  }
}

bool is_any(spv::Op code, auto... codes) {
  return ((code == codes) || ...);
}

bool is_chain(spv::Op code) {
  return is_any(code, spv::OpAccessChain, spv::OpInBoundsAccessChain, spv::OpPtrAccessChain,
                spv::OpInBoundsPtrAccessChain);
}

class SpirvMachine : public Machine {
 public:
  SpirvMachine(const Kernel& kernel, const LaunchShape& shape, std::string_view code)
      : kernel_(kernel),
        shape_(shape),
        module_(module_of(kernel, code)),
        definitions_(module_),
        layout_(module_, definitions_),
        is_shader_(module_.is_shader()) {
    std::unordered_map<std::uint64_t, Place> by_address;
    for (const spirv::Function& function : module_.functions) {
      for (const spirv::Block& block : function.blocks) {
        for (const Op& op : block.ops)
          by_address[op.offset * sizeof(Id)] = {&function, &block, &op};
      }
    }
    for (const Instruction& instruction : kernel.instructions) {
      const auto place = by_address.find(instruction.address);
      if (place == by_address.end()) throw base::Error("the module lacks the kernel's code");
      places_.push_back(place->second);
      first_blocks_.try_emplace(place->second.block->label, instruction.block);
    }
  }

  void enter(BlockId block, std::optional<BlockId> from) override {
    const Place& here = places_[kernel_.blocks[block].first];
    held_ = from ? held_after_[*from] : Values();
    if (first_blocks_.at(here.block->label) != block) return;  // It resumes after a call.
    const Place* last = from ? &last_of(*from) : nullptr;
    if (here.block == here.function->blocks.data()) return bind(*here.function, block, last);
    std::vector<std::pair<Id, LaneValue>> merged;
    for (const Op& op : here.block->ops) {
      if (op.code != spv::OpPhi || last == nullptr) continue;
      for (std::size_t i = 0; i + 1 < op.operands.size(); i += 2) {
        if (op.operands[i + 1] != last->block->label) continue;
        merged.emplace_back(op.result, value_of(op.operands[i]));
      }
    }
    for (auto& [id, value] : merged) values_[id] = std::move(value);
  }

  LaneValue run(const Instruction& instruction) override {
    const Op& op = *places_[instruction.id].op;
    if (op.result != 0) values_[op.result] = compute(op, instruction);
    if (op.code == spv::OpStore && is_plain_variable(op.operands[0]))
      held_[op.operands[0]] = value_of(op.operands[1]);
    if (instruction.accesses.empty() || instruction.op_class == OpClass::image) return {};
    if (op.code != spv::OpExtInst) {
      const bool copies = is_any(op.code, spv::OpCopyMemory, spv::OpCopyMemorySized);
      return value_of(op.operands.at(copies ? 1 : 0));
    }
    if (!instruction.is_load() && !instruction.is_store()) return {};
    // vloadn(index, pointer) and vstoren(value, index, pointer).
    const std::size_t index = instruction.is_load() ? 2 : 3;
    const LaneValue bytes = LaneValue::constant(instruction.accesses[0].bytes.value_or(0));
    return value_of(op.operands.at(index + 1)) + value_of(op.operands.at(index)) * bytes;
  }

  std::optional<Choice> leave(BlockId block) override {
    const Op& op = *last_of(block).op;
    held_after_[block] = held_;
    if (op.code == spv::OpSwitch && !value_of(op.operands.at(0)).is_known()) return Choice{};
    if (op.code != spv::OpBranchConditional) return std::nullopt;
    return Choice{value_of(op.operands.at(0)), first_blocks_.at(op.operands.at(1))};
  }

 private:
  struct Place {
    const spirv::Function* function = nullptr;
    const spirv::Block* block = nullptr;
    const Op* op = nullptr;
  };

  using Values = std::unordered_map<Id, LaneValue>;

  // A shader's compiler leaves even a loop's counter in one.
  bool is_plain_variable(Id pointer) const {
    const Op& op = definitions_[pointer];
    return is_shader_ && op.code == spv::OpVariable &&
           (op.operands[0] == spv::StorageClassFunction ||
            op.operands[0] == spv::StorageClassPrivate);
  }

  const Place& last_of(BlockId id) const {
    const Block& block = kernel_.blocks[id];
    return places_[block.first + block.size - 1];
  }

  void bind(const spirv::Function& function, BlockId entry, const Place* call) {
    for (std::size_t i = 0; i < function.parameters.size(); ++i) {
      const Id id = function.parameters[i].result;
      values_[id] = call != nullptr                       ? value_of(call->op->operands.at(i + 1))
                    : entry == kernel_.functions[0].entry ? LaneValue::made_up(id)
                                                          : LaneValue();
    }
  }

  Word bits_of(Id type) const {
    const Op& op = definitions_[type];
    return op.code == spv::OpTypeInt ? op.operands[0] : 64;
  }

  LaneValue value_of(Id id) const {
    if (const auto known = values_.find(id); known != values_.end()) return known->second;
    const Op& op = definitions_[id];
    if (const auto bits = layout_.constant(id)) {
      return LaneValue::constant(with_sign(*bits, bits_of(op.type)));
    }
    if (op.code == spv::OpConstantTrue) return LaneValue::constant(1);
    if (op.code == spv::OpPhi) return {};
    if (is_shader_ && op.code == spv::OpUndef) return {};
    const bool is_address = is_any(op.code, spv::OpVariable, spv::OpSpecConstantOp);
    return is_address ? LaneValue::made_up(id) : LaneValue::constant(0);
  }

  // The built-in variable that `id` points into or was loaded from.
  std::optional<spv::BuiltIn> built_in_of(Id id) const {
    const Op& op = definitions_[id];
    if (is_chain(op.code) ||
        is_any(op.code, spv::OpLoad, spv::OpBitcast, spv::OpPtrCastToGeneric)) {
      return built_in_of(op.operands.at(0));
    }
    if (op.code != spv::OpVariable) return std::nullopt;
    const Op* decoration = definitions_.decoration(id, spv::DecorationBuiltIn);
    if (decoration == nullptr) return std::nullopt;
    return static_cast<spv::BuiltIn>(decoration->operands.at(2));
  }

  LaneValue read(spv::BuiltIn built_in, std::optional<Word> dimension) const {
    if (!dimension || *dimension > 2) return {};
    const Word lanes = shape_.lanes[*dimension];
    const Word group = shape_.group[*dimension];
    switch (built_in) {
      case spv::BuiltInLocalInvocationId:
        return LaneValue::lane_id(shape_, *dimension);
      case spv::BuiltInWorkgroupId:
        return LaneValue::group_id(shape_, *dimension);
      case spv::BuiltInGlobalInvocationId:
        return LaneValue::group_id(shape_, *dimension) * LaneValue::constant(group) +
               LaneValue::lane_id(shape_, *dimension);
      case spv::BuiltInWorkgroupSize:
      case spv::BuiltInEnqueuedWorkgroupSize:
        return LaneValue::constant(group);
      case spv::BuiltInGlobalSize:
        return LaneValue::constant(lanes);
      case spv::BuiltInNumWorkgroups:
        return LaneValue::constant(lanes / group);
      case spv::BuiltInGlobalOffset:
        return LaneValue::constant(0);
      case spv::BuiltInLocalInvocationIndex: {
        const auto id = [&](std::size_t i) { return LaneValue::lane_id(shape_, i); };
        const auto size = [&](std::size_t i) { return LaneValue::constant(shape_.group.at(i)); };
        return id(0) + size(0) * (id(1) + size(1) * id(2));
      }
      case spv::BuiltInSubgroupLocalInvocationId:
        return LaneValue::place_in_warp();
      default:
        return {};
    }
  }

  std::optional<LaneValue> read_built_in(const Op& op) const {
    if (!is_any(op.code, spv::OpLoad, spv::OpCompositeExtract, spv::OpVectorExtractDynamic))
      return {};
    const std::optional<spv::BuiltIn> built_in = built_in_of(op.operands.at(0));
    if (!built_in) return std::nullopt;
    if (op.code == spv::OpCompositeExtract) return read(*built_in, op.operands.at(1));
    if (op.code != spv::OpLoad) return read(*built_in, layout_.constant(op.operands.at(1)));
    if (definitions_[op.type].code == spv::OpTypeVector) return LaneValue();
    const Op& pointer = definitions_[op.operands[0]];
    return read(*built_in, is_chain(pointer.code) ? layout_.constant(pointer.operands.back()) : 0);
  }

  LaneValue follow_chain(const Op& op) const {
    LaneValue address = value_of(op.operands.at(0));
    Id type = definitions_.type_of(op.operands[0]).operands.at(1);
    const bool steps_first = is_any(op.code, spv::OpPtrAccessChain, spv::OpInBoundsPtrAccessChain);
    for (std::size_t i = 1; i < op.operands.size(); ++i) {
      const Op& whole = definitions_[type];
      const bool descends = i > 1 || !steps_first;
      if (descends && whole.code == spv::OpTypeStruct) {
        const Word member = layout_.constant(op.operands[i]).value_or(0);
        address = address + LaneValue::constant(layout_.offset_of(whole, member));
        type = whole.operands.at(member);
        continue;
      }
      const Word stride = descends ? layout_.stride_of(whole) : layout_.size_of(type);
      if (descends) type = whole.operands.at(0);
      address = address + value_of(op.operands[i]) * LaneValue::constant(stride);
    }
    return address;
  }

  std::optional<LaneValue> follow_library_call(const Op& op, std::string_view name) const {
    if (!name.starts_with("s_") && !name.starts_with("u_")) return std::nullopt;
    name.remove_prefix(2);
    const auto in = [&](std::size_t i) { return value_of(op.operands.at(2 + i)); };
    if (name == "min") return LaneValue::map(least, in(0), in(1));
    if (name == "max") return LaneValue::map(most, in(0), in(1));
    if (name == "clamp") return LaneValue::map(least, LaneValue::map(most, in(0), in(1)), in(2));
    if (name == "mul24") return in(0) * in(1);
    if (name == "mad24") return in(0) * in(1) + in(2);
    return std::nullopt;
  }

  // Empty for an instruction that is not followed.
  std::optional<LaneValue> follow(const Op& op, const Instruction& instruction) const {
    const auto in = [&](std::size_t i) { return value_of(op.operands.at(i)); };
    if (definitions_[op.type].code == spv::OpTypeVector) return std::nullopt;
    if (is_chain(op.code)) return follow_chain(op);
    if (op.code == spv::OpLoad && is_plain_variable(op.operands[0])) {
      const auto held = held_.find(op.operands[0]);
      return held != held_.end() ? held->second : LaneValue();
    }
    if (op.code == spv::OpExtInst) return follow_library_call(op, instruction.opcode);
    if (is_any(op.code, spv::OpSConvert, spv::OpUConvert, spv::OpBitcast, spv::OpCopyObject,
               spv::OpConvertPtrToU, spv::OpConvertUToPtr, spv::OpPtrCastToGeneric,
               spv::OpGenericCastToPtr)) {
      return in(0);
    }
    if (op.code == spv::OpLogicalNot) return LaneValue::map([](Word a) { return a ^ 1; }, in(0));
    if (op.code == spv::OpSelect) {
      const auto select = [](Word is_first, Word a, Word b) { return is_first != 0 ? a : b; };
      return LaneValue::map(select, in(0), in(1), in(2));
    }
    const Binary binary = binary_of(op.code);
    if (binary == nullptr) return std::nullopt;
    const bool shifts = op.code >= spv::OpShiftRightLogical && op.code <= spv::OpShiftLeftLogical;
    if (shifts && in(1).is_made_up()) return std::nullopt;
    const bool masks = is_any(op.code, spv::OpBitwiseAnd, spv::OpBitwiseXor);
    if (masks && (would_scramble(in(0), in(1)) || would_scramble(in(1), in(0)))) return LaneValue();
    return LaneValue::map(binary, in(0), in(1));
  }

  LaneValue compute(const Op& op, const Instruction& instruction) const {
    if (const std::optional<LaneValue> built_in = read_built_in(op)) return *built_in;
    if (const std::optional<LaneValue> value = follow(op, instruction)) {
      const Word bits = bits_of(op.type);
      return LaneValue::map([&](Word word) { return with_sign(word, bits); }, *value);
    }
    const auto is_private = [](const MemoryAccess& access) {
      return access.space == MemorySpace::lane_private || access.kind == AccessKind::atomic;
    };
    if (op.code == spv::OpFunctionCall && instruction.opcode == "OpFunctionCall") return {};
    if (std::ranges::any_of(instruction.accesses, is_private)) return {};
    std::vector<LaneValue> operands;
    for (const Id id : op.uses) {
      const bool is_set = op.code == spv::OpExtInst && id == op.operands[0];
      if (id != op.type && !is_set) operands.push_back(value_of(id));
    }
    return LaneValue::opaque(op.result, operands);
  }

  const Kernel& kernel_;
  LaunchShape shape_;
  const spirv::Module module_;
  const spirv::Definitions definitions_;
  const spirv::TypeLayout layout_;
  const bool is_shader_;
  std::vector<Place> places_;                     // By instruction.
  std::unordered_map<Id, BlockId> first_blocks_;  // By label.
  Values values_;
  Values held_;  // By plain variable.
  std::unordered_map<BlockId, Values> held_after_;
};

}  // namespace

std::unique_ptr<Machine> spirv_machine(const Kernel& kernel, const LaunchShape& shape,
                                       std::string_view module) {
  return std::make_unique<SpirvMachine>(kernel, shape, module);
}

}  // namespace warpglass::analysis::lanes
