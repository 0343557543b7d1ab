#include "report/live/samples.h"

#include <fmt/core.h>

#include <algorithm>

#include "report/csv.h"
#include "report/units.h"

namespace warpglass::report {
namespace {

using monitor::Metric;
using monitor::Readings;
using monitor::Scope;

MetricList or_all(MetricList metrics) {
  if (!metrics.empty()) return metrics;
  for (const monitor::MetricInfo& info : monitor::all_metrics()) metrics.push_back(info.metric);
  return metrics;
}

std::string label_cell(std::string_view label) {
  return fmt::format("  {:<18}", label);
}

void add_values(Page& page, const Readings& readings, Scope scope, const MetricList& metrics) {
  for (const Metric metric : metrics) {
    const monitor::MetricInfo& info = monitor::info_of(metric);
    if (info.scope != scope || !readings.value(metric)) continue;
    page.line(label_cell(info.label) + format_reading(readings, metric));
  }
}

bool has_any(const MetricList& metrics, Scope scope) {
  return std::ranges::any_of(metrics,
                             [&](Metric each) { return monitor::info_of(each).scope == scope; });
}

// Metrics that lack a value for the same reason share a line.
void add_reasons(Page& page, const Readings& readings, Scope scope, const MetricList& metrics,
                 std::string_view why_no_throttles = {}) {
  std::vector<std::pair<std::string_view, std::string>> groups;
  const auto add = [&](std::string_view label, std::string_view reason) {
    const auto group = std::ranges::find(groups, reason, &decltype(groups)::value_type::first);
    if (group == groups.end()) {
      groups.emplace_back(reason, label);
    } else {
      group->second.append(", ").append(label);
    }
  };
  for (const Metric metric : metrics) {
    const monitor::MetricInfo& info = monitor::info_of(metric);
    if (info.scope == scope && !readings.value(metric)) add(info.label, readings.reason(metric));
  }
  if (!why_no_throttles.empty()) add("Throttling", why_no_throttles);
  for (const auto& [reason, labels] : groups) {
    page.paragraph(label_cell("Unavailable"), fmt::format("{}: {}", labels, reason), Style::faint,
                   kEvery);
  }
}

void add_device(Page& page, const monitor::Sample& sample, const monitor::Device& device,
                const MetricList& metrics) {
  page.gap();
  page.heading(device.name, "  " + device.id + "  " + device.driver);
  add_values(page, device.readings, Scope::device, metrics);
  if (!device.engines.empty()) {
    page.paragraph(label_cell("Engines"), describe_engines(device.engines), Style::plain, kEvery);
  }
  if (device.throttled_by) {
    page.line(label_cell("Throttled by") +
              (device.throttled_by->empty() ? "nothing" : describe_throttles(device)));
  }
  const bool lacks_throttles =
      !device.throttled_by && std::ranges::count(metrics, Metric::clock) > 0;
  add_reasons(page, device.readings, Scope::device, metrics,
              lacks_throttles ? device.why_no_throttles : "");
  add_process_table(page, sample, device, kEvery);
  if (!device.processes_note.empty()) page.aside("Processes: " + device.processes_note, "  ");
}

class CsvRows {
 public:
  CsvRows(std::int64_t unix_ms, MetricList metrics)
      : unix_ms_(unix_ms), metrics_(std::move(metrics)) {}

  void add(std::string_view kind, std::string_view device, std::string_view id,
           std::string_view name, const Readings& readings, std::string_view throttles = {}) {
    std::string cells;
    for (const Metric metric : metrics_) {
      cells += ',';
      const std::optional<double> value = readings.value(metric);
      if (!value) continue;
      const std::string digits = format_fixed(*value, 3);
      const std::size_t last = digits.find_last_not_of('0');
      cells += digits.substr(0, digits[last] == '.' ? last : last + 1);
    }
    text_ += fmt::format("{},{},{},{},{}{},{}\n", unix_ms_, kind, csv_text(device), id,
                         csv_text(name), cells, throttles);
  }

  // For a part of the machine, which has a few figures. It gets no row unless one is chosen.
  void add_part(std::string_view kind, std::string_view device, std::string_view id,
                std::string_view name,
                std::initializer_list<std::pair<Metric, std::optional<double>>> figures) {
    Readings readings;
    bool is_chosen = false;
    for (const auto& [metric, value] : figures) {
      readings.set(metric, value, {});
      is_chosen = is_chosen || std::ranges::count(metrics_, metric) > 0;
    }
    if (is_chosen) add(kind, device, id, name, readings);
  }

