#include "report/html/kernel_json.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "analysis/core_activity.h"
#include "analysis/view_choice.h"
#include "analysis/views.h"
#include "report/glossary.h"
#include "report/occupancy_json.h"
#include "warpglass/trace.h"

namespace warpglass::report {
namespace {

using namespace analysis;

constexpr std::size_t kMostShapes = 50;
constexpr std::size_t kMostShapesWithCurves = 4;
constexpr std::size_t kMostRows = 2000;
constexpr std::size_t kCoreSteps = 120;

Json curves_json(const ShapeOccupancy& shape) {
  Json json = occupancy_json(shape);
  json.update(occupancy_display_json(shape.device, shape.launch, shape.occupancy));
  return json;
}

Nanoseconds time_of(const ShapeSummary& shape) {
  const std::optional<Statistics>& times = shape.unmodified ? shape.unmodified : shape.instrumented;
  return times ? times->total_ns : 0;
}

Json shapes_json(const KernelSummary& kernel) {
  std::vector<const ShapeSummary*> shapes;
  shapes.reserve(kernel.shapes.size());
  for (const ShapeSummary& shape : kernel.shapes) shapes.push_back(&shape);
  std::stable_sort(shapes.begin(), shapes.end(),
                   [](const auto* a, const auto* b) { return time_of(*a) > time_of(*b); });
  shapes.resize(std::min(shapes.size(), kMostShapes));
  Json list = Json::array();
  for (const ShapeSummary* shape : shapes) {
    Json json;
    json["lanes"] = shape->shape.lanes;
    json["group"] = group_json(shape->shape);
    json["launches"] = shape->launches;
    json["timing"] = statistics_json(shape->unmodified);
    json["instrumented_timing"] = statistics_json(shape->instrumented);
    const bool has_curves = shape->occupancy && list.size() < kMostShapesWithCurves;
    json["occupancy"] = has_curves ? curves_json(*shape->occupancy) : Json();
    list.push_back(std::move(json));
  }
  return list;
}

Json page_view_json(const std::string& tool, WorkedView worked) {
  const std::size_t rows = worked.rows.size();
  worked.rows.resize(std::min(rows, kMostRows));
  Json json = view_json(worked);
  json["all_rows"] = rows;
  json["is_sentence"] = worked.is_sentence();
  json["is_detail"] = worked.view.is_detail;
  for (std::size_t i = 0; i < worked.view.columns.size(); ++i) {
    const Term* term = term_of_column(tool, worked.view.table, worked.view.columns[i]);
    if (term != nullptr) json["columns"][i]["term"] = term->id;
  }
  return json;
}

// Each value of a table with source lines, summed by line, can colour the source.
void add_heats(Json& heats, const std::string& tool, const Table& table) {
  const Table::Columns& columns = table.columns();
  const auto is_key = [&](const char* name) {
    return std::count(columns.begin(), columns.begin() + static_cast<long>(table.key_count()),
                      name) > 0;
  };
  if (!is_key("file") || !is_key("line")) return;
  const std::size_t file = table.column("file");
  const std::size_t line = table.column("line");
  for (std::size_t value = table.key_count(); value < columns.size(); ++value) {
    std::map<std::pair<std::string_view, std::int64_t>, double> sums;
    for (const Table::Row& row : table.rows()) {
      const auto path = row[file].text();
      const auto number = row[line].integer();
      const auto amount = real_of(row[value]);
      if (path && number && amount > 0) sums[{*path, *number}] += amount.value_or(0);
    }
    if (sums.empty()) continue;
    const Term* term = term_of_column(tool, table.name(), {.column = columns[value]});
    Json heat;
    heat["table"] = table.name();
    heat["column"] = columns[value];
    if (term != nullptr) heat["term"] = term->id;
    heat["lines"] = list_of(sums, [](const auto& sum) {
      return Json::array({sum.first.first, sum.first.second, sum.second});
    });
    heats.push_back(std::move(heat));
  }
}

// Of `hotspots`, the page needs only these beside the code.
bool is_summary(const Table& table) {
  return table.name() == "mix" || table.name() == "memory" || table.name() == "flops";
}

Json tool_json(const KernelSummary& kernel, const std::string& name, SourceLines& sources) {
  const Results& results = kernel.tools.at(name);
  const ToolUse& use = kernel.tool_uses.at(name);
  const bool is_hotspots = name == "hotspots";
  Json tables = Json::object();
  Json heats = Json::array();
  for (const Table& table : results.tables()) {
    if (is_hotspots ? is_summary(table) : table.key_count() == 0) {
      tables[table.name()] = table_json(table);
    }
    if (!is_hotspots) add_heats(heats, name, table);
  }
  Json json;
  json["name"] = name;
  json["notes"] = results.notes();
  json["coverage"] = coverage_json(results, use);
  json["tables"] = std::move(tables);
  json["heats"] = std::move(heats);
  json["views"] = list_of(
      is_hotspots ? std::vector<View>() : views_of(results, use),
      [&](const View& view) { return page_view_json(name, work_out(view, results, sources)); });
  return json;
}

// Of the launch with the most warps.
Json cores_json(const KernelSummary& kernel) {
  const auto use = kernel.tool_uses.find("perftrace");
  if (use == kernel.tool_uses.end() || use->second.traces.empty()) return {};
  const std::vector<TraceSummary>& traces = use->second.traces;
  const TraceSummary& trace = *std::max_element(
      traces.begin(), traces.end(),
      [](const auto& a, const auto& b) { return a.file.records < b.file.records; });
  Json json;
  json["launch"] = trace.launch.number;
  try {
    const CoreActivity activity = core_activity_of(trace.file.path, kCoreSteps);
    json["cycles"] = activity.cycles;
    json["cores"] = list_of(activity.warps, [](const auto& core) {
      const auto rounded = [](double warps) { return std::round(warps * 100) / 100; };
      return Json{{"core", or_null(core.first)}, {"warps", list_of(core.second, rounded)}};
    });
  } catch (const TraceError& error) {
    json["fault"] = error.what();
  }
  return json;
}

}  // namespace

Json kernel_details_json(const KernelSummary& kernel) {
  SourceLines sources(kernel.sources);
  Json json;
  json["shapes"] = shapes_json(kernel);
  json["all_shapes"] = kernel.shapes.size();
  json["tools"] = list_of(kernel.tools,
                          [&](const auto& tool) { return tool_json(kernel, tool.first, sources); });
  json["cores"] = cores_json(kernel);
  return json;
}

}  // namespace warpglass::report
