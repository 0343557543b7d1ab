#include <algorithm>

#include "analysis/advice/kernel_rules.h"
#include "analysis/advice/routine_use.h"
#include "base/text.h"

namespace warpglass::analysis::rules {

using namespace cost;

namespace {

// Machine code divides by way of a reciprocal that is rounded up, and two high products. 64 bits
// take a function of the compiler's own.
std::vector<RoutineCalls> divisions_in(const Kernel& code, const LineSteps& line) {
  double called = 0;
  for (const Step* step : line) {
    const std::string& name = code.functions[code.blocks[step->instruction->block].function].name;
    const auto has = [&](auto... parts) { return (base::contains(name, parts) || ...); };
    if (has("_div_s", "_div_u", "_rem_s", "_rem_u") && has("__cuda")) called += step->warps;
  }
  const bool has_reciprocal = std::ranges::any_of(line, [](const Step* step) {
    return step->instruction->opcode == "I2F" && base::contains(step->instruction->text, ".RP");
  });
  const double products = has_reciprocal ? warps_with(line, "IMAD.HI") : 0;
  const Routine half{kIntegerDivision.name, kIntegerDivision.slots / 2,
                     kIntegerDivision.fast_slots};
  return {{half, products}, {kIntegerDivision, called / kIntegerDivision.slots}};
}

}  // namespace

Proposals integer_division(const KernelCase& launch) {
  const std::optional<RoutineUse> use =
      routine_use(launch, divides_integers,
                  [&](const LineSteps& line) { return divisions_in(launch.code(), line); });
  if (!use) return {};
  return {{.title = "Integer division",
           .evidence = "A GPU has no instruction for / and % on integers, and those by a variable "
                       "take about {percent}% of the instructions.",
           .figures = {percent_figure("percent", use->share, 1)},
           .fix = "Make the divisor a constant, or a power of two and use shifts and masks. To "
                  "split an index, launch in two dimensions, or step row and column along.",
           .remaining = launch.remaining(use->fixed),
           .at = use->at}};
}

}  // namespace warpglass::analysis::rules
