#include "isa/sass/operands.h"

#include <algorithm>
#include <array>
#include <cstdlib>

#include "base/text.h"
#include "isa/sass/opcodes.h"

namespace warpglass::sass {
namespace {

using enum DataType;

bool is_address(const std::string& operand) {
  return operand.ends_with(']');
}

// The register that is all of the operand, as "R4" and "R4.reuse" are.
std::optional<Reg> register_in(std::string_view operand) {
  if (!operand.starts_with('R') || operand.ends_with(']')) return std::nullopt;
  if (operand.starts_with("RZ")) return Reg::zero;
  const std::vector<int> numbers = register_numbers(operand, "R");
  return numbers.size() == 1 ? std::optional(static_cast<Reg>(numbers[0])) : std::nullopt;
}

std::optional<Pred> predicate_in(std::string_view operand) {
  const bool negated = operand.starts_with('!');
  operand.remove_prefix(negated ? 1 : 0);
  if (operand.size() != 2 || operand[0] != 'P' || operand[1] == 'R') return std::nullopt;
  return Pred{operand[1] == 'T' ? Pred::kTrue : static_cast<std::uint8_t>(operand[1] - '0'),
              negated};
}

bool add_base(std::string_view term, AddressOperand& address) {
  const std::vector<std::string_view> parts = base::split(term, '.');
  const std::optional<Reg> base = register_in(parts[0]);
  address.base = base.value_or(Reg::zero);
  address.base_is_wide = address.is_wide && address.base != Reg::zero;
  for (const std::string_view suffix : std::span(parts).subspan(1)) {
    if (suffix == "U32") {
      address.base_is_wide = false;
    } else if (suffix == "X4" || suffix == "X8" || suffix == "X16") {
      address.scale = std::strtoul(std::string(suffix.substr(1)).c_str(), nullptr, 10);
    } else if (suffix != "reuse" && (suffix != "64" || !address.is_wide)) {
      return false;
    }
  }
  return base.has_value();
}

bool add_term(std::string_view term, AddressOperand& address) {
  if (term == "URZ") return true;
  if (term.starts_with('R')) return add_base(term, address);
  if (term.starts_with("UR")) {
    // Our own instructions name none of the further ones that sm_100 has.
    const std::vector<int> numbers = register_numbers(term, "UR");
    if (numbers.empty()) return false;
    const int number = numbers[0];
    address.uniform = static_cast<UReg>(number);
    return number + 1 < static_cast<int>(UReg::zero);
  }
  const std::string number(term);
  char* end = nullptr;
  address.offset = std::strtoll(number.c_str(), &end, 16);
  return !number.empty() && *end == '\0';
}

// A copy names where it writes, then where it reads.
const std::string* operand_of(const Statement& statement, const MemoryAccess& access) {
  const std::vector<std::string>& all = statement.operands;
  if (access.space == MemorySpace::constant) {
    const auto found = std::find_if(
        all.begin(), all.end(), [](const auto& each) { return base::contains(each, "c[0x3]["); });
    return found == all.end() ? nullptr : &*found;
  }
  if (statement.opcode == "LDGSTS") {
    return all.size() < 2 ? nullptr : &all[access.kind == AccessKind::load ? 1 : 0];
  }
  const auto found = std::find_if(all.begin(), all.end(), is_address);
  return found == all.end() ? nullptr : &*found;
}

struct TypeName {
  std::string_view modifier;
  DataType type;
};

constexpr std::array kFloatNames =
    std::to_array<TypeName>({{"F16", f16}, {"BF16", bf16}, {"F32", f32}, {"F64", f64}});

// The type of the result comes before that of the operand.
std::optional<ValueShape> shape_of_conversion(const Statement& statement) {
  const std::string& opcode = statement.opcode;
  if (opcode == "HADD2") return ValueShape{f32};
  if (opcode.starts_with("F2I") || opcode.starts_with("I2I")) {
    return ValueShape{opcode == "F2I" && (statement.has("S64") || statement.has("U64")) ? i64
                                                                                        : i32};
  }
  const bool packs = statement.has("PACK_AB");
  for (const std::string& modifier : statement.modifiers) {
    for (const auto& [name, type] : kFloatNames) {
      if (modifier == name) return ValueShape{type, packs ? 2U : 1U};
    }
    if (modifier == "TF32" || modifier.starts_with('E')) return ValueShape{i32};  // FP8 and less.
  }
  return packs ? ValueShape{f16, 2} : ValueShape{f32};
}

std::optional<ValueShape> shape_of(const Statement& statement, const Instruction& instruction) {
  const std::string& opcode = statement.opcode;
  if (opcode == "LDC") {
    return statement.has("64") ? ValueShape{i32, 2} : ValueShape{};
  }
  switch (instruction.op_class) {
    case OpClass::load:
    case OpClass::store:
    case OpClass::atomic:
      if (statement.has("256")) return std::nullopt;
      [[fallthrough]];
    case OpClass::floating:
    case OpClass::integer:
      return ValueShape{instruction.type, instruction.width};
    case OpClass::special:
      if (instruction.type == f64) return ValueShape{};  // Just the high half.
      return ValueShape{statement.has("F16") ? f16 : statement.has("BF16") ? bf16 : f32};
    case OpClass::convert:
      return shape_of_conversion(statement);
    case OpClass::tensor:
      if (opcode != "HMMA" || statement.has("884")) return std::nullopt;
      return ValueShape{statement.has("F32") ? f32 : f16, 4};
    case OpClass::move:
      if (opcode == "R2P" || opcode == "LEPC" || opcode.ends_with("TM")) return std::nullopt;
      return ValueShape{(opcode == "CS2R" && !statement.has("32")) || statement.has("64") ? i64
                                                                                          : i32};
    case OpClass::compare:
    case OpClass::warp:
      return ValueShape{};
    default:
      return std::nullopt;
  }
}

std::optional<ValueOperand> value_of(const Statement& statement, const Instruction& instruction) {
  const std::vector<std::string>& operands = statement.operands;
  const std::optional<ValueShape> shape = shape_of(statement, instruction);
  if (operands.empty() || !shape) return std::nullopt;
  if (is_address(operands[0])) {
    const std::optional<Reg> stored =
        operands.size() == 2 ? register_in(operands[1]) : std::nullopt;
    return stored ? std::optional(ValueOperand{*stored, *shape, false}) : std::nullopt;
  }
  const bool may_follow_predicate = instruction.op_class == OpClass::atomic ||
                                    statement.opcode == "SHFL" || statement.opcode == "LOP3" ||
                                    statement.opcode == "LDG";
  const std::size_t first = may_follow_predicate && predicate_in(operands[0]) ? 1 : 0;
  const std::optional<Reg> result =
      first < operands.size() ? register_in(operands[first]) : std::nullopt;
  // Probes save registers below the stack pointer, and find their lanes by the guard.
  if (!result || result == Reg::zero || result == Reg::stack ||
      (!statement.guard.empty() && !keeps_lane_guard(statement))) {
    return std::nullopt;
  }
  return ValueOperand{*result, *shape};
}

}  // namespace

Reg ValueOperand::word(std::uint32_t index) const {
  return first == Reg::zero ? first : static_cast<Reg>(static_cast<std::uint32_t>(first) + index);
}

std::optional<AddressOperand> address_of(const Statement& statement, const MemoryAccess& access) {
  const bool takes_uniforms =
      statement.opcode.starts_with('U') && access.space != MemorySpace::constant;
  const std::string* operand = operand_of(statement, access);
  if (access.space == MemorySpace::image || takes_uniforms || operand == nullptr) {
    return std::nullopt;
  }
  const std::size_t start = operand->rfind('[') + 1;
  const std::string_view sum =
      std::string_view(*operand).substr(start, operand->rfind(']') - start);
  AddressOperand address;
  address.is_wide = statement.has("E") &&
                    (access.space == MemorySpace::global || access.space == MemorySpace::generic);
  for (const std::string_view term : base::split(sum, '+')) {
    if (!add_term(term, address)) return std::nullopt;
  }
  if (access.kind == AccessKind::load && access.space == MemorySpace::global) {
    address.condition = predicate_in(statement.operands.back()).value_or(Pred{});
  }
  return address;
}

std::optional<ValueOperand> value_of(const Statement& statement) {
  return value_of(statement, describe(statement));
}

void offer_operands(const Statement& statement, Instruction& instruction) {
  for (MemoryAccess& access : instruction.accesses) {
    access.has_address = address_of(statement, access).has_value();
  }
  if (const auto value = value_of(statement, instruction)) instruction.value = value->shape;
}

bool keeps_lane_guard(const Statement& statement) {
  const Pred guard = statement.word.guard();
  if (statement.guard.empty() || statement.has_uniform_guard()) return false;
  return guard.index == Pred::kTrue ||
         !RegisterUse(statement).may_write[kFirstPredicateBit + guard.index];
}

RegisterSet registers_of(const AddressOperand& operand) {
  RegisterSet registers;
  if (operand.base != Reg::zero) registers.set(static_cast<std::size_t>(operand.base));
  if (operand.base_is_wide) registers.set(static_cast<std::size_t>(high_half(operand.base)));
  return registers;
}

void compute_address(Steps& steps, const AddressOperand& operand, Reg to, Reg temporary) {
  const Reg high = high_half(to);
  const auto offset = static_cast<std::uint32_t>(operand.offset);
  if (!operand.is_wide) {
    steps.compute(operand.uniform ? op::mov(to, *operand.uniform) : op::mov(to, 0));
    steps.compute(op::multiply_add(to, operand.base, operand.scale, to));
    steps.compute(op::add(to, to, offset));
    return steps.compute(op::mov(high, 0));
  }
  steps.compute(op::mov_wide(to, operand.uniform.value_or(UReg::zero)));
  steps.compute(op::multiply_add_wide(to, operand.base, 1));
  if (operand.base_is_wide) steps.compute(op::add(high, high, high_half(operand.base)));
  if (offset == 0) return;
  steps.compute(op::mov(temporary, offset));
  steps.compute(op::multiply_add_wide_signed(to, temporary, 1));
}

}  // namespace warpglass::sass
