#include "analysis/advice/advice.h"

#include <algorithm>
#include <array>

#include "analysis/advice/kernel_advice.h"
#include "analysis/advice/rules.h"

namespace warpglass::analysis {
namespace {

struct Rule {
  std::string_view name;
  rules::Findings (*apply)(const rules::Facts&);
};

constexpr std::array kRules{
    Rule{"tiny_launches", rules::tiny_launches},
    Rule{"small_copies", rules::small_copies},
    Rule{"repeated_copies", rules::repeated_copies},
    Rule{"pageable_copies", rules::pageable_copies},
    Rule{"needless_waits", rules::needless_waits},
    Rule{"allocation_in_loop", rules::allocation_in_loop},
    Rule{"compilation_in_loop", rules::compilation_in_loop},
};

constexpr double kLeastSaving = 0.05;  // Of the steady state.

void add_timeline_findings(const rules::Facts& facts, std::vector<Finding>& findings) {
  const double least = kLeastSaving * static_cast<double>(facts.offload.times.steady_ns());
  for (const Rule& rule : kRules) {
    for (Finding& finding : rule.apply(facts)) {
      finding.rule = rule.name;
      if (static_cast<double>(finding.saving_ns) >= least) findings.push_back(std::move(finding));
    }
  }
}

void rank(std::vector<Finding>& findings, const Times& times) {
  const auto steady = static_cast<double>(times.steady_ns());
  const auto whole = static_cast<double>(times.program_ns());
  for (Finding& finding : findings) {
    const double saving =
        std::min(static_cast<double>(finding.saving_ns), rules::kMostSaving * steady);
    finding.saving_ns = static_cast<Nanoseconds>(saving);
    finding.speedup = whole / (whole - saving);
    finding.steady_speedup = steady / (steady - saving);
  }
  std::ranges::stable_sort(findings, std::greater(), &Finding::speedup);
}

void advise(const std::vector<ResultFile>& files, const Summary& summary, Diagnosis& diagnosis) {
  const rules::Facts facts{summary, diagnosis.offload};
  if (facts.offload.times.steady_ns() <= 0) return;
  diagnosis.advice = advise_on_kernels(files, facts, diagnosis.kernel_checks);
  add_timeline_findings(facts, diagnosis.advice);
  rank(diagnosis.advice, facts.offload.times);
  rank(diagnosis.kernel_checks.suspicions, facts.offload.times);
}

}  // namespace

std::vector<std::string_view> rule_names() {
  std::vector<std::string_view> names;
  names.reserve(kRules.size());
  for (const Rule& rule : kRules) names.push_back(rule.name);
  std::ranges::copy(kernel_rule_names(), std::back_inserter(names));
  return names;
}

Diagnosis diagnose(const std::vector<ResultFile>& files, const Summary& summary) {
  Diagnosis diagnosis{analyze_offload(files, summary)};
  diagnosis.roofline = roofline_of(files, summary);
  advise(files, summary, diagnosis);
  return diagnosis;
}

}  // namespace warpglass::analysis
