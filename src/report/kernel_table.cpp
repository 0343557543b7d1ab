#include "report/kernel_table.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/names.h"
#include "report/glossary.h"
#include "report/names_text.h"
#include "report/units.h"

namespace warpglass::report {
namespace {

using namespace analysis;
using Fit = Column::Fit;

// Of the columns that hold text. Operators and lines take the place of the median and the p95, and
// on a narrow page that of the share.
struct Widths {
  std::size_t name = 0;
  std::size_t operators = 0;
  std::size_t line = 0;
  bool has_share = true;
};

std::string more_of(std::size_t others) {
  return others > 0 ? fmt::format(" +{}", others) : "";
}

// The label of the longest of the kernel's origins that has one, and how many other labels they
// have.
std::string origin_cell(const Summary& summary, const KernelSummary& kernel, std::size_t width,
                        std::string (*label_of)(const Origin&, std::size_t)) {
  constexpr std::size_t kUnclipped = 200;
  const Origin* longest = nullptr;
  std::set<std::string> labels;
  for (const Portion& each : kernel.origins) {
    const std::string label = label_of(summary.origins[each.index], kUnclipped);
    if (label.empty()) continue;
    if (longest == nullptr) longest = &summary.origins[each.index];
    labels.insert(label);
  }
  if (longest == nullptr) return "";
  const std::string more = more_of(labels.size() - 1);
  return label_of(*longest, width - std::min(width, more.size())) + more;
}

Widths widths_for(const Summary& summary, std::size_t page_width) {
  const bool has_share = page_width >= 100;
  const std::size_t usual_width = std::max<std::size_t>(page_width, 80);
  const std::size_t room = usual_width - (has_share ? 33 : 26);
  const auto needed = [&](std::size_t most, const auto& label_of) {
    std::size_t width = 0;
    for (const KernelSummary& kernel : summary.kernels) {
      width = std::max(width, width_of(origin_cell(summary, kernel, most, label_of)));
    }
    return width;
  };
  const std::size_t line = needed(room * 28 / 100, line_label);
  const std::size_t operators = needed(room * 33 / 100, operator_label);
  if (line + operators == 0) return {usual_width - 60};
  return {room - operators - line, operators, line, has_share};
}

std::string time_or_dash(const KernelSummary& kernel, Nanoseconds Statistics::*figure) {
  const std::optional<Statistics>& times =
      kernel.unmodified ? kernel.unmodified : kernel.instrumented;
  return times ? format_time(*times.*figure) : "-";
}

std::vector<Column> columns_for(const Widths& widths) {
  std::vector<Column> columns{{"Kernels", Fit::elastic}, {"launches"}, {"total"}};
  if (widths.operators + widths.line == 0) {
    columns.insert(columns.end(), {{"median"}, {"p95"}, {"share", Fit::text, Style::heat}});
    return columns;
  }
  if (widths.has_share) columns.push_back({"share", Fit::figure, Style::heat});
  if (widths.operators > 0) columns.push_back({"operator", Fit::text});
  if (widths.line > 0) columns.push_back({"line", Fit::text});
  return columns;
}

void add_coverage(Page& page, const CountedShare& coverage) {
  std::string text = fmt::format("counted: {} of {} ({})", format_exact(coverage.counted_kernels),
                                 format_count(coverage.kernels, "kernel", "kernels"),
                                 format_share(static_cast<double>(coverage.counted_kernels) /
                                              static_cast<double>(coverage.kernels)));
  if (coverage.time_ns > 0) {
    text += fmt::format(", {} of their device time",
                        format_share(fraction_of(coverage.counted_time_ns, coverage.time_ns)));
  }
  page.aside(text, "  ");
}

}  // namespace

std::vector<std::string> label_kernels(const Summary& summary, std::size_t page_width) {
  const std::size_t room = widths_for(summary, page_width).name;
  const auto label_of = [](const KernelSummary& kernel, std::size_t width) {
    return clip_end(printable(base::short_name(kernel.name, width)), width);
  };
  std::vector<std::string> labels;
  std::map<std::string, int> uses;
  for (const KernelSummary& kernel : summary.kernels) {
    ++uses[labels.emplace_back(label_of(kernel, room))];
  }
  std::map<std::string, int> seen;
  for (std::size_t i = 0; i < labels.size(); ++i) {
    if (uses[labels[i]] == 1) continue;
    const std::string shorter = label_of(summary.kernels[i], room - 3);
    labels[i] = fmt::format("{} #{}", shorter, ++seen[shorter]);
  }
  return labels;
}

std::vector<std::size_t> kernels_called(const Summary& summary,
                                        const std::vector<std::string>& labels,
                                        const std::string& name) {
  std::vector<std::size_t> exact;
  std::vector<std::size_t> alike;
  const std::string_view words = std::string_view(name).substr(0, name.rfind(" #"));
  for (std::size_t i = 0; i < labels.size(); ++i) {
    const KernelSummary& kernel = summary.kernels[i];
    const bool is_hash = kernel.hash != 0 && name == format_hash(kernel.hash);
    if (name.empty() || is_hash || name == labels[i] || name == kernel.name ||
        name == kernel.mangled_name) {
      exact.push_back(i);
    }
    if (base::answers_to(kernel.name, words)) alike.push_back(i);
  }
  if (name.empty() || !exact.empty() || !alike.empty()) return exact.empty() ? alike : exact;
  throw base::Error("no kernel of this result is called '" + name + "'",
                    "give part of a name that `warpglass report --all` lists");
}

void add_kernel_table(Page& page, const Summary& summary, const std::vector<std::string>& labels,
                      std::size_t most) {
  if (summary.kernels.empty()) return;
  const Widths widths = widths_for(summary, page.width());
  const Nanoseconds total = kernel_time(summary);
  std::vector<Cells> rows;
  bool any_marked = false;
  for (std::size_t i = 0; i < std::min(labels.size(), most); ++i) {
    const KernelSummary& kernel = summary.kernels[i];
    any_marked = any_marked || kernel.time_basis == TimeBasis::instrumented;
    const double share = fraction_of(kernel.time_ns.value_or(0), total);
    Cells& row = rows.emplace_back(Cells{labels[i], format_exact(kernel.launches),
                                         marked_time(kernel.time_ns, kernel.time_basis)});
    if (widths.operators + widths.line == 0) {
      row.insert(row.end(), {time_or_dash(kernel, &Statistics::median_ns),
                             time_or_dash(kernel, &Statistics::p95_ns),
                             kernel.time_ns ? page.bar(share) : ""});
      continue;
    }
    if (widths.has_share) row.push_back(kernel.time_ns ? format_share(share) : "");
    if (widths.operators > 0) {
      row.push_back(origin_cell(summary, kernel, widths.operators, operator_label));
    }
    if (widths.line > 0) row.push_back(origin_cell(summary, kernel, widths.line, line_label));
  }
  page.gap();
  page.table(columns_for(widths), std::move(rows), true);
  page.rest(labels.size(), most, "kernel", "kernels");
  if (summary.coverage) add_coverage(page, *summary.coverage);
  if (std::ranges::any_of(summary.kernels, [](const KernelSummary& each) {
        return each.accompanying_launches > 0;
      })) {
    page.aside(
        "A draw's whole time is in the row of its last stage, and a ray trace's in its .rgen.",
        "  ");
  }
  if (any_marked) page.aside(legend_of("slowed"), "  ");
}

}  // namespace warpglass::report
