#include "report/advice_text.h"

#include <fmt/core.h>

#include <algorithm>

#include "report/units.h"

namespace warpglass::report {
namespace {

using namespace analysis;
using Labels = std::vector<std::string>;

std::string with_figures(std::string text, const std::vector<Measure>& figures) {
  for (const auto& [name, unit, value] : figures) {
    const std::string mark = fmt::format("{{{}}}", name);
    const std::size_t place = text.find(mark);
    if (place == std::string::npos) continue;
    const auto amount = static_cast<std::uint64_t>(value);
    text.replace(place, mark.size(),
                 unit == Measure::Unit::time    ? format_time(value)
                 : unit == Measure::Unit::bytes ? format_bytes(amount)
                                                : format_exact(amount));
  }
  return text;
}

std::string format_speedup(double speedup) {
  return fmt::format("{:.{}f}x", speedup, speedup < 1.095 ? 2 : speedup < 9.95 ? 1 : 0);
}

std::string gain_of(const Finding& finding) {
  const std::string whole = format_speedup(finding.speedup);
  const bool is_slight = finding.speedup < 1.005;
  if (finding.kernel_speedup) {
    const std::string kernel = "kernel about " + format_speedup(*finding.kernel_speedup);
    if (!finding.modelled_for.empty()) return kernel + " faster on a GPU";
    return fmt::format("{} faster if fixed (whole run {})", kernel, is_slight ? "under 1%" : whole);
  }
  const std::string steady = format_speedup(finding.steady_speedup);
  if (whole == steady) return "about " + whole + " faster if fixed";
  if (is_slight) return "steady state about " + steady + " faster if fixed";
  return fmt::format("about {} faster if fixed (steady state {})", whole, steady);
}

void add_details(Page& page, const Finding& finding, const std::string& indent,
                 const Labels& labels) {
  page.paragraph(indent, evidence_of(finding), Style::plain, kEvery);
  if (finding.kernel) page.paragraph(indent + "Kernel: ", labels[*finding.kernel], Style::faint, 1);
  if (const auto& place = finding.place) {
    const std::string name = place->file.substr(place->file.rfind('/') + 1);
    page.paragraph(
        indent + "Line: ",
        fmt::format("{}:{}{}{}", name, place->line, place->text.empty() ? "" : ": ", place->text),
        Style::faint, 1);
  }
  if (!finding.fix.empty()) {
    page.paragraph(indent + "Fix: ", fmt::format("{} See {}", fix_of(finding), finding.doc()),
                   Style::faint, kEvery);
  }
  if (!finding.next_command.empty()) page.path(indent + "Next: ", finding.next_command, "");
}

void add_findings(Page& page, const std::vector<Finding>& advice, const Labels& labels,
                  std::size_t most) {
  page.gap();
  page.heading("Advice", "  gains are estimates");
  std::string other_gpu;
  for (std::size_t i = 0; i < std::min(advice.size(), most); ++i) {
    const std::string lead = fmt::format("  {}. ", i + 1);
    page.paragraph(lead, fmt::format("{}: {}", advice[i].title, gain_of(advice[i])), Style::bold,
                   kEvery);
    add_details(page, advice[i], std::string(lead.size(), ' '), labels);
    if (other_gpu.empty()) other_gpu = advice[i].modelled_for;
  }
  page.rest(advice.size(), most, "finding", "findings");
  if (other_gpu.empty()) return;
  page.aside(fmt::format("Gains \"on a GPU\" are modelled for an {}, not for the device that ran "
                         "this. A CPU has no warps or banks, and may gain nothing.",
                         other_gpu),
             "  ");
}

}  // namespace

std::string evidence_of(const Finding& finding) {
  return with_figures(finding.evidence, finding.figures);
}

std::string fix_of(const Finding& finding) {
  return with_figures(finding.fix, finding.figures);
}

void add_advice(Page& page, const Diagnosis& diagnosis, const Labels& labels,
                std::size_t most_findings) {
  const KernelChecks& checks = diagnosis.kernel_checks;
  if (!diagnosis.advice.empty()) {
    add_findings(page, diagnosis.advice, labels, most_findings);
  } else if (checks.checked.empty()) {
    page.aside("No advice on launches, copies or waits. Kernel code is not checked.", "  ");
  } else {
    page.aside("No advice on launches, copies, waits or kernel code.", "  ");
  }
  // A screen has room for one, and only where findings leave it.
  const std::size_t room = most_findings == kEvery                   ? kEvery
                           : diagnosis.advice.size() < most_findings ? 1
                                                                     : 0;
  for (std::size_t i = 0; i < std::min(checks.suspicions.size(), room); ++i) {
    page.paragraph("  ?  ", checks.suspicions[i].title, Style::bold, kEvery);
    add_details(page, checks.suspicions[i], "     ", labels);
  }
  for (const auto& [kernel, reason] : checks.failures) {
    page.aside(fmt::format("The code of {} could not be checked: {}", labels[kernel], reason),
               "  ");
  }
}

}  // namespace warpglass::report
