#include "monitor/monitor.h"

#include <algorithm>
#include <chrono>

#include "base/clock.h"
#include "base/error.h"
#include "monitor/kernel_files.h"
#include "monitor/source.h"

namespace warpglass::monitor {
namespace {

std::optional<double> busiest(const std::vector<Engine>& engines) {
  std::optional<double> most;
  for (const Engine& engine : engines) most = std::max(most, engine.busy_percent);
  return most;
}

void settle_processes(Device& device, const std::string& proc) {
  for (ProcessUse& process : device.processes) {
    process.name = read_word(proc + std::to_string(process.pid) + "/comm");
    process.busy_percent = busiest(process.engines);
  }
  std::ranges::sort(device.processes, [](const ProcessUse& a, const ProcessUse& b) {
    return std::tuple(a.busy_percent.value_or(0), a.memory_bytes, b.pid) >
           std::tuple(b.busy_percent.value_or(0), b.memory_bytes, a.pid);
  });
}

void check_memory(Readings& readings) {
  const std::optional<double> total = readings.value(Metric::memory_total);
  if (total == 0.0) {
    for (const Metric metric : {Metric::memory_used, Metric::memory_total})
      readings.withdraw(metric, "the driver tells of no device memory");
  } else if (total && readings.value(Metric::memory_used) > total) {
    readings.withdraw(Metric::memory_used, "the driver gave more than the memory's size");
  }
}

// For a card with no counter of its own.
void sum_energy(Readings& readings, std::uint64_t interval_ns, double& joules) {
  const std::optional<double> watts = readings.value(Metric::power);
  if (!watts) return readings.explain(Metric::energy, readings.reason(Metric::power));
  if (interval_ns == 0) return readings.explain(Metric::energy, kNeedsTwoSamples);
  joules += *watts * static_cast<double>(interval_ns) / 1e9;
  readings.set(Metric::energy, joules);
}

}  // namespace

void check_sysroot(const std::filesystem::path& root) {
  std::error_code error;
  if (root == "/") return;
  if (is_directory(root / "sys", error) || is_directory(root / "proc", error)) return;
  throw base::Error(root.string() + (is_directory(root, error) ? " holds neither sys nor proc"
                                                               : " is not a folder"),
                    "give --sysroot a folder with copies of /sys and /proc");
}

Monitor::Monitor(const Options& options) : proc_(options.sysroot / "proc/") {
  check_sysroot(options.sysroot);
  // Later sources add to the cards that sysfs lists. fdinfo sees only some processes, so it is
  // last.
  sources_.push_back(cpu_source(options));
  sources_.push_back(sysfs_source(options));
  sources_.push_back(rapl_source(options));
  sources_.push_back(nvml_source(options));
#ifdef WARPGLASS_MONITOR_LEVEL_ZERO
  sources_.push_back(level_zero_source(options));
#endif
  if (options.processes) sources_.push_back(fdinfo_source(options));
}

Monitor::~Monitor() = default;

Sample Monitor::sample() {
  return sample_at(base::now_ns());
}

Sample Monitor::sample_at(std::uint64_t time_ns) {
  using namespace std::chrono;
  Sample sample;
  sample.time_ns = time_ns;
  sample.unix_ms = duration_cast<milliseconds>(system_clock::now().time_since_epoch()).count();
  sample.interval_ns = last_ns_ == 0 || time_ns < last_ns_ ? 0 : time_ns - last_ns_;
  last_ns_ = time_ns;
  for (const auto& source : sources_) source->read(sample);
  for (Device& device : sample.devices) {
    if (const auto most = busiest(device.engines)) device.readings.set(Metric::busy, *most);
    check_memory(device.readings);
    sum_energy(device.readings, sample.interval_ns, joules_[device.id]);
    settle_processes(device, proc_);
  }
  std::ranges::sort(sample.devices, {}, &Device::id);
  return sample;
}

}  // namespace warpglass::monitor
