#include "analysis/windows.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <map>

namespace warpglass::analysis {
namespace {

constexpr Nanoseconds kNeverClosed = std::numeric_limits<Nanoseconds>::max();
constexpr std::size_t kMostGapsNamed = 3;

std::vector<Interval> merged(std::vector<Interval> spans) {
  std::sort(spans.begin(), spans.end());
  std::vector<Interval> apart;
  for (const Interval& span : spans) {
    if (apart.empty() || span.first > apart.back().second) apart.push_back(span);
    apart.back().second = std::max(apart.back().second, span.second);
  }
  return apart;
}

void extend_over_commands(const store::Reader& reader, std::vector<Interval>& windows) {
  const std::map<store::Id, store::Process> processes = reader.by_id<store::Process>();
  reader.for_each<store::Command>([&](const store::Command& row) {
    if (!row.start_ns || !row.duration_ns || processes.at(row.process).pass != 1) return;
    const auto next =
        std::upper_bound(windows.begin(), windows.end(), Interval(*row.start_ns, kNeverClosed));
    if (next == windows.begin()) return;
    Nanoseconds& end = std::prev(next)->second;
    end = std::max(end, *row.start_ns + *row.duration_ns);
  });
}

std::string describe(const Interval& gap) {
  const auto seconds = [](Nanoseconds time) { return static_cast<double>(time) / 1e9; };
  return gap.second == kNeverClosed
             ? fmt::format("from {:.3f} s on", seconds(gap.first))
             : fmt::format("from {:.3f} to {:.3f} s", seconds(gap.first), seconds(gap.second));
}

}  // namespace

std::optional<std::vector<Interval>> recorded_windows(const store::Reader& reader) {
  const std::vector<store::Span> rows = reader.spans(store::SpanKind::window);
  if (rows.empty() || (rows[0].start_ns == 0 && !rows[0].end_ns)) return std::nullopt;
  const Nanoseconds end_of_run = reader.run().wall_ns.value_or(0);
  std::vector<Interval> windows;
  for (const store::Span& row : rows) {
    if (row.end_ns == row.start_ns) continue;
    windows.emplace_back(row.start_ns, row.end_ns.value_or(std::max(end_of_run, row.start_ns)));
  }
  extend_over_commands(reader, windows);
  return merged(std::move(windows));
}

std::vector<Interval> other_profiler_gaps(const store::Reader& reader) {
  // A gap has a row from when it began, and another if it ended.
  std::map<std::pair<store::Id, Nanoseconds>, Nanoseconds> ends;
  for (const store::Span& row : reader.spans(store::SpanKind::gap)) {
    Nanoseconds& end =
        ends.try_emplace({row.process.value_or(0), row.start_ns}, kNeverClosed).first->second;
    end = row.end_ns.value_or(end);
  }
  std::vector<Interval> gaps;
  gaps.reserve(ends.size());
  for (const auto& [key, end] : ends) gaps.emplace_back(key.second, end);
  return merged(std::move(gaps));
}

std::optional<store::Notice> other_profiler_notice(const store::Reader& reader) {
  const std::vector<Interval> gaps = other_profiler_gaps(reader);
  if (gaps.empty()) return std::nullopt;
  std::string when;
  for (std::size_t i = 0; i < gaps.size(); ++i) {
    // The last one may be the one that never ended.
    if (i + 1 >= kMostGapsNamed && i + 1 < gaps.size()) continue;
    when += (i == 0 ? "" : ", ") + describe(gaps[i]);
  }
  if (gaps.size() > kMostGapsNamed) {
    when += fmt::format(" and {} more times between", gaps.size() - kMostGapsNamed);
  }
  return store::Notice{
      "other_profiler",
      "another profiler, such as torch.profiler, had CUPTI " + when +
          ", so its process's CUDA calls, kernels, copies and counts of that time are missing",
      "turn the other profiler off to see all of the run", gaps.size()};
}

}  // namespace warpglass::analysis
