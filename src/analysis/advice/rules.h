// A rule about the timeline is a function in a file of its own, a row in advice.cpp and a section
// of docs/advice.md.
#pragma once

#include "analysis/advice/advice.h"

namespace warpglass::analysis::rules {

// The summary has each kernel's shapes, counts, lines and tools' tables.
struct Facts {
  const Summary& summary;
  const Offload& offload;
};

// Of the time that a fix is about: some work always remains.
inline constexpr double kMostSaving = 0.99;

using Findings = std::vector<Finding>;

Findings allocation_in_loop(const Facts& facts);
Findings compilation_in_loop(const Facts& facts);
Findings needless_waits(const Facts& facts);
Findings pageable_copies(const Facts& facts);
Findings repeated_copies(const Facts& facts);
Findings small_copies(const Facts& facts);
Findings tiny_launches(const Facts& facts);

inline Measure count_figure(std::string_view name, std::uint64_t count) {
  return {name, Measure::Unit::count, static_cast<std::int64_t>(count)};
}

inline Measure bytes_figure(std::string_view name, std::uint64_t bytes) {
  return {name, Measure::Unit::bytes, static_cast<std::int64_t>(bytes)};
}

inline Measure time_figure(std::string_view name, Nanoseconds time) {
  return {name, Measure::Unit::time, time};
}

// The Python line that launched most of the kernel's time.
inline std::optional<SourcePlace> launching_line(const Summary& summary,
                                                 const KernelSummary& kernel) {
  for (const Portion& portion : kernel.origins) {
    if (const auto& line = summary.origins[portion.index].line) {
      return {{line->file, line->line, line->text.value_or("")}};
    }
  }
  return std::nullopt;
}

// Several groups of copies, taken together.
struct Copies {
  Traffic traffic;
  Nanoseconds cost_ns = 0;

  void add(const CopyGroup& group) {
    traffic += group.traffic;
    cost_ns += group.cost.total_ns();
  }
  std::vector<Measure> figures() const {
    return {count_figure("copies", traffic.count), bytes_figure("bytes", traffic.bytes),
            time_figure("cost_ns", cost_ns)};
  }
};

inline std::vector<Measure> figures_of(const Habit& habit) {
  return {count_figure("turns", habit.turns), time_figure("idle_ns", habit.idle_ns)};
}

}  // namespace warpglass::analysis::rules
