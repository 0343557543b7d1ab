// What to change, ranked by what it would gain.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/offload/offload.h"
#include "analysis/roofline.h"

namespace warpglass::analysis {

struct Measure {
  enum class Unit { count, bytes, time };

  std::string_view name;
  Unit unit = Unit::count;
  std::int64_t value = 0;
};

struct SourcePlace {
  std::string file;
  std::uint32_t line = 0;
  std::string text;  // Empty where the source is not known.
};

struct Finding {
  std::string_view title;
  std::string evidence;  // A sentence in which each {NAME} stands for one of the figures.
  std::vector<Measure> figures;
  std::string fix;                    // Likewise.
  Nanoseconds saving_ns = 0;          // Modelled.
  std::optional<std::size_t> kernel;  // An index into Summary::kernels.
  std::optional<SourcePlace> place;

  // `diagnose` fills these in.
  std::string_view rule;
  double speedup = 1;         // Of the whole run.
  double steady_speedup = 1;  // Of the steady state.

  // From the rules about kernels.
  std::optional<double> kernel_speedup;
  std::string modelled_for;  // The GPU that the gain is about, if that is not the run's device.
  std::string next_command;  // That would confirm it, or tell more.

  std::string doc() const { return std::string("docs/advice.md#").append(rule); }
};

// What the rules about kernels have to say besides their findings.
struct KernelChecks {
  struct Failure {
    std::size_t kernel = 0;
    std::string reason;
  };

  std::vector<std::size_t> checked;  // Indices into Summary::kernels.
  std::vector<Failure> failures;
  // Faults that only another tool can show. Their gains are the most that they could be.
  std::vector<Finding> suspicions;
};

// The names of all rules.
std::vector<std::string_view> rule_names();

// The answer to "why is it slow?".
struct Diagnosis {
  Offload offload;
  std::vector<Finding> advice;  // The best first. Findings that would save little are left out.
  KernelChecks kernel_checks;
  Roofline roofline;
};

// `summary` is that of `files`. Throws base::Error.
Diagnosis diagnose(const std::vector<ResultFile>& files, const Summary& summary);

}  // namespace warpglass::analysis
