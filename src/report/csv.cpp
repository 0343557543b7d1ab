#include "report/csv.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "analysis/view_choice.h"
#include "base/error.h"
#include "base/spelling.h"
#include "report/kernel_table.h"
#include "report/listed_name.h"
#include "report/terminal.h"
#include "report/units.h"

namespace warpglass::report {
namespace {

using namespace analysis;

std::string cell_of(const Value& value) {
  if (const auto* real = std::get_if<double>(&value.variant())) return fmt::format("{}", *real);
  if (const auto integer = value.integer()) return std::to_string(*integer);
  return csv_text(value.text().value_or(""));
}

std::string cells_of(const SliceName& name) {
  const std::string launch =
      name.launch ? fmt::format("{},{},{}", name.launch->run, name.launch->pid, name.launch->number)
                  : ",,";
  return fmt::format(",{},{},{},{}", launch, cell_of(name.core), cell_of(name.group),
                     cell_of(name.warp));
}

bool is_chosen(const TableChoice& choice, const std::string& tool, const std::string& table) {
  const std::string& asked = choice.table;
  return asked.empty() || asked == tool || asked == table || asked == tool + "." + table;
}

std::vector<std::size_t> chosen_kernels(const Summary& summary, const TableChoice& choice) {
  return kernels_called(summary, label_kernels(summary, Terminal().width), choice.kernel);
}

[[noreturn]] void refuse(const Summary& summary, const TableChoice& choice) {
  std::set<std::string> names;
  for (const std::size_t i : chosen_kernels(summary, choice)) {
    for (const auto& [tool, results] : summary.kernels[i].tools) {
      for (const Table& table : results.tables()) names.insert(tool + "." + table.name());
      if (!summary.kernels[i].tool_uses.at(tool).traces.empty()) names.insert(tool + ".traces");
    }
  }
  if (names.empty()) {
    throw base::Error("no tool left a table to write as CSV",
                      "run with a tool, or give --table kernels or timeline");
  }
  if (!choice.per) names.insert({"kernels", "source-lines", "timeline"});
  const std::string each = choice.per ? " for each " + std::string(name_of(*choice.per)) : "";
  throw base::Error("there is no table '" + choice.table + "'" + each,
                    "give --table " + base::list_of(std::vector(names.begin(), names.end())));
}

}  // namespace

std::string csv_text(std::string_view text) {
  std::string safe = printable(text);
  const std::size_t first = safe.find_first_not_of(' ');
  if (first != std::string::npos &&
      std::string_view("=+-@").find(safe[first]) != std::string_view::npos) {
    safe.insert(0, 1, '\'');
  }
  if (safe.find_first_of("\",;") == std::string::npos) return safe;
  std::string quoted = "\"";
  for (const char each : safe) quoted.append(each == '"' ? 2 : 1, each);
  return quoted + '"';
}

TablesCsv::TablesCsv(const Summary& summary, const TableChoice& choice)
    : choice_(choice), lead_columns_{"kernel", "hash", "tool", "table", "basis"} {
  if (choice.per) {
    lead_columns_.insert(lead_columns_.end(), {"slice_run", "slice_pid", "slice_launch",
                                               "slice_core", "slice_group", "slice_warp"});
  }
  for (const std::size_t i : chosen_kernels(summary, choice)) {
    for (const auto& [tool, use] : summary.kernels[i].tool_uses) add_tool(summary.kernels[i], tool);
  }
  if (parts_.empty()) refuse(summary, choice);
}

void TablesCsv::add_tool(const KernelSummary& kernel, const std::string& tool) {
  const Results& whole = kernel.tools.at(tool);
  const ToolUse& use = kernel.tool_uses.at(tool);
  const std::string names =
      fmt::format("{},{},{}", csv_text(listed_name(kernel.name)),
                  kernel.hash != 0 ? format_hash(kernel.hash) : "", csv_text(tool));
  const auto add_tables = [&](const Results& results, const std::string& slice) {
    for (const Table& table : results.tables()) {
      if (!is_chosen(choice_, tool, table.name())) continue;
      const char* basis = modelled_columns(table, whole, use).empty() ? "measured" : "modelled";
      add_part(fmt::format("{},{},{}{}", names, csv_text(table.name()), basis, slice), table);
    }
  };
  if (!choice_.per) return add_tables(whole, "");
  if (const auto slices = use.slices.find(*choice_.per); slices != use.slices.end()) {
    for (const auto& [name, results] : slices->second) add_tables(results, cells_of(name));
  }
}

void TablesCsv::add_part(std::string lead, const Table& table) {
  parts_.push_back({std::move(lead), &table});
  for (const std::string& name : table.columns()) {
    if (std::find(columns_.begin(), columns_.end(), name) == columns_.end())
      columns_.push_back(name);
  }
}

void TablesCsv::write(std::ostream& out) const {
  std::string line;
  for (const std::string& name : lead_columns_) line.append(line.empty() ? "" : ",").append(name);
  for (const std::string& name : columns_) {
    const bool is_taken = std::count(lead_columns_.begin(), lead_columns_.end(), name) > 0;
    line += "," + csv_text(is_taken ? "tool_" + name : name);
  }
  out << line << '\n';
  for (const auto& [lead, table] : parts_) {
    const Table::Columns& own = table->columns();
    std::vector<std::size_t>
        places;  // In the table's rows; past their end for a column that it lacks.
    for (const std::string& name : columns_) {
      places.push_back(
          static_cast<std::size_t>(std::find(own.begin(), own.end(), name) - own.begin()));
    }
    for (const Table::Row& row : table->rows()) {
      line = lead;
      for (const std::size_t i : places)
        line.append(",").append(i < row.size() ? cell_of(row[i]) : "");
      out << line << '\n';
    }
  }
}

std::optional<std::vector<std::string>> chosen_traces(const Summary& summary,
                                                      const TableChoice& choice) {
  if (choice.table != "traces" && !choice.table.ends_with(".traces")) return std::nullopt;
  std::vector<std::string> paths;
  for (const std::size_t i : chosen_kernels(summary, choice)) {
    for (const auto& [tool, use] : summary.kernels[i].tool_uses) {
      for (const TraceSummary& trace : use.traces) {
        if (is_chosen(choice, tool, "traces") && !trace.file.path.empty())
          paths.push_back(trace.file.path);
      }
    }
  }
  if (paths.empty()) refuse(summary, choice);
  return paths;
}

}  // namespace warpglass::report
