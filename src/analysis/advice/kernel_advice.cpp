#include "analysis/advice/kernel_advice.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "analysis/advice/kernel_rules.h"

namespace warpglass::analysis {
namespace {

using rules::KernelCase;
using rules::Proposal;

struct KernelRule {
  std::string_view name;
  rules::Proposals (*apply)(const KernelCase&);
};

constexpr std::array kKernelRules{
    KernelRule{"too_few_groups", rules::too_few_groups},
    KernelRule{"tail_wave", rules::tail_wave},
    KernelRule{"group_size", rules::group_size},
    KernelRule{"low_occupancy", rules::low_occupancy},
    KernelRule{"spills", rules::spills},
    KernelRule{"uncoalesced_access", rules::uncoalesced_access},
    KernelRule{"bank_conflicts", rules::bank_conflicts},
    KernelRule{"repeated_loads", rules::repeated_loads},
    KernelRule{"divergence", rules::divergence},
    KernelRule{"double_precision", rules::double_precision},
    KernelRule{"idle_tensor_units", rules::idle_tensor_units},
    KernelRule{"wide_integers", rules::wide_integers},
    KernelRule{"integer_division", rules::integer_division},
    KernelRule{"slow_maths", rules::slow_maths},
    KernelRule{"barriers", rules::barriers},
    KernelRule{"atomics", rules::atomics},
};

// A smaller gain is within the model's error.
constexpr double kLeastSpeedup = 1.15;
// Of the time of all kernels.
constexpr double kLeastShareSaved = 0.03;

double time_of(const KernelSummary& kernel) {
  return static_cast<double>(kernel.time_ns.value_or(0));
}

// What one rule proposes for a kernel, over all its shapes.
struct Tally {
  Proposal largest;
  const KernelCase* launch = nullptr;
  double largest_ns = 0;
  double saving_ns = 0;

  void add(Proposal proposal, const KernelCase& each) {
    if (!(proposal.remaining * kLeastSpeedup <= 1)) return;
    const auto time = static_cast<double>(proposal.is_of_shape ? each.shape_ns : each.alike_ns);
    const double saving = time * (1 - std::max(proposal.remaining, 1 - rules::kMostSaving));
    saving_ns += saving;
    if (saving > largest_ns) *this = {std::move(proposal), &each, saving, saving_ns};
  }
};

class Adviser {
 public:
  Adviser(const std::vector<ResultFile>& files, const rules::Facts& facts, KernelChecks& checks)
      : files_(files), summary_(facts.summary), times_(facts.offload.times), checks_(checks) {
    for (const KernelSummary& kernel : summary_.kernels) all_ns_ += time_of(kernel);
  }

  rules::Findings run() && {
    for (std::size_t i = 0; i < summary_.kernels.size(); ++i) {
      const KernelSummary& kernel = summary_.kernels[i];
      if (time_of(kernel) <= kLeastShareSaved * all_ns_) break;
      try {
        advise_on(i);
      } catch (const std::exception& error) {
        // The rest of the report must not be lost with it.
        checks_.failures.push_back({i, error.what()});
      }
    }
    return std::move(findings_);
  }

 private:
  void advise_on(std::size_t index) {
    const std::vector<KernelCase> cases =
        rules::cases_of(files_, summary_, summary_.kernels[index]);
    if (cases.empty()) return;
    for (const KernelRule& rule : kKernelRules) {
      std::array<Tally, 2> tallies;
      for (const KernelCase& each : cases) {
        for (Proposal& proposal : rule.apply(each)) {
          Tally& tally = tallies[proposal.is_suspicion ? 1 : 0];
          tally.add(std::move(proposal), each);
        }
      }
      if (!add(rule, index, tallies[0])) add(rule, index, tallies[1]);
    }
    checks_.checked.push_back(index);
  }

  // A framework's operator launched it, and it has no source.
  bool is_library(const KernelCase& launch) const {
    const KernelSummary& kernel = launch.kernel->summary;
    return kernel.sources.empty() && std::ranges::any_of(kernel.origins, [&](const Portion& each) {
             return !summary_.origins[each.index].operators.empty();
           });
  }

  bool add(const KernelRule& rule, std::size_t index, const Tally& tally) {
    if (tally.saving_ns <= kLeastShareSaved * all_ns_) return false;
    const Proposal& proposal = tally.largest;
    const KernelCase& launch = *tally.launch;
    const bool is_closed = is_library(launch);
    if (is_closed && proposal.library_fix.empty()) return false;
    const double time = time_of(summary_.kernels[index]);
    Finding finding{.title = proposal.title,
                    .evidence = proposal.evidence,
                    .figures = proposal.figures,
                    .fix = is_closed
                               ? "The kernel is a library's. " + std::string(proposal.library_fix)
                               : proposal.fix,
                    .saving_ns = run_saving(tally.saving_ns),
                    .kernel = index,
                    .rule = rule.name};
    finding.kernel_speedup = time / (time - tally.saving_ns);
    if (!launch.is_native() && !proposal.is_of_any_device)
      finding.modelled_for = launch.gpu.device.product;
    if (!proposal.tool.empty() && !launch.has_tool(std::string(proposal.tool))) {
      finding.next_command = command_for(proposal.tool, index);
    }
    locate(finding, proposal, launch);
    (proposal.is_suspicion ? checks_.suspicions : findings_).push_back(std::move(finding));
    return true;
  }

  void locate(Finding& finding, const Proposal& proposal, const KernelCase& launch) const {
    const Kernel& code = launch.code();
    if (const auto line = proposal.at != nullptr ? code.source_line(*proposal.at) : std::nullopt) {
      finding.place = {code.files[line->file].path, line->line, launch.text_at(*proposal.at)};
      return;
    }
    finding.place = rules::launching_line(summary_, launch.kernel->summary);
    if (proposal.at != nullptr && code.files.empty() && launch.is_cuda() && !is_library(launch)) {
      finding.fix += finding.fix.empty() ? "" : " ";
      finding.fix += "To see the line, compile with -lineinfo.";
    }
  }

  // Kernels that overlap share their time, and a host that never waits gains nothing.
  Nanoseconds run_saving(double kernel_ns) const {
    const auto running = static_cast<double>(times_[Phase::kernels] + times_[Phase::tiny_kernels]);
    const auto saving = static_cast<Nanoseconds>(kernel_ns * std::min(1.0, running / all_ns_));
    const std::optional<Verdict> verdict = verdict_of(times_);
    return verdict && verdict->is_hidden ? std::min(saving, times_.waiting_ns) : saving;
  }

  std::string command_for(std::string_view tool, std::size_t index) const {
    const std::uint64_t hash = summary_.kernels[index].hash;
    const bool narrows = summary_.kernels.size() > 1 && hash != 0;
    return fmt::format("warpglass run -t hotspots,{}{} -- {}", tool,
                       narrows ? fmt::format(" --filter I:hash:{:016x}", hash) : "",
                       summary_.runs.front().run.command);
  }

  const std::vector<ResultFile>& files_;
  const Summary& summary_;
  const Times& times_;
  KernelChecks& checks_;
  double all_ns_ = 0;
  rules::Findings findings_;
};

}  // namespace

rules::Findings advise_on_kernels(const std::vector<ResultFile>& files, const rules::Facts& facts,
                                  KernelChecks& checks) {
  return Adviser(files, facts, checks).run();
}

std::vector<std::string_view> kernel_rule_names() {
  std::vector<std::string_view> names(kKernelRules.size());
  std::ranges::transform(kKernelRules, names.begin(), &KernelRule::name);
  return names;
}

}  // namespace warpglass::analysis
