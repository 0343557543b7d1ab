#include "report/diagnosis_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "report/advice_text.h"
#include "report/glossary.h"
#include "report/host_text.h"
#include "report/units.h"

namespace warpglass::report {
namespace {

using namespace analysis;
using Fit = Column::Fit;

struct BoundWords {
  const char* verdict;
  const char* part;
};

const BoundWords& words_of(Bound bound) {
  static constexpr std::array kWords{
      BoundWords{"bound by the device (running kernels)", "kernels"},
      BoundWords{"bound by transfers (copying data)", "copies"},
      BoundWords{"bound by launches (starting kernels)", "launching"},
      BoundWords{"bound by the host (the device waits for the CPU)", "host"}};
  return kWords.at(static_cast<std::size_t>(bound));
}

const char* label_of(Phase phase) {
  constexpr std::array<const char*, kPhases> kLabels{"kernels",
                                                     "copies, with no kernel running",
                                                     "idle around copies",
                                                     "tiny kernels",
                                                     "idle around launches",
                                                     "idle while the host works",
                                                     "start-up",
                                                     "compiling",
                                                     "shut-down",
                                                     "Warpglass",
                                                     "not recorded"};
  return kLabels.at(static_cast<std::size_t>(phase));
}

std::string steady_parts(const Times& times) {
  std::array bounds = kBounds;
  std::stable_sort(bounds.begin(), bounds.end(),
                   [&](Bound a, Bound b) { return times.of(a) > times.of(b); });
  std::string text;
  for (const Bound bound : bounds) {
    if (times.of(bound) == 0) continue;
    text += fmt::format("{}{} {}", text.empty() ? "" : ", ", words_of(bound).part,
                        format_share(fraction_of(times.of(bound), times.steady_ns())));
  }
  return text;
}

std::string other_parts(const Times& times) {
  std::string text;
  for (const Phase phase : {Phase::start_up, Phase::compile, Phase::shut_down}) {
    if (times[phase] == 0) continue;
    text += fmt::format("{}{} {}", text.empty() ? "" : ", ", label_of(phase),
                        format_time(times[phase]));
  }
  return text;
}

void add_verdict(Page& page, const Times& times, const Verdict& verdict) {
  const auto say = [&](const std::string& text) {
    page.paragraph("  ", text, Style::plain, kEvery);
  };
  page.heading(fmt::format("Verdict: {}", words_of(verdict.bound).verdict));
  say(fmt::format("steady state {}: {}", format_time(times.steady_ns()), steady_parts(times)));
  if (const std::string rest = other_parts(times); !rest.empty()) {
    const bool is_most = times.steady_ns() < times.program_ns() / 2;
    say((is_most ? "most of the run is outside it: " : "besides that: ") + rest);
  }
  if (verdict.is_hidden) say("The host hardly waits, so faster kernels would gain little.");
  if (verdict.is_doubtful) say("In doubt, as counting slowed kernels: use `run --passes 2`.");
}

void add_phases(Page& page, const Offload& offload) {
  const Times& times = offload.times;
  std::vector<Cells> rows;
  for (std::size_t i = 0; i < kPhases; ++i) {
    const auto phase = static_cast<Phase>(i);
    if (times[phase] == 0) continue;
    rows.push_back({label_of(phase), format_time(times[phase]),
                    phase < Phase::warpglass
                        ? page.bar(fraction_of(times[phase], times.program_ns()))
                        : "left out"});
  }
  page.gap();
  page.table({{"Where the time went", Fit::elastic}, {"time"}, {"share", Fit::text}},
             std::move(rows), true);
  page.aside(fmt::format("{} blocked the host for {}. Copies overlapped kernels for {}.",
                         format_count(offload.waits, "wait", "waits"),
                         format_time(times.waiting_ns), format_time(times.overlap_ns)),
             "  ");
}

void add_devices(Page& page, const Summary& summary, const Offload& offload) {
  std::vector<Cells> rows;
  for (const auto& [device, times] : offload.devices) {
    const std::optional<Verdict> verdict = verdict_of(times);
    rows.push_back({summary.devices[device].device.name, format_time(times.busy_ns()),
                    format_time(times.idle_ns()), format_time(times.overlap_ns),
                    verdict ? std::string(name_of(verdict->bound)) : "-"});
  }
  if (rows.empty()) return;
  page.gap();
  page.table({{"Steady state", Fit::elastic}, {"busy"}, {"idle"}, {"overlap"}, {"bound by"}},
             std::move(rows), true);
}

void add_kernels(Page& page, const Summary& summary, const Offload& offload,
                 const std::vector<std::string>& labels) {
  std::vector<Cells> rows;
  for (std::size_t i = 0; i < labels.size(); ++i) {
    const KernelOffload& kernel = offload.kernels[i];
    const std::optional<Nanoseconds>& time = summary.kernels[i].time_ns;
    const auto launches = static_cast<Nanoseconds>(kernel.delayed_launches);
    rows.push_back({labels[i], time ? format_time(*time) : "-",
                    format_time(kernel.to_device.time_ns + kernel.to_host.time_ns),
                    format_bytes(kernel.to_device.bytes), format_bytes(kernel.to_host.bytes),
                    launches > 0 ? format_time(kernel.queue_delay_ns / launches) : "-"});
  }
  if (rows.empty()) return;
  page.gap();
  page.table(
      {{"Around kernels", Fit::elastic}, {"running"}, {"copying"}, {"in"}, {"out"}, {"queued"}},
      std::move(rows), true);
  page.aside(legend_of("queue_delay"), "  ");
}

}  // namespace

void add_diagnosis(Page& page, const Diagnosis& diagnosis, const std::vector<std::string>& labels,
                   std::size_t most_findings) {
  const std::optional<Verdict> verdict = verdict_of(diagnosis.offload.times);
  if (!verdict) return;
  page.gap();
  add_verdict(page, diagnosis.offload.times, *verdict);
  if (verdict->bound == Bound::host) add_host_causes(page, diagnosis.offload);
  add_advice(page, diagnosis, labels, most_findings);
}

void add_offload(Page& page, const Summary& summary, const Offload& offload,
                 const std::vector<std::string>& labels) {
  if (!verdict_of(offload.times)) return;
  add_phases(page, offload);
  add_host_table(page, offload);
  add_devices(page, summary, offload);
  add_kernels(page, summary, offload, labels);
}

}  // namespace warpglass::report
