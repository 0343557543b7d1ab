#include "serve/prometheus.h"

#include <fmt/core.h>

#include <array>
#include <cmath>
#include <map>

#include "report/terminal.h"

namespace warpglass::serve {
namespace {

using monitor::Scope;
using monitor::Unit;

constexpr std::size_t kLongestLabel = 200;
constexpr double kFromPercent = 0.01;

struct Conversion {
  Unit unit;
  std::string_view our_ending;
  std::string_view ending;
  double factor;
};

constexpr std::array<Conversion, 6> kConversions{{
    {Unit::percent, "_percent", "_ratio", kFromPercent},
    {Unit::bytes_per_s, "_per_s", "_per_second", 1},
    {Unit::mhz, "_mhz", "_hertz", 1e6},
    {Unit::celsius, "_c", "_celsius", 1},
    {Unit::watts, "_w", "_watts", 1},
    {Unit::joules, "_j", "_joules_total", 1},
}};

// One stray byte or line end would make Prometheus drop the whole scrape.
std::string label(std::string_view name, std::string_view value) {
  return fmt::format("{}=\"{}\"", name,
                     report::printable_in_quotes(value.substr(0, kLongestLabel)));
}

// The format wants each metric's series together, and none twice.
class Exposition {
 public:
  void add(const std::string& name, std::string_view help, const std::string& labels,
           std::optional<double> value, double factor = 1) {
    if (!value || !std::isfinite(*value)) return;
    Family& family = families_[name];
    family.help = help;
    family.series.emplace(labels, *value * factor);
  }

  void add(const monitor::Readings& readings, Scope scope, const std::string& labels) {
    for (const monitor::MetricInfo& info : monitor::all_metrics()) {
      if (info.scope != scope) continue;
      std::string name = (scope == Scope::device ? "gpu_" : "") + std::string(info.name);
      double factor = 1;
      for (const Conversion& each : kConversions) {
        if (each.unit != info.unit || !name.ends_with(each.our_ending)) continue;
        name.replace(name.size() - each.our_ending.size(), std::string::npos, each.ending);
        factor = each.factor;
      }
      add(name, info.meaning, labels, readings.value(info.metric), factor);
    }
  }

  std::string text() const {
    std::string text;
    for (const auto& [name, family] : families_) {
      text += fmt::format("# HELP warpglass_{0} {1}\n# TYPE warpglass_{0} {2}\n", name, family.help,
                          name.ends_with("_total") ? "counter" : "gauge");
      for (const auto& [labels, value] : family.series) {
        text += fmt::format("warpglass_{}{} {:.15g}\n", name,
                            labels.empty() ? "" : '{' + labels + '}', value);
      }
    }
    return text;
  }

 private:
  struct Family {
    std::string_view help;
    std::map<std::string, double> series;  // By their labels.
  };

  std::map<std::string, Family> families_;
};

void add_device(const monitor::Device& device, Exposition& out) {
  const std::string gpu = label("gpu", device.id);
  out.add("gpu_info", "The GPU's name and driver",
          gpu + ',' + label("name", device.name) + ',' + label("driver", device.driver), 1);
  out.add(device.readings, Scope::device, gpu);
  for (const monitor::Engine& engine : device.engines) {
    out.add("gpu_engine_busy_ratio", "Time that the engine had work",
            gpu + ',' + label("engine", engine.name), engine.busy_percent, kFromPercent);
  }
  if (const auto& reasons = device.throttled_by) {
    out.add("gpu_throttled", "1 while the clocks are held down", gpu, reasons->empty() ? 0 : 1);
    for (const std::string& reason : *reasons) {
      out.add("gpu_throttled_by", "1 for each reason that holds the clocks down",
              gpu + ',' + label("reason", reason), 1);
    }
  }
  for (const monitor::ProcessUse& process : device.processes) {
    const std::string labels =
        fmt::format("{},pid=\"{}\",{}", gpu, process.pid, label("process", process.name));
    out.add("gpu_process_memory_bytes", "Device memory that the process holds", labels,
            process.memory_bytes);
    out.add("gpu_process_busy_ratio", "Time that its busiest engine worked for the process", labels,
            process.busy_percent, kFromPercent);
  }
}

}  // namespace

std::string prometheus_text(const monitor::Sample& sample) {
  Exposition out;
  out.add("sample_timestamp_seconds", "When these figures were read", "", sample.unix_ms, 1e-3);
  out.add(sample.machine, Scope::machine, "");
  for (const monitor::CpuCore& core : sample.cpu_cores) {
    out.add("cpu_core_ratio", "Time that the CPU's core was not idle",
            fmt::format("core=\"{}\"", core.number), core.busy_percent, kFromPercent);
  }
  for (const monitor::Device& device : sample.devices) add_device(device, out);
  return out.text();
}

}  // namespace warpglass::serve
