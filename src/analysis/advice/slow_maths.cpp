#include <algorithm>
#include <cctype>

#include "analysis/advice/kernel_rules.h"
#include "analysis/advice/routine_use.h"

namespace warpglass::analysis::rules {

using namespace cost;

namespace {

// As `name(` or `namef(`, and not as the end of a longer name such as __expf.
bool calls(std::string_view text, std::string_view name) {
  for (std::size_t at = text.find(name); at != std::string_view::npos;
       at = text.find(name, at + 1)) {
    const unsigned char before = at == 0 ? ' ' : text[at - 1];
    const std::string_view after = text.substr(at + name.size());
    if (std::isalnum(before) == 0 && before != '_' &&
        (after.starts_with('(') || after.starts_with("f(")))
      return true;
  }
  return false;
}

// The source names the functions, and the line's instructions show whether they are the exact
// forms.
std::vector<RoutineCalls> maths_in(const KernelCase& launch, const LineSteps& line) {
  const double checks = warps_with(line, "FCHK");
  std::vector<RoutineCalls> found{{kFloatDivision, checks}};
  double all = 0;
  double busiest = 0;
  for (const Step* step : line) {
    all += step->warps;
    busiest = std::max(busiest, step->warps);
  }
  // An unrolled loop has several copies, and most routines have one of these in each.
  const double copies =
      std::max({busiest, warps_with(line, "MUFU") - checks, warps_with(line, "F2I")});
  const std::string text = launch.text_at(*line.front()->instruction);
  const auto named = std::ranges::count_if(
      maths_routines(), [&](const Routine& each) { return calls(text, each.name); });
  for (const Routine& routine : maths_routines()) {
    const double warps =
        std::max(busiest, copies / static_cast<double>(std::max<std::ptrdiff_t>(named, 1)));
    if (calls(text, routine.name) && all >= warps * routine.slots / 3)
      found.push_back({routine, warps});
  }
  return found;
}

std::string fix_for(std::string_view name, bool is_cuda) {
  std::string fix = "Avoid it, or move it out of the loop: ";
  fix += name == "hypot" || name == "sqrt" ? "compare squares in place of lengths."
         : name.starts_with("pow")         ? "write small powers as products."
         : name == kFloatDivision.name     ? "multiply by a reciprocal that is computed once."
                                           : "keep results that repeat.";
  return fix +
         (is_cuda
              ? " If a few bits may be lost, use the fast forms such as __expf, or --use_fast_math."
              : " If a few bits may be lost, use the native_ forms, or -cl-fast-relaxed-math.");
}

}  // namespace

Proposals slow_maths(const KernelCase& launch) {
  if (launch.kernel->summary.stage()) return {};  // A shader has the fast kind already.
  const std::optional<RoutineUse> use = routine_use(
      launch, [](const Instruction& each) { return !divides_integers(each); },
      [&](const LineSteps& line) { return maths_in(launch, line); });
  if (!use) return {};
  return {{.title = "Slow maths functions",
           .evidence = std::string("Exact maths, above all ")
                           .append(use->name)
                           .append(use->name == kFloatDivision.name ? "" : "()")
                           .append(", takes about {percent}% of the instructions."),
           .figures = {percent_figure("percent", use->share, 1)},
           .fix = fix_for(use->name, launch.is_cuda()),
           .remaining = launch.remaining(use->fixed),
           .at = use->at}};
}

}  // namespace warpglass::analysis::rules
