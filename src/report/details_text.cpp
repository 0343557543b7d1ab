#include "report/details_text.h"

#include <fmt/core.h>

#include "report/kernel_table.h"
#include "report/kernel_text.h"
#include "report/listing_text.h"
#include "report/names_text.h"
#include "report/occupancy_text.h"
#include "report/sensors_text.h"
#include "report/text.h"
#include "report/tool_text.h"
#include "report/units.h"

namespace warpglass::report {
namespace {

using namespace analysis;

void add_statistics(Page& page, const KernelSummary& kernel) {
  std::map<std::string, std::string> by_executable;
  for (const store::DriverStatistic& each : kernel.statistics) {
    std::string& list = by_executable[each.executable];
    list += (list.empty() ? "" : ", ") + each.name + " " + each.value;
  }
  for (const auto& [executable, list] : by_executable) {
    page.paragraph("  driver: ", fmt::format("{}: {}", executable, list), Style::faint, kEvery);
  }
}

}  // namespace

void add_details(Page& page, const Summary& summary, const KernelSummary& kernel,
                 const std::string& label, std::size_t instructions) {
  page.gap();
  if (!kernel.counts)
    page.heading(label, "  " + format_count(kernel.launches, "launch", "launches"));
  add_counts(page, kernel, label, kEvery, instructions);
  add_breakdown(page, kernel);
  if (kernel.unmodified) {
    page.paragraph("  time:   ",
                   fmt::format("median {}, p95 {}", format_time(kernel.unmodified->median_ns),
                               format_time(kernel.unmodified->p95_ns)),
                   Style::faint, kEvery);
  }
  if (label != kernel.name) page.paragraph("  name:   ", kernel.name, Style::faint, kEvery);
  if (kernel.hash != 0) {
    page.paragraph("  hash:   ", format_hash(kernel.hash), Style::faint, kEvery);
  }
  add_sampled_activity(page, kernel);
  add_statistics(page, kernel);
  add_origins(page, summary, kernel);
  add_occupancy(page, kernel);
}

void write_kernels(std::ostream& out, const Summary& summary, const Terminal& terminal,
                   const std::string& name) {
  const std::vector<std::string> labels = label_kernels(summary, terminal.width);
  Page page(terminal);
  ToolText tools(page);
  for (const std::size_t i : kernels_called(summary, labels, name)) {
    const KernelSummary& kernel = summary.kernels[i];
    add_details(page, summary, kernel, labels[i], kEvery);
    if (may_have_unrolled_lines(kernel)) explain_unrolled_lines(page);
    if (!kernel.lines.empty()) add_listing(page, kernel, kEvery);
    tools.add_whole(kernel, labels[i], kEvery);
    if (!kernel.skip) continue;
    page.paragraph("Note: ", "no counts: " + kernel.skip->text, Style::warning, kEvery);
    page.paragraph(" Try: ", kernel.skip->remedy, Style::faint, kEvery);
  }
  tools.explain();
  page.write(out);
}

}  // namespace warpglass::report
