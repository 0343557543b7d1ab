#include "analysis/advice/routine_use.h"

#include <algorithm>

#include "base/text.h"

namespace warpglass::analysis::rules {

using namespace cost;

namespace {

std::vector<RoutineCalls> portable_calls(const LineSteps& line,
                                         bool (*is_wanted)(const Instruction&)) {
  std::vector<RoutineCalls> calls;
  for (const Step* step : line) {
    std::optional<Routine> routine = routine_of(*step->instruction);
    if (!routine || !is_wanted(*step->instruction)) continue;
    routine->slots = step->slots;
    routine->fast_slots *= step->instruction->width;
    calls.push_back({*routine, step->warps});
  }
  return calls;
}

}  // namespace

double warps_with(const LineSteps& line, std::string_view part) {
  double warps = 0;
  for (const Step* step : line) {
    if (base::contains(step->instruction->text, part)) warps += step->warps;
  }
  return warps;
}

std::optional<RoutineUse> routine_use(
    const KernelCase& launch, bool (*is_wanted)(const Instruction&),
    const std::function<std::vector<RoutineCalls>(const LineSteps&)>& calls_in) {
  const Workload& workload = launch.workload();
  std::map<std::optional<SourceLine>, LineSteps> lines;
  for (const Step& step : workload.steps) {
    if (!step.request) lines[launch.code().source_line(*step.instruction)].push_back(&step);
  }
  RoutineUse use{workload};
  double most = 0;
  for (const auto& [place, line] : lines) {
    const std::vector<RoutineCalls> calls =
        launch.is_native() ? calls_in(line) : portable_calls(line, is_wanted);
    double all = 0;
    for (const Step* step : line) all += step->issued();
    double slow = 0;
    double fast = 0;
    for (const auto& [routine, warps] : calls) {
      slow += warps * routine.slots;
      fast += warps * routine.fast_slots;
    }
    slow = std::min(slow, all);
    if (slow <= fast) continue;
    use.share += slow / sum_over(workload, &Step::issued);
    for (const Step* step : line) {
      Step& cheaper = use.fixed.steps[static_cast<std::size_t>(step - workload.steps.data())];
      cheaper.slots *= 1 - (slow - fast) / all;
      cheaper.f64_slots *= 1 - (slow - fast) / all;
    }
    if (slow <= most) continue;
    most = slow;
    use.at = line.front()->instruction;
    use.name = std::ranges::max(calls, {}, [](const auto& each) {
                 return each.warps * each.routine.slots;
               }).routine.name;
  }
  return use.at != nullptr ? std::optional(std::move(use)) : std::nullopt;
}

}  // namespace warpglass::analysis::rules
