// What instructions cost in a GPU's machine instructions.
#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "analysis/cost/workload.h"

namespace warpglass::analysis::cost {

// A function that a GPU computes with a sequence of instructions.
struct Routine {
  std::string_view name;  // As in OpenCL C.
  double slots = 0;       // In FP32, on the usual path.
  double fast_slots = 0;  // Of the hardware's approximation.
};

inline constexpr Routine kFloatDivision{"division", 10, 2};
// By a divisor that is not a constant. Half of it is the reciprocal, which can leave a loop.
inline constexpr Routine kIntegerDivision{"integer division", 24, 3};

std::span<const Routine> maths_routines();
// The routine that a portable instruction stands for.
std::optional<Routine> routine_of(const Instruction& instruction);
bool divides_integers(const Instruction& instruction);

// With its costs, but no counts or request.
Step step_of(const Instruction& instruction, Level level);

// Shaders come with every variable in memory, and their maths is the hardware's fast kind.
void price_for_shader(Step& step);

}  // namespace warpglass::analysis::cost