  std::string take() { return std::move(text_); }

 private:
  std::int64_t unix_ms_;
  MetricList metrics_;
  std::string text_;
};

}  // namespace

std::string sample_text(const monitor::Sample& sample, const MetricList& metrics,
                        const Terminal& terminal) {
  const MetricList shown = or_all(metrics);
  Page page(terminal);
  if (has_any(shown, Scope::machine)) page.heading("Machine");
  add_values(page, sample.machine, Scope::machine, shown);
  if (std::ranges::count(shown, Metric::cpu) > 0 && !sample.cpu_cores.empty()) {
    std::string loads;
    for (const monitor::CpuCore& core : sample.cpu_cores) {
      loads +=
          (loads.empty() ? "" : " ") + format_reading(core.busy_percent, monitor::Unit::percent);
    }
    page.paragraph(label_cell("Load by core"), loads, Style::plain, kEvery);
  }
  add_reasons(page, sample.machine, Scope::machine, shown);
  for (const monitor::Device& device : sample.devices) add_device(page, sample, device, shown);
  if (sample.program) {
    page.gap();
    page.heading("Program");
    add_values(page, sample.program->readings, Scope::program, shown);
    add_reasons(page, sample.program->readings, Scope::program, shown);
    add_live_kernel_table(page, *sample.program, kEvery);
  } else if (has_any(metrics, Scope::program)) {
    Readings none;
    for (const Metric metric : metrics) none.explain(metric, kNeedsProgram);
    page.gap();
    page.heading("Program");
    add_reasons(page, none, Scope::program, metrics);
  }
  if (sample.devices.empty()) {
    page.gap();
    page.line("No GPU was found.");
  }
  for (const auto& [source, reason] : sample.notices) {
    if (sample.devices.empty() || source == "agent")
      page.aside(fmt::format("{}: {}", source, reason), "  ");
  }
  return page.text();
}

std::string metrics_text(const Terminal& terminal) {
  Page page(terminal);
  for (const monitor::MetricInfo& info : monitor::all_metrics()) {
    page.paragraph(fmt::format("{:<27}", info.name), info.meaning, Style::bold, kEvery);
  }
  return page.text();
}

std::string sample_csv_heading(const MetricList& metrics) {
  std::string text = "unix_ms,kind,device,id,name";
  for (const Metric metric : or_all(metrics))
    text.append(",").append(monitor::info_of(metric).name);
  return text + ",throttled_by\n";
}

std::string sample_csv(const monitor::Sample& sample, const MetricList& metrics) {
  CsvRows rows(sample.unix_ms, or_all(metrics));
  rows.add("machine", "", "", "", sample.machine);
  for (const auto& [number, busy] : sample.cpu_cores) {
    rows.add_part("cpu_core", "", std::to_string(number), "", {{Metric::cpu, busy}});
  }
  for (const monitor::Device& device : sample.devices) {
    const bool is_free = device.throttled_by && device.throttled_by->empty();
    rows.add("device", device.id, "", device.name, device.readings,
             is_free ? "nothing" : describe_throttles(device, " "));
    for (const auto& [name, busy] : device.engines) {
      rows.add_part("engine", device.id, "", name, {{Metric::busy, busy}});
    }
    for (const monitor::ProcessUse& process : device.processes) {
      rows.add_part(
          "process", device.id, std::to_string(process.pid), process.name,
          {{Metric::busy, process.busy_percent}, {Metric::memory_used, process.memory_bytes}});
    }
  }
  if (!sample.program) return rows.take();
  rows.add("program", "", "", "", sample.program->readings);
  for (const monitor::KernelUse& kernel : sample.program->kernels) {
    const auto share = kernel.mean_ns ? std::optional(kernel.time_percent) : std::nullopt;
    rows.add_part("kernel", "", "", kernel.name,
                  {{Metric::launches, kernel.launches_per_s}, {Metric::kernel_time, share}});
  }
  return rows.take();
}

std::string hud_text(const monitor::Sample& sample, const MetricList& metrics) {
  std::string text;
  const monitor::Device* device = main_device(sample);
  for (const Metric metric : metrics) {
    const Readings* readings = readings_for(sample, metric, device);
    text += fmt::format("{:<16} {:>10.23}\n", monitor::info_of(metric).label,
                        readings == nullptr ? "n/a" : format_reading(*readings, metric));
  }
  return text;
}

}  // namespace warpglass::report
