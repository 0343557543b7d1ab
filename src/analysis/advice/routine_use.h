// What a kernel spends in routines such as division, and what it would be without them.
#pragma once

#include <functional>

#include "analysis/advice/kernel_rules.h"
#include "analysis/cost/instruction_costs.h"

namespace warpglass::analysis::rules {

// The steps that compute one source line, or all those without a line.
using LineSteps = std::vector<const cost::Step*>;

struct RoutineCalls {
  cost::Routine routine;
  double warps = 0;
};

struct RoutineUse {
  cost::Workload fixed;   // With the fast forms.
  double share = 0;       // Of all instructions.
  std::string_view name;  // The costliest line's costliest routine.
  const Instruction* at = nullptr;
};

// In portable code a routine is one instruction, and `is_wanted` chooses among them. In machine
// code it is spread over its line, and `calls_in` finds it. Empty if there is none.
std::optional<RoutineUse> routine_use(
    const KernelCase& launch, bool (*is_wanted)(const Instruction&),
    const std::function<std::vector<RoutineCalls>(const LineSteps&)>& calls_in);

// The warps that ran the line's instructions which have `part` in their text.
double warps_with(const LineSteps& line, std::string_view part);

}  // namespace warpglass::analysis::rules
