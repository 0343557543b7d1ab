#include "analysis/cost/instruction_costs.h"

#include <algorithm>
#include <array>

#include "base/text.h"

namespace warpglass::analysis::cost {
namespace {

using base::contains;

// Counted in nvcc's code for sm_90.
constexpr std::array kRoutines = std::to_array<Routine>({
    {"sqrt", 10, 1},   {"cbrt", 16, 3}, {"hypot", 27, 3}, {"exp", 10, 2},   {"exp10", 10, 2},
    {"expm1", 29, 3},  {"log", 26, 2},  {"log2", 28, 1},  {"log10", 27, 2}, {"log1p", 29, 3},
    {"pow", 70, 3},    {"powr", 70, 3}, {"pown", 70, 3},  {"sin", 26, 2},   {"cos", 26, 2},
    {"sincos", 34, 3}, {"tan", 26, 5},  {"tanh", 17, 1},  {"sinh", 25, 5},  {"cosh", 16, 5},
    {"fmod", 30, 4},
});

// Special functions that have no cheap stand-in, such as atan.
constexpr double kOtherSpecialSlots = 25;
// A double takes about twice the terms.
constexpr double kDoubleRoutineFactor = 2;

bool is_any(std::string_view word, auto... words) {
  return ((word == words) || ...);
}

// In a SPIR-V listing, constants are named for their type, as %uint_4.
bool ends_with_constant(const Instruction& instruction) {
  const std::string_view last = base::split(instruction.text, ' ').back();
  return last.starts_with("%uint_") || last.starts_with("%ulong_");
}

bool is_division(std::string_view opcode) {
  return is_any(opcode, "OpSDiv", "OpUDiv", "OpSRem", "OpSMod", "OpUMod");
}

void cost_native(const Instruction& instruction, Step& step) {
  const std::string& opcode = instruction.opcode;
  const bool converts = is_any(opcode, "F2F", "F2I", "I2F", "FRND");
  const bool computes = instruction.op_class == OpClass::floating || opcode == "DSETP";
  if (computes && instruction.type == DataType::f64) step.f64_slots = 1;
  if (converts && contains(instruction.text, ".F64")) step.f64_slots = 1;
  if (converts || opcode == "MUFU") step.special_slots = 1;
  if (instruction.op_class == OpClass::tensor)
    step.tensor_flops = instruction.flops * ValueShape{instruction.type}.bytes() / 2.0;
  step.is_barrier = opcode == "BAR";
}

// For each element. A compiler folds copies and changes of width into other instructions.
double portable_slots(const Instruction& instruction) {
  const std::string& opcode = instruction.opcode;
  const bool is_wide = instruction.type == DataType::i64;
  if (const std::optional<Routine> routine = routine_of(instruction)) {
    const bool is_double = instruction.type == DataType::f64;
    return routine->slots * (is_double || is_wide ? kDoubleRoutineFactor : 1);
  }
  if (instruction.op_class == OpClass::move || opcode.ends_with("Negate") ||
      is_any(opcode, "OpSConvert", "OpUConvert", "OpBranch", "fabs")) {
    return 0;
  }
  if (instruction.op_class == OpClass::special) {
    const bool is_fast = opcode.starts_with("native_") || opcode.starts_with("half_") ||
                         opcode.starts_with("fast_") || is_any(opcode, "rsqrt", "exp2");
    return is_fast ? 2 : kOtherSpecialSlots;
  }
  if (instruction.op_class != OpClass::integer || contains(opcode, "AccessChain")) return 1;
  const double narrow = is_division(opcode) ? kIntegerDivision.fast_slots : 1;
  return narrow * (!is_wide ? 1 : opcode == "OpIMul" ? 4 : 2);
}

void cost_portable(const Instruction& instruction, Step& step) {
  const bool is_access = !instruction.accesses.empty();
  step.slots = is_access ? 1 : portable_slots(instruction) * instruction.width;
  const bool computes = instruction.op_class == OpClass::floating ||
                        instruction.op_class == OpClass::special ||
                        instruction.op_class == OpClass::convert;
  if (computes && instruction.type == DataType::f64) step.f64_slots = step.slots;
  if (instruction.op_class == OpClass::special || routine_of(instruction)) {
    step.special_slots = instruction.width;
  }
  step.is_barrier = instruction.opcode == "OpControlBarrier";
}

}  // namespace

std::span<const Routine> maths_routines() {
  return kRoutines;
}

bool divides_integers(const Instruction& instruction) {
  return is_division(instruction.opcode) && !ends_with_constant(instruction);
}

std::optional<Routine> routine_of(const Instruction& instruction) {
  if (divides_integers(instruction)) return kIntegerDivision;
  if (instruction.opcode == "OpFDiv") return kFloatDivision;
  const auto* found = std::ranges::find(kRoutines, instruction.opcode, &Routine::name);
  return found == kRoutines.end() ? std::nullopt : std::optional(*found);
}

void price_for_shader(Step& step) {
  const Instruction& instruction = *step.instruction;
  const bool is_variable =
      !instruction.accesses.empty() && instruction.accesses[0].space == MemorySpace::lane_private;
  if (is_variable) step.slots = 0;
  if (step.special_slots > 0 && step.f64_slots == 0 && !divides_integers(instruction))
    step.slots = 2 * step.special_slots;
}

Step step_of(const Instruction& instruction, Level level) {
  Step step{&instruction};
  level == Level::native ? cost_native(instruction, step) : cost_portable(instruction, step);
  return step;
}

}  // namespace warpglass::analysis::cost
