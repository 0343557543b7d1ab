// What the monitor can measure. Outputs take their names and words from this table.
#pragma once

#include <cstddef>
#include <span>
#include <string_view>

namespace warpglass::monitor {

enum class Scope { machine, device, program };

enum class Unit { percent, bytes, bytes_per_s, mhz, celsius, watts, joules, ms, per_s, count };

// In the order of the table.
enum class Metric {
  cpu,
  cpu_temperature,
  cpu_power,
  package_power,
  host_memory_used,
  host_memory_total,

  busy,
  cores_active,
  cores_stalled,
  cores_idle,
  occupancy,
  tensor,
  memory_used,
  memory_total,
  memory_busy,
  dram_traffic,
  pcie_received,
  pcie_sent,
  pcie_generation,
  pcie_lanes,
  clock,
  memory_clock,
  temperature,
  power,
  power_limit,
  energy,

  launches,
  kernel_time,
  copy_traffic,
  frame_time,
  slowest_frame,
  frames,
};
inline constexpr std::size_t kMetricCount = static_cast<std::size_t>(Metric::frames) + 1;

struct MetricInfo {
  Metric metric;
  Scope scope;
  Unit unit;
  std::string_view name;   // In JSON, CSV and options: "power_w".
  std::string_view label;  // For people: "GPU power".
  std::string_view meaning;
  double most;  // A reading above this is a fault of its source.
};

std::span<const MetricInfo> all_metrics();
const MetricInfo& info_of(Metric metric);
std::string_view symbol_of(Unit unit);  // "W"; empty for a count.

}  // namespace warpglass::monitor
