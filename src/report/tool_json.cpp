// What tools give, as JSON: their tables, views and slices, and their traces.

#include "analysis/view_choice.h"
#include "analysis/views.h"
#include "base/names.h"
#include "report/json.h"
#include "report/json_parts.h"

namespace warpglass::report {
namespace {

using namespace analysis;

Json value_json(const Value& value) {
  if (const auto* real = std::get_if<double>(&value.variant())) return *real;
  return value.text() ? or_null(value.text()) : or_null(value.integer());
}

Json tables_json(const Results& results) {
  Json tables = Json::object();
  for (const Table& table : results.tables()) tables[table.name()] = table_json(table);
  return tables;
}

Json cell_json(const ViewCell& cell, Format format) {
  if (cell.is_null() || (format != Format::line && format != Format::range))
    return value_json(cell.value);
  return {{format == Format::line ? "file" : "from", value_json(cell.value)},
          {format == Format::line ? "line" : "to", value_json(cell.second)}};
}

// Rows are keyed by heading, so no two may be the same.
std::vector<std::string> distinct_headings(const View& view) {
  std::vector<std::string> headings;
  for (const ViewColumn& column : view.columns) {
    std::string heading = column.heading;
    for (int number = 2; std::count(headings.begin(), headings.end(), heading) > 0; ++number) {
      heading = column.heading + " " + std::to_string(number);
    }
    headings.push_back(heading);
  }
  return headings;
}

Json views_json(const Results& results, const ToolUse& use, SourceLines& sources) {
  if (results.views().empty()) return Json::array();
  return list_of(views_of(results, use),
                 [&](const View& view) { return view_json(work_out(view, results, sources)); });
}

Json gaps_json(const Coverage& coverage) {
  const auto if_known = [&](std::uint64_t groups) {
    return coverage.groups > 0 ? Json(groups) : Json();
  };
  return {{"sampled", coverage.recorded_groups < coverage.groups},
          {"groups", if_known(coverage.groups)},
          {"recorded_groups", if_known(coverage.recorded_groups)},
          {"cut_records", coverage.cut_records}};
}

Json launch_json(const LaunchName& launch) {
  return {{"run", launch.run}, {"pid", launch.pid}, {"launch", launch.number}};
}

Json trace_json(const TraceSummary& trace) {
  const store::TraceFile& file = trace.file;
  Json json = launch_json(trace.launch);
  json.update({{"name", file.name},
               {"path", or_null(file.path)},
               {"records", file.records},
               {"addresses", file.addresses},
               {"bytes", file.bytes},
               {"lost_records", file.lost_records},
               {"failure", or_null(file.failure)}});
  return json;
}

Json slice_json(const Slices::value_type& slice) {
  const auto& [name, results] = slice;
  Json json = name.launch ? launch_json(*name.launch) : Json{{"core", or_null(name.core)}};
  if (name.warp) json.update({{"group", or_null(name.group)}, {"warp", *name.warp}});
  json["tables"] = tables_json(results);
  return json;
}

Json slices_json(const ToolUse& use) {
  Json kinds = Json::object();
  for (const auto& [kind, slices] : use.slices) {
    if (!slices.empty()) kinds[std::string(name_of(kind))] = list_of(slices, slice_json);
  }
  return kinds;
}

Json site_json(const SiteSums& sums) {
  const TraceSite& site = sums.site;
  return {{"place", name_of(site.place)},
          {"block", site.block ? Json(site.block->id) : Json()},
          {"instruction", site.instruction ? Json(site.instruction->id) : Json()},
          {"text", site.instruction ? Json(site.instruction->text) : Json()},
          {"space", site.access ? Json(name_of(site.access->space)) : Json()},
          {"kind", site.access ? Json(name_of(site.access->kind)) : Json()},
          {"file", or_null(site.file)},
          {"line", site.line > 0 ? Json(site.line) : Json()},
          {"records", sums.records},
          {"addresses", sums.addresses}};
}

Json trace_sums_json(const TraceSums& trace) {
  const TraceHeader& header = trace.header;
  Json json{{"path", trace.path},
            {"tool", header.tool},
            {"name", header.name},
            {"kernel", base::demangled(header.kernel)},
            {"isa", header.isa},
            {"device", header.device.name},
            {"pid", header.pid},
            {"launch", header.launch},
            {"lanes", header.shape.lanes},
            {"group", group_json(header.shape)},
            {"warp_size", header.warp_size},
            {"warps_are_modelled", header.warps_are_modelled},
            {"records", trace.records},
            {"addresses", trace.addresses},
            {"lost_records", or_null(trace.lost_records)},
            {"fault", or_null(trace.fault)}};
  json.update(gaps_json(header.coverage));
  json["sites"] = list_of(trace.sites, site_json);
  return json;
}

}  // namespace

Json table_json(const Table& table) {
  Json rows = list_of(table.rows(), [&](const Table::Row& row) {
    Json cells = Json::object();
    for (std::size_t i = 0; i < row.size(); ++i) cells[table.columns()[i]] = value_json(row[i]);
    return cells;
  });
  if (table.key_count() > 0) return rows;
  return rows.empty() ? Json() : rows.front();
}

Json view_json(const WorkedView& worked) {
  const View& view = worked.view;
  const std::vector<std::string> headings = distinct_headings(view);
  const char* basis = view.is_modelled ? "modelled" : "measured";
  Json columns = Json::array();
  for (std::size_t i = 0; i < headings.size(); ++i) {
    columns.push_back({{"heading", headings[i]},
                       {"format", name_of(view.columns[i].format)},
                       {"basis", worked.is_unavailable(i) ? "unavailable" : basis}});
  }
  const auto row_json = [&](const ViewRow& row) {
    Json cells = Json::object();
    for (std::size_t i = 0; i < headings.size(); ++i) {
      cells[headings[i]] = cell_json(row.cells[i], view.columns[i].format);
    }
    return cells;
  };
  return {{"title", view.title},
          {"table", view.table},
          {"layout", name_of(view.layout)},
          {"basis", basis},
          {"caption", or_null(view.caption)},
          {"fault", or_null(worked.fault)},
          {"columns", columns},
          {"rows", list_of(worked.rows, row_json)}};
}

Json coverage_json(const Results& results, const ToolUse& use) {
  if (use.launches == 0) return {};
  Json modelled = Json::object();
  for (const Table& table : results.tables()) {
    const Table::Columns columns = modelled_columns(table, results, use);
    if (!columns.empty()) modelled[table.name()] = columns;
  }
  Json json = gaps_json(use.coverage);
  json["cut_lifetimes"] = use.coverage.cut_lifetimes;
  json["launches"] = use.launches;
  json["warp_size"] = use.warp_size;
  json["warps_are_modelled"] = use.warps_are_modelled;
  json["modelled"] = modelled;
  return json;
}

Json tools_json(const KernelSummary& kernel) {
  Json tools = Json::object();
  SourceLines sources(kernel.sources);
  for (const auto& [name, results] : kernel.tools) {
    const ToolUse& use = kernel.tool_uses.at(name);
    Json& tool = tools[name] = tables_json(results);
    tool["views"] = views_json(results, use, sources);
    tool["notes"] = results.notes();
    tool["coverage"] = coverage_json(results, use);
    tool["traces"] = list_of(use.traces, trace_json);
    tool["slices"] = slices_json(use);
  }
  return tools;
}

void write_json(std::ostream& out, const std::vector<TraceSums>& traces) {
  write_document(out, {{"schema", kSchema}, {"traces", list_of(traces, trace_sums_json)}});
}

}  // namespace warpglass::report
