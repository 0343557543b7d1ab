#include <algorithm>

#include "analysis/view_choice.h"
#include "report/kernel_table.h"
#include "report/text.h"
#include "report/tool_text.h"
#include "report/view_text.h"

namespace warpglass::report {
namespace {

using namespace analysis;

// Enough for the cores of any GPU.
constexpr std::size_t kMostSlices = 400;

// The slices' names as a table's keys. Files and processes are named only where they differ.
void add_names(const Slices& slices, WorkedView& table) {
  const auto add = [&](const char* heading, bool is_always_shown, const auto& part_of) {
    std::vector<Value> parts;
    for (const auto& [name, results] : slices) parts.emplace_back(part_of(name));
    const bool varies =
        std::adjacent_find(parts.begin(), parts.end(), std::not_equal_to()) != parts.end();
    if (!varies && !is_always_shown) return;
    table.view.columns.push_back({.heading = heading, .format = Format::plain});
    table.is_key.push_back(true);
    for (std::size_t i = 0; i < parts.size(); ++i) table.rows[i].cells.push_back({parts[i]});
  };
  using Name = const SliceName&;
  add("file", false, [](Name name) { return name.launch ? Value(name.launch->run + 1) : Value(); });
  add("pid", false, [](Name name) { return name.launch ? Value(name.launch->pid) : Value(); });
  add("launch", true, [](Name name) { return name.launch ? Value(name.launch->number) : Value(); });
  add("core", true, [](Name name) { return Value(name.core); });
  add("group", true, [](Name name) { return Value(name.group); });
  add("warp", true, [](Name name) { return Value(name.warp); });
}

// One row for each slice, with the figures of the tool's headline.
WorkedView compare(const Slices& slices, const View& headline, SourceLines& sources) {
  WorkedView table{.view = {.title = headline.title, .is_modelled = headline.is_modelled},
                   .rows = std::vector<ViewRow>(slices.size())};
  add_names(slices, table);
  table.view.columns.insert(table.view.columns.end(), headline.columns.begin(),
                            headline.columns.end());
  table.is_key.resize(table.view.columns.size());
  auto row = table.rows.begin();
  for (const auto& [name, results] : slices) {
    for (const ViewRow& only : work_out(headline, results, sources).rows) {
      row->cells.insert(row->cells.end(), only.cells.begin(), only.cells.end());
    }
    (row++)->cells.resize(table.view.columns.size());
  }
  return table;
}

void add_slices(Page& page, const KernelSummary& kernel, const std::string& label, SliceKind kind,
                std::size_t most_rows) {
  SourceLines sources(kernel.sources);
  for (const auto& [tool, use] : kernel.tool_uses) {
    add_tool_heading(page, kernel, label, tool);
    const auto slices = use.slices.find(kind);
    const std::optional<View> headline = headline_of(kernel.tools.at(tool), use);
    if (slices == use.slices.end() || !headline) {
      page.line("  no figures for each " + std::string(name_of(kind)));
      continue;
    }
    WorkedView table = compare(slices->second, *headline, sources);
    table.view.title.append(", for each ").append(name_of(kind));
    add_view(page, table, most_rows);
  }
}

}  // namespace

void write_slices(std::ostream& out, const Summary& summary, const Terminal& terminal,
                  SliceKind kind, const std::string& name, bool all) {
  const std::vector<std::string> labels = label_kernels(summary, terminal.width);
  Page page(terminal);
  for (const std::size_t i : kernels_called(summary, labels, name)) {
    add_slices(page, summary.kernels[i], labels[i], kind, all ? kEvery : kMostSlices);
  }
  page.gap();
  page.aside("`--format json` and `--format csv` give each one's whole tables.");
  page.write(out);
}

}  // namespace warpglass::report
