#include "analysis/hot_spots.h"

#include <algorithm>

#include "analysis/table_rows.h"
#include "analysis/views.h"

namespace warpglass::analysis {
namespace {

Figure generic_bytes(const Results& hotspots, std::string_view kind) {
  for (const TableRow& row : rows_of(hotspots, "memory")) {
    if (row.text("space") == "generic" && row.text("kind") == kind) return row.number("bytes");
  }
  return 0;
}

std::vector<Part> parts_of(const Results& hotspots, const std::string& table,
                           std::initializer_list<const char*> keys, const char* figure) {
  std::map<std::string, Value> sums;
  for (const TableRow& row : rows_of(hotspots, table)) {
    std::string name;
    for (const char* key : keys) name += (name.empty() ? "" : " ") + row.text(key);
    sums.try_emplace(name, 0).first->second += row.number(figure);
  }
  std::vector<Part> parts;
  parts.reserve(sums.size());
  for (const auto& [name, sum] : sums) parts.push_back({name, sum.integer()});
  std::stable_sort(parts.begin(), parts.end(),
                   [](const Part& a, const Part& b) { return a.figure > b.figure; });
  return parts;
}

}  // namespace

Breakdown breakdown_of(const Results& hotspots) {
  return {parts_of(hotspots, "mix", {"class"}, "lane_instructions"),
          parts_of(hotspots, "memory", {"space", "kind"}, "bytes"),
          parts_of(hotspots, "flops", {"precision"}, "flops")};
}

Counts counts_of(const Results& hotspots) {
  const TableRow totals = rows_of(hotspots, "totals").at(0);
  Counts counts{.lane_instructions = totals.number("lane_instructions"),
                .enabled_lane_instructions = totals.number("enabled_lane_instructions"),
                .warp_instructions = totals.number("warp_instructions"),
                .global_load_bytes = totals.number("global_load_bytes"),
                .global_store_bytes = totals.number("global_store_bytes"),
                .global_atomic_bytes = totals.number("global_atomic_bytes"),
                .generic_load_bytes = generic_bytes(hotspots, "load"),
                .generic_store_bytes = generic_bytes(hotspots, "store"),
                .generic_atomic_bytes = generic_bytes(hotspots, "atomic"),
                .flops = totals.number("flops")};
  const std::int64_t slots = totals.number("lane_slots").value_or(0);
  if (slots > 0 && counts.enabled_lane_instructions) {
    counts.lane_efficiency =
        static_cast<double>(*counts.enabled_lane_instructions) / static_cast<double>(slots);
  }
  return counts;
}

std::vector<HotLine> hot_lines(const Results& hotspots,
                               const std::map<std::string, std::string>& sources) {
  SourceLines texts(sources);
  std::vector<HotLine> lines;
  for (const TableRow& row : rows_of(hotspots, "lines")) {
    HotLine line{.file = row.text("file"),
                 .line = row.number("line").value_or(0),
                 .executions = row.number("executions"),
                 .lane_instructions = row.number("lane_instructions"),
                 .enabled_lane_instructions = row.number("enabled_lane_instructions"),
                 .warp_instructions = row.number("warp_instructions")};
    const Value text = texts.text(line.file, line.line);
    line.text = text.text();
    lines.push_back(std::move(line));
  }
  std::stable_sort(lines.begin(), lines.end(), [](const HotLine& a, const HotLine& b) {
    return a.lane_instructions > b.lane_instructions;
  });
  return lines;
}

}  // namespace warpglass::analysis
