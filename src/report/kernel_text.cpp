#include "report/kernel_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "report/glossary.h"
#include "report/listing_text.h"
#include "report/units.h"

namespace warpglass::report {
namespace {

using namespace analysis;
using Fit = Column::Fit;

// On a narrow page the file's name gives way to the line's text.
std::size_t file_width(const Page& page) {
  return page.width() < 72 ? 14 : 24;
}

std::string amount(const Figure& figure) {
  return figure ? format_amount(static_cast<std::uint64_t>(*figure)) : "?";
}

std::string bytes(const Figure& figure) {
  return figure ? format_bytes(static_cast<std::uint64_t>(*figure)) : "unknown";
}

std::string counts_line(const Counts& counts, const Breakdown& parts) {
  std::string line = fmt::format("{} instructions, {} FLOPs, global loads {}, stores {}",
                                 amount(counts.lane_instructions), amount(counts.flops),
                                 bytes(counts.global_load_bytes), bytes(counts.global_store_bytes));
  const auto add_if_any = [&](const char* label, const Figure& figure) {
    if (figure != 0) line += fmt::format(", {} {}", label, bytes(figure));
  };
  add_if_any("atomics", counts.global_atomic_bytes);
  add_if_any("generic loads", counts.generic_load_bytes);
  add_if_any("generic stores", counts.generic_store_bytes);
  add_if_any("generic atomics", counts.generic_atomic_bytes);
  for (const auto& [name, figure] : parts.bytes) {
    if (name.starts_with("image ")) line += fmt::format(", {}s {}", name, bytes(figure));
  }
  if (counts.lane_efficiency) line += ", lanes in use " + format_share(*counts.lane_efficiency);
  return line;
}

// The hottest lines, in the order of the source, where they read as code.
void add_lines(Page& page, const KernelSummary& kernel, std::int64_t total, std::size_t most) {
  std::vector<const HotLine*> shown;
  for (const HotLine& line : kernel.lines) {
    if (shown.size() < most && line.lane_instructions != 0) shown.push_back(&line);
  }
  std::sort(shown.begin(), shown.end(), [](const HotLine* a, const HotLine* b) {
    return std::tie(a->file, a->line) < std::tie(b->file, b->line);
  });
  std::vector<Cells> rows;
  rows.reserve(shown.size());
  for (const HotLine* line : shown) {
    rows.push_back({format_place(line->file, line->line, file_width(page)),
                    amount(line->executions),
                    page.bar(fraction_of(line->lane_instructions.value_or(0), total)),
                    line->text.value_or("(its file was not found)")});
  }
  page.table({{"line", Fit::text, Style::faint},
              {may_have_unrolled_lines(kernel) ? "times run^" : "times run"},
              {"instructions", Fit::text, Style::heat},
              {"source", Fit::elastic}},
             std::move(rows), false);
}

void add_instructions(Page& page, const KernelSummary& kernel, std::size_t rows) {
  const bool is_whole = add_listing(page, kernel, rows);
  std::string hint =
      fmt::format("No source lines (compile with {}).", kernel.api == "cuda" ? "-lineinfo" : "-g");
  if (!is_whole) hint += " `--kernel NAME` lists all its code.";
  page.aside(hint, "  ");
}

void add_list(Page& page, const char* label, const std::vector<Part>& parts, const auto& format) {
  std::string list;
  for (const auto& [name, figure] : parts) {
    list += fmt::format("{}{} {}", list.empty() ? "" : ", ", name, format(figure));
  }
  page.paragraph(label, list, Style::faint, parts.size() + 1);
}

}  // namespace

std::string format_place(const std::string& file, std::int64_t line, std::size_t width) {
  const std::string number = fmt::format(":{}", line);
  const std::string name = printable(std::filesystem::path(file).filename().native());
  return clip_start(name, width - std::min(width, number.size())) + number;
}

void add_counts(Page& page, const KernelSummary& kernel, const std::string& label, std::size_t rows,
                std::size_t instructions) {
  if (!kernel.counts) return;
  const store::Twin& twin = kernel.twins.front();
  page.heading(
      label, fmt::format("  exact counts for {} of {} ({})", format_exact(kernel.counted_launches),
                         format_count(kernel.launches, "launch", "launches"),
                         twin.level == "native" ? "native " + twin.isa + " code"
                                                : "portable code, before optimising"));
  page.paragraph("  ", counts_line(*kernel.counts, breakdown_of(*kernel.hotspots())), Style::plain,
                 3);
  const std::int64_t total = kernel.counts->lane_instructions.value_or(0);
  kernel.lines.empty() ? add_instructions(page, kernel, instructions)
                       : add_lines(page, kernel, total, rows);
}

bool may_have_unrolled_lines(const KernelSummary& kernel) {
  return !kernel.lines.empty() && kernel.twins.front().level == "native";
}

void explain_unrolled_lines(Page& page) {
  page.aside(legend_of("executions"), "  ");
}

void add_breakdown(Page& page, const KernelSummary& kernel) {
  if (!kernel.counts) return;
  const Breakdown parts = breakdown_of(*kernel.hotspots());
  const std::int64_t total = kernel.counts->lane_instructions.value_or(0);
  add_list(page, "  mix:    ", parts.instructions, [&](const Figure& lanes) {
    return format_share(fraction_of(lanes.value_or(0), total));
  });
  add_list(page, "  memory: ", parts.bytes, bytes);
  add_list(page, "  FLOPs:  ", parts.flops, amount);
}

}  // namespace warpglass::report
