#include "report/occupancy_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/spelling.h"
#include "report/glossary.h"
#include "report/occupancy.h"
#include "report/occupancy_words.h"
#include "report/units.h"

namespace warpglass::report {
namespace {

using analysis::ShapeSummary;
using Fit = Column::Fit;
using Lines = std::vector<std::string>;

constexpr std::size_t kBars = 32;
constexpr std::size_t kHeight = 4;
constexpr std::size_t kAxisWidth = 7;
constexpr std::size_t kGraphWidth = kAxisWidth + kBars + 1;

// `filled` is the share of the cell's height.
const char* cell_of(double filled, bool has_unicode) {
  constexpr std::array kBlocks{" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  constexpr std::array kSigns{" ", "_", "_", ".", ":", ":", "=", "=", "#"};
  const auto eighths = static_cast<std::size_t>(std::ceil(std::clamp(filled, 0.0, 1.0) * 8));
  return (has_unicode ? kBlocks : kSigns).at(eighths);
}

// Each bar shows the end of its part of the axis, but the marked one shows the launch itself.
Lines draw(const Graph& graph, bool has_unicode) {
  std::vector<double> bars;
  std::optional<std::size_t> marked;
  for (std::size_t bar = 0; bar < kBars; ++bar) {
    const std::uint64_t end = (graph.end() * (bar + 1) + kBars - 1) / kBars;
    if (!marked && graph.mark && *graph.mark <= end) marked = bar;
    bars.push_back(graph.at(marked == bar ? graph.mark.value_or(end) : end));
  }
  Lines lines{"  Occupancy by " + graph.title};
  for (std::size_t row = kHeight; row-- > 0;) {
    const char* label = row == kHeight - 1 ? "100%" : row == kHeight / 2 - 1 ? "50%" : "";
    std::string& line = lines.emplace_back(fmt::format("{:>6}{}", label, has_unicode ? "│" : "|"));
    for (const double bar : bars) {
      line += cell_of(bar / 100 * kHeight - static_cast<double>(row), has_unicode);
    }
  }
  std::string& axis = lines.emplace_back(has_unicode ? "      └" : "      +");
  for (std::size_t bar = 0; bar < kBars; ++bar) {
    axis += marked == bar ? (has_unicode ? "▲" : "^") : (has_unicode ? "─" : "-");
  }
  const std::string now = graph.mark ? "now " + graph.format(*graph.mark) : "";
  lines.push_back(fmt::format("{:7}{:<16}{:>16}", "", now, graph.format(graph.end())));
  return lines;
}

void add_graphs(Page& page, const std::vector<Graph>& graphs) {
  const std::size_t abreast = page.width() >= 2 * kGraphWidth ? 2 : 1;
  for (std::size_t first = 0; first < graphs.size(); first += abreast) {
    Lines lines = draw(graphs[first], page.has_unicode());
    if (abreast == 2 && first + 1 < graphs.size()) {
      const Lines right = draw(graphs[first + 1], page.has_unicode());
      for (std::size_t i = 0; i < lines.size(); ++i) {
        lines[i] = padded(lines[i], kGraphWidth) + right[i];
      }
    }
    page.gap();
    for (std::size_t i = 0; i < lines.size(); ++i) {
      lines[i].erase(lines[i].find_last_not_of(' ') + 1);
      page.line(lines[i], i == 0 ? Style::bold : i > kHeight ? Style::faint : Style::plain);
    }
  }
}

void add_verdict(Page& page, const OccupancyCase& asked, const device::Occupancy& occupancy) {
  page.paragraph("Limited by:  ", describe_limiters(occupancy), Style::bold, kEvery);
  std::string label = "To raise it: ";
  for (const std::string& line : describe_improvements(asked.device, asked.launch)) {
    page.paragraph(label, line, Style::bold, kEvery);
    label = "         or: ";
  }
  if (occupancy.waves) {
    page.paragraph("Waves:       ", describe_waves(*occupancy.waves), Style::bold, kEvery);
  }
}

std::int64_t launch_time_of(const ShapeSummary& shape) {
  const auto& times = shape.unmodified ? shape.unmodified : shape.instrumented;
  return times ? times->total_ns : 0;
}

// Those that have an occupancy, the longest first.
std::vector<const analysis::ShapeOccupancy*> shapes_of(const analysis::KernelSummary& kernel) {
  std::multimap<std::int64_t, const analysis::ShapeOccupancy*> by_time;
  for (const ShapeSummary& shape : kernel.shapes) {
    if (shape.occupancy) by_time.emplace(-launch_time_of(shape), &*shape.occupancy);
  }
  std::vector<const analysis::ShapeOccupancy*> shapes;
  shapes.reserve(by_time.size());
  for (const auto& [time, shape] : by_time) shapes.push_back(shape);
  return shapes;
}

void add_shapes(
    Page& page, const std::string& title, bool is_section,
    const std::vector<std::pair<std::string, const analysis::ShapeOccupancy*>>& shapes) {
  std::vector<Cells> rows;
  rows.reserve(shapes.size());
  for (const auto& [label, shape] : shapes) {
    const device::Occupancy& occupancy = shape->occupancy;
    rows.push_back(
        {label, format_extent(shape->launch.group), format_occupancy(occupancy.theoretical),
         format_real(occupancy.waves.value_or(device::Waves()).count), describe_limiters(occupancy),
         format_exact(shape->launch.registers), format_shared(shape->launch.shared_bytes)});
  }
  page.table({{title, Fit::elastic},
              {"group"},
              {"theoretical"},
              {"waves"},
              {"limited by", Fit::text},
              {"registers"},
              {"shared"}},
             std::move(rows), is_section);
}

void add_vendor(Page& page, device::Vendor vendor) {
  const device::VendorFacts& facts = device::facts_of(vendor);
  std::vector<Cells> rows;
  std::string_view source;
  for (const device::Family& family : device::families()) {
    if (family.vendor != vendor) continue;
    source = family.source;
    rows.push_back({std::string(family.name), std::string(family.title),
                    format_exact(family.warp_slots()), format_shared(family.shared.size), ""});
    const std::size_t room = std::max<std::size_t>(page.width(), 80) - 58;
    Lines names;
    for (const device::Product& product : device::products()) {
      if (product.family != family.name) continue;
      const std::string name(product.name);
      if (std::find(names.begin(), names.end(), name) != names.end()) continue;
      if (!names.empty()) rows.back().back() += ", ";
      if (!names.empty() && rows.back().back().size() + name.size() >= room) {
        rows.back().back().pop_back();
        rows.emplace_back(rows.back().size());
      }
      rows.back().back() += names.emplace_back(name);
    }
  }
  page.table({{std::string(facts.name), Fit::text},
              {"design", Fit::text},
              {"warps"},
              {"shared"},
              {"products", Fit::text}},
             std::move(rows), true);
  page.aside(
      fmt::format("Figures for each core: {}. Products: {}.", source, facts.source_of_products),
      "  ");
  page.gap();
}

}  // namespace

void write_occupancy_text(std::ostream& out, const OccupancyCase& asked, const Terminal& terminal) {
  const device::Occupancy occupancy = device::occupancy_of(asked.device, asked.launch);
  Page page(terminal);
  page.heading(asked.device.name(), "  " + describe_device(asked.device));
  if (!asked.kernel.empty()) page.paragraph("  ", asked.kernel, Style::plain, 3);
  page.paragraph("  ", describe_launch(asked.device, asked.launch), Style::plain, kEvery);
  page.gap();
  page.table({{"Occupancy", Fit::text}, {"", Fit::figure, Style::bold}, {"", Fit::elastic}},
             occupancy_rows(occupancy), true);
  page.gap();
  add_verdict(page, asked, occupancy);
  page.gap();
  page.table(limit_columns(), limit_rows(occupancy), true);
  add_graphs(page, occupancy_graphs(asked.device, asked.launch));
  page.gap();
  for (const std::string& note : asked.notes)
    page.paragraph("Note: ", note, Style::warning, kEvery);
  page.aside(legend_of("occupancy"));
  page.write(out);
}

void write_devices_text(std::ostream& out, const Terminal& terminal) {
  using enum device::Vendor;
  Page page(terminal);
  for (const device::Vendor vendor : {nvidia, amd, intel}) add_vendor(page, vendor);
  page.aside(
      "--device takes a family, a product or a PCI ID. `--list --format json` has every figure "
      "and ID.");
  page.write(out);
}

void add_occupancy_table(Page& page, const analysis::Summary& summary,
                         const std::vector<std::string>& labels, std::size_t most) {
  std::vector<std::pair<std::string, const analysis::ShapeOccupancy*>> shown;
  for (std::size_t i = 0; i < labels.size() && shown.size() < most; ++i) {
    const auto shapes = shapes_of(summary.kernels[i]);
    if (!shapes.empty()) shown.emplace_back(labels[i], shapes.front());
  }
  if (shown.empty()) return;
  page.gap();
  add_shapes(page, "Occupancy", true, shown);
}

void add_occupancy(Page& page, const analysis::KernelSummary& kernel) {
  std::vector<std::pair<std::string, const analysis::ShapeOccupancy*>> shown;
  for (const analysis::ShapeOccupancy* shape : shapes_of(kernel)) {
    shown.emplace_back(format_extent(shape->launch.lanes.value_or(device::Extent())), shape);
  }
  if (shown.empty()) return;
  add_shapes(page, "occupancy, by lanes", false, shown);
  const analysis::ShapeOccupancy& longest = *shown.front().second;
  const Lines changes = describe_improvements(longest.device, longest.launch);
  if (!changes.empty()) page.paragraph("  to raise it: ", changes.front(), Style::faint, kEvery);
}

}  // namespace warpglass::report
