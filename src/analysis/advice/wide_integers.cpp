#include <algorithm>
#include <charconv>
#include <set>

#include "analysis/advice/kernel_rules.h"
#include "base/text.h"

namespace warpglass::analysis::rules {

using namespace cost;

namespace {

using base::contains;

// The numbers of the lane registers among its operands, in order.
std::vector<int> registers_of(std::string_view text) {
  std::vector<int> numbers;
  for (std::string_view word : base::split(text, ' ')) {
    word.remove_prefix(std::min(word.find_first_not_of("-~|"), word.size()));
    int number = 0;
    if (word.starts_with('R') &&
        std::from_chars(word.data() + 1, word.data() + word.size(), number).ec == std::errc()) {
      numbers.push_back(number);
    }
  }
  return numbers;
}

// Few of the machine instructions for upper halves are marked, so their results are followed.
class UpperHalves {
 public:
  // In the code's order.
  bool is_served_by(const Instruction& instruction) {
    const std::string& text = instruction.text;
    const std::vector<int> named = registers_of(text);
    if (instruction.opcode == "ISETP") return contains(text, ".EX ");
    if (named.empty()) return false;
    const bool is_integer = instruction.op_class == OpClass::integer;
    // Without an addend it is a product of 32-bit numbers, as in a hash or a division.
    const bool widens = contains(text, "IMAD.WIDE.U32") && !text.ends_with("RZ");
    const bool gives_lower = widens || contains(text, "64 ");
    const bool reads_upper =
        std::any_of(named.begin() + 1, named.end(), [&](int each) { return held_.contains(each); });
    const bool gives_upper = is_integer && !gives_lower &&
                             (reads_upper || contains(text, ".X ") || contains(text, "64.HI "));
    held_.erase(named[0]);
    if (gives_upper || widens) held_.insert(named[0] + (widens ? 1 : 0));
    return gives_upper || widens;
  }

 private:
  std::set<int> held_;
};

// By step: the machine instructions that serve only the upper halves of 64-bit integers.
std::vector<double> upper_slots(const KernelCase& launch) {
  UpperHalves halves;
  std::vector<double> slots;
  for (const Step& step : launch.workload().steps) {
    const Instruction& each = *step.instruction;
    const bool is_wide = each.op_class == OpClass::integer && each.type == DataType::i64 &&
                         !contains(each.opcode, "AccessChain");
    slots.push_back(launch.is_native() ? (halves.is_served_by(each) ? 1 : 0)
                                       : (is_wide ? step.slots / 2 : 0));
  }
  return slots;
}

}  // namespace

Proposals wide_integers(const KernelCase& launch) {
  const Workload& workload = launch.workload();
  Blame blame(launch.code());
  const std::vector<double> slots = upper_slots(launch);
  for (std::size_t i = 0; i < slots.size(); ++i) {
    blame.add(workload.steps[i], workload.steps[i].warps * slots[i]);
  }
  // Addresses have 64 bits whatever the index has.
  const double addresses = sum_over(
      workload, [](const Step& step) { return step.is(MemorySpace::global) ? step.warps : 0; });
  const double needless = blame.total() - addresses;
  if (needless <= 0) return {};
  Workload fixed = workload;
  for (std::size_t i = 0; i < slots.size(); ++i) {
    fixed.steps[i].slots -= slots[i] * needless / blame.total();
  }
  return {{.title = "64-bit integer arithmetic",
           .evidence = "A GPU computes in 32 bits, and at least {percent}% of the instructions are "
                       "for the upper halves of 64-bit integers.",
           .figures = {percent_figure("percent", needless, sum_over(workload, &Step::issued))},
           .fix = "Use int or unsigned in place of long and size_t, where the values fit.",
           .remaining = launch.remaining(fixed),
           .at = blame.worst()->instruction}};
}

}  // namespace warpglass::analysis::rules
