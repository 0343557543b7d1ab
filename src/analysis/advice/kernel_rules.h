// A rule about kernels is a function in a file of its own, a row in kernel_advice.cpp and a section
// of docs/advice.md. It says what its fix would leave of the workload; the time model prices that.
#pragma once

#include <cmath>
#include <map>

#include "analysis/advice/kernel_case.h"
#include "analysis/advice/rules.h"

namespace warpglass::analysis::rules {

struct Proposal {
  std::string_view title;
  std::string evidence;  // As in a finding.
  std::vector<Measure> figures;
  std::string fix;
  // For a framework's kernel, whose code the user cannot change. Without one, there is no finding.
  std::string_view library_fix;
  double remaining = 1;  // The share of the time that the fix would leave.
  const Instruction* at = nullptr;
  std::string_view tool;      // That would confirm it, or tell more.
  bool is_suspicion = false;  // Only `tool` can tell; `remaining` is then the least it could be.
  bool is_of_shape = false;   // It says nothing of the kernel's other shapes.
  bool is_of_any_device = false;  // It holds for the device that ran it, even if that is no GPU.
};

using Proposals = std::vector<Proposal>;

Proposals atomics(const KernelCase& launch);
Proposals bank_conflicts(const KernelCase& launch);
Proposals barriers(const KernelCase& launch);
Proposals divergence(const KernelCase& launch);
Proposals double_precision(const KernelCase& launch);
Proposals group_size(const KernelCase& launch);
Proposals idle_tensor_units(const KernelCase& launch);
Proposals integer_division(const KernelCase& launch);
Proposals low_occupancy(const KernelCase& launch);
Proposals repeated_loads(const KernelCase& launch);
Proposals slow_maths(const KernelCase& launch);
Proposals spills(const KernelCase& launch);
Proposals tail_wave(const KernelCase& launch);
Proposals too_few_groups(const KernelCase& launch);
Proposals uncoalesced_access(const KernelCase& launch);
Proposals wide_integers(const KernelCase& launch);

inline Measure rounded_figure(std::string_view name, double value) {
  return {name, Measure::Unit::count, std::llround(value)};
}

inline Measure percent_figure(std::string_view name, double part, double whole) {
  return rounded_figure(name, whole > 0 ? 100 * part / whole : 0);
}

inline double sum_over(const cost::Workload& workload, const auto& figure_of) {
  double sum = 0;
  for (const cost::Step& step : workload.steps) sum += std::invoke(figure_of, step);
  return sum;
}

// Adds up what a fault costs, and finds the source line that has most of it.
class Blame {
 public:
  explicit Blame(const Kernel& code) : code_(code) {}

  void add(const cost::Step& step, double cost);
  double total() const { return total_; }
  // That line's costliest step, or null if nothing was added.
  const cost::Step* worst() const;

 private:
  struct Line {
    double cost = 0;
    double most = 0;
    const cost::Step* worst = nullptr;
  };

  const Kernel& code_;
  std::map<std::optional<SourceLine>, Line> lines_;
  double total_ = 0;
};

// Whether the launch leaves most of the device's room for groups empty.
bool has_few_groups(const KernelCase& launch);

// For accesses to `space` whose addresses come from data: what they would cost at worst.
Proposals suspect_addresses(const KernelCase& launch, MemorySpace space, bool of_atomics,
                            std::string_view title);

}  // namespace warpglass::analysis::rules
