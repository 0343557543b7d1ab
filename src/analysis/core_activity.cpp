#include "analysis/core_activity.h"

#include <algorithm>

#include "warpglass/trace.h"

namespace warpglass::analysis {
namespace {

using Core = std::optional<std::uint32_t>;

// The tool writes each warp's exit straight after its entry.
void for_each_lifetime(const std::string& trace, const auto& visit) {
  TraceReader reader(trace);
  std::uint64_t start = 0;
  while (const TraceRecord* record = reader.next()) {
    if (!record->clock) continue;
    if (record->place == Place::entry) start = *record->clock;
    if (record->place == Place::exit && *record->clock >= start) {
      visit(record->warp.core, start, *record->clock);
    }
  }
}

// `from` and `to` are in steps.
void add_stretch(std::vector<double>& warps, double from, double to) {
  for (auto step = static_cast<std::size_t>(from); step < warps.size(); ++step) {
    const auto left = static_cast<double>(step);
    if (left >= to) return;
    warps[step] += std::min(to, left + 1) - std::max(from, left);
  }
}

}  // namespace

CoreActivity core_activity_of(const std::string& trace, std::size_t steps) {
  std::map<Core, std::pair<std::uint64_t, std::uint64_t>> spans;
  for_each_lifetime(trace, [&](Core core, std::uint64_t start, std::uint64_t end) {
    auto& [first, last] = spans.try_emplace(core, start, end).first->second;
    first = std::min(first, start);
    last = std::max(last, end);
  });
  CoreActivity activity;
  for (const auto& [core, span] : spans) {
    activity.cycles = std::max(activity.cycles, span.second - span.first);
    activity.warps[core].resize(steps);
  }
  if (activity.cycles == 0) return activity;
  const double scale = static_cast<double>(steps) / static_cast<double>(activity.cycles);
  for_each_lifetime(trace, [&](Core core, std::uint64_t start, std::uint64_t end) {
    const std::uint64_t origin = spans[core].first;
    add_stretch(activity.warps[core], static_cast<double>(start - origin) * scale,
                static_cast<double>(end - origin) * scale);
  });
  return activity;
}

}  // namespace warpglass::analysis
