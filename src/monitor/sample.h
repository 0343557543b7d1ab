// The state of a machine at one moment. Shares and rates cover the time since the sample before.
// Names come from drivers and programs, and may hold any bytes.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "monitor/metrics.h"

namespace warpglass::monitor {

// For each metric, a value or the reason why there is none.
class Readings {
 public:
  std::optional<double> value(Metric metric) const { return at(metric).value; }
  // Empty exactly where there is a value.
  std::string_view reason(Metric metric) const;

  // The first value stands, so better sources go first. An impossible one becomes a reason.
  void set(Metric metric, double value);
  // The first reason stands.
  void explain(Metric metric, std::string_view reason);
  void set(Metric metric, std::optional<double> value, std::string_view reason_for_none);
  // For a value that another one shows to be wrong.
  void withdraw(Metric metric, std::string_view reason) { at(metric) = {{}, std::string(reason)}; }

 private:
  struct Reading {
    std::optional<double> value;
    std::string reason;
  };

  const Reading& at(Metric metric) const { return readings_[static_cast<std::size_t>(metric)]; }
  Reading& at(Metric metric) { return readings_[static_cast<std::size_t>(metric)]; }

  std::array<Reading, kMetricCount> readings_;
};

struct CpuCore {
  int number = 0;
  std::optional<double> busy_percent;
};

struct Engine {
  std::string name;  // In the driver's words: "render", "gfx", "ccs", "decoder".
  std::optional<double> busy_percent;
};

struct ProcessUse {
  int pid = 0;
  std::string name;  // Empty if the process cannot be seen from here.
  std::optional<std::uint64_t> memory_bytes;
  std::optional<double> busy_percent;  // Of its busiest engine.
  std::vector<Engine> engines;
};

struct Device {
  std::string id;  // The same in every sample: its PCI address, where it has one.
  std::string name;
  std::string driver;
  std::vector<std::string> sources;  // "nvml", "gpm", "sysfs", "fdinfo", ...
  Readings readings;
  std::vector<Engine> engines;
  // Why the clocks are held down: "power", "thermal", ... Empty if they are not; none if unknown.
  std::optional<std::vector<std::string>> throttled_by;
  std::string why_no_throttles = "the driver does not offer it";
  std::vector<ProcessUse> processes;  // The busiest first.
  std::string processes_note;         // Why that list may be incomplete.
  bool is_asleep = false;             // Then it is not read, which would wake it.
};

struct KernelUse {
  std::string name;
  double launches_per_s = 0;
  double time_percent = 0;  // Of the time that passed.
  std::optional<double> mean_ns;
};

// The program that `monitor -- PROGRAM` started.
struct ProgramUse {
  std::vector<int> pids;  // Its processes that use a GPU.
  Readings readings;
  std::vector<KernelUse> kernels;  // The busiest few, busiest first.
};

// A source that is off.
struct Notice {
  std::string source;
  std::string reason;
};

struct Sample {
  std::uint64_t time_ns = 0;  // base::now_ns().
  std::int64_t unix_ms = 0;
  std::uint64_t interval_ns = 0;  // 0 in the first sample, which has no shares or rates.
  Readings machine;
  std::vector<CpuCore> cpu_cores;
  std::vector<Device> devices;  // By id.
  std::optional<ProgramUse> program;
  std::vector<Notice> notices;
};

}  // namespace warpglass::monitor
