#include "report/live/figures.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/names.h"
#include "base/spelling.h"
#include "base/text.h"
#include "report/units.h"

namespace warpglass::report {
namespace {

using monitor::Metric;
using monitor::Unit;

std::string_view without_unit(std::string_view name) {
  for (const std::string_view unit :
       {"_percent", "_bytes_per_s", "_bytes", "_per_s", "_mhz", "_ms", "_c", "_w", "_j"}) {
    if (name.ends_with(unit)) return name.substr(0, name.size() - unit.size());
  }
  return name;
}

Metric metric_called(std::string name) {
  std::ranges::replace(name, '-', '_');
  std::vector<std::string> known;
  for (const monitor::MetricInfo& info : monitor::all_metrics()) {
    if (name == info.name || name == without_unit(info.name)) return info.metric;
    known.emplace_back(without_unit(info.name));
  }
  throw base::Error("there is no metric named '" + name + "'",
                    base::suggestion(name, known) + "`warpglass monitor --list` names them all");
}

bool is_of_program(const monitor::Sample& sample, const monitor::ProcessUse& process) {
  return sample.program && std::ranges::count(sample.program->pids, process.pid) > 0;
}

// A table that is cut says so.
std::string title_of(const std::string& title, std::size_t shown, std::size_t all) {
  return shown == all ? title : title + ": " + std::to_string(shown) + " of " + std::to_string(all);
}

}  // namespace

MetricList parse_metrics(std::string_view names) {
  MetricList metrics;
  for (const std::string_view name : base::split(names, ',')) {
    const Metric metric = metric_called(std::string(name));
    if (std::ranges::count(metrics, metric) == 0) metrics.push_back(metric);
  }
  return metrics;
}

std::string format_reading(std::optional<double> value, Unit unit) {
  if (!value) return "n/a";
  const auto whole = static_cast<std::uint64_t>(std::llround(std::max(*value, 0.0)));
  const std::string symbol(monitor::symbol_of(unit));
  switch (unit) {
    case Unit::percent:
      return format_share(*value / 100);
    case Unit::bytes:
      return format_bytes(whole);
    case Unit::bytes_per_s:
      return format_bytes(whole) + "/s";
    case Unit::per_s:
      return format_real(*value) + symbol;
    case Unit::count:
      return format_exact(whole);
    case Unit::mhz:
    case Unit::celsius:
      return format_fixed(*value, 0) + " " + symbol;
    default:
      return format_real(*value) + " " + symbol;
  }
}

std::string format_reading(const monitor::Readings& readings, Metric metric) {
  return format_reading(readings.value(metric), monitor::info_of(metric).unit);
}

const monitor::Readings* readings_for(const monitor::Sample& sample, Metric metric,
                                      const monitor::Device* device) {
  const monitor::Scope scope = monitor::info_of(metric).scope;
  if (scope == monitor::Scope::machine) return &sample.machine;
  if (scope == monitor::Scope::device) return device == nullptr ? nullptr : &device->readings;
  return sample.program ? &sample.program->readings : nullptr;
}

const monitor::Device* main_device(const monitor::Sample& sample) {
  const auto best =
      std::ranges::max_element(sample.devices, {}, [&](const monitor::Device& device) {
        const auto is_ours = [&](const auto& process) { return is_of_program(sample, process); };
        return std::pair(std::ranges::any_of(device.processes, is_ours),
                         device.readings.value(Metric::busy));
      });
  return best == sample.devices.end() ? nullptr : &*best;
}

std::string describe_engines(const std::vector<monitor::Engine>& engines) {
  std::string text;
  for (const auto& [name, busy] : engines) {
    text += (text.empty() ? "" : ", ") + name + " " + format_reading(busy, Unit::percent);
  }
  return text;
}

std::string describe_throttles(const monitor::Device& device, const char* between) {
  std::string text;
  if (!device.throttled_by) return text;
  for (const std::string& reason : *device.throttled_by)
    text += (text.empty() ? "" : between) + reason;
  return text;
}

void add_process_table(Page& page, const monitor::Sample& sample, const monitor::Device& device,
                       std::size_t most_rows) {
  std::vector<Cells> rows;
  for (const monitor::ProcessUse& process : device.processes) {
    if (rows.size() == most_rows) break;
    const std::string name = process.name.empty() ? "(unseen)" : process.name;
    rows.push_back({name + (is_of_program(sample, process) ? " (the program)" : ""),
                    std::to_string(process.pid),
                    format_reading(process.busy_percent, Unit::percent),
                    process.memory_bytes ? format_bytes(*process.memory_bytes) : "n/a",
                    describe_engines(process.engines)});
  }
  if (rows.empty()) return;
  const std::string title = title_of("Processes", rows.size(), device.processes.size());
  page.table({{title, Column::Fit::elastic},
              {"pid"},
              {"busy"},
              {"memory"},
              {"engines", Column::Fit::elastic}},
             std::move(rows), true);
}

void add_live_kernel_table(Page& page, const monitor::ProgramUse& program, std::size_t most_rows) {
  std::vector<Cells> rows;
  for (const monitor::KernelUse& kernel : program.kernels) {
    if (rows.size() == most_rows) break;
    rows.push_back({base::short_name(kernel.name, page.width() / 2),
                    kernel.mean_ns ? format_share(kernel.time_percent / 100) : "n/a",
                    format_reading(kernel.launches_per_s, Unit::per_s),
                    kernel.mean_ns ? format_time(std::llround(*kernel.mean_ns)) : "n/a"});
  }
  if (rows.empty()) return;
  page.table({{"Busiest kernels", Column::Fit::elastic}, {"time"}, {"launches"}, {"mean"}},
             std::move(rows), true);
}

}  // namespace warpglass::report
