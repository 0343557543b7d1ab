#include "monitor/metrics.h"

#include <array>

namespace warpglass::monitor {
namespace {

using enum Metric;
using enum Scope;
using enum Unit;

constexpr std::array<MetricInfo, kMetricCount> kMetrics{{
    {cpu, machine, percent, "cpu_percent", "CPU load", "Time that the CPU's cores were not idle",
     100},
    {cpu_temperature, machine, celsius, "cpu_temperature_c", "CPU temperature",
     "Temperature of the hottest CPU package", 200},
    {cpu_power, machine, watts, "cpu_power_w", "CPU power", "Power of the CPU's cores alone", 1e4},
    {package_power, machine, watts, "package_power_w", "Package power",
     "Power of all CPU packages, with any GPU inside them", 1e4},
    {host_memory_used, machine, bytes, "host_memory_used_bytes", "Host memory",
     "Main memory that is not available to new programs", 1e15},
    {host_memory_total, machine, bytes, "host_memory_total_bytes", "Host memory size",
     "Size of main memory", 1e15},

    {busy, device, percent, "busy_percent", "GPU busy",
     "Time that the GPU had work, however little of it that work used", 100},
    {cores_active, device, percent, "cores_active_percent", "Cores active",
     "Time that a core had a warp (NVIDIA) or ran an instruction (Intel), averaged over cores",
     100},
    {cores_stalled, device, percent, "cores_stalled_percent", "Cores stalled",
     "Time that a core had warps and all of them waited", 100},
    {cores_idle, device, percent, "cores_idle_percent", "Cores idle",
     "Time that a core had no warp", 100},
    {occupancy, device, percent, "occupancy_percent", "Occupancy",
     "Resident warps, out of the most that the cores hold", 100},
    {tensor, device, percent, "tensor_percent", "Tensor use",
     "Time that the tensor or matrix units worked", 100},
    {memory_used, device, bytes, "memory_used_bytes", "GPU memory", "Device memory in use", 1e14},
    {memory_total, device, bytes, "memory_total_bytes", "GPU memory size", "Size of device memory",
     1e14},
    {memory_busy, device, percent, "memory_busy_percent", "Memory busy",
     "Time that device memory was being read or written", 100},
    {dram_traffic, device, bytes_per_s, "dram_bytes_per_s", "DRAM traffic",
     "Bytes read from and written to device memory", 1e14},
    {pcie_received, device, bytes_per_s, "pcie_received_bytes_per_s", "PCIe to GPU",
     "Bytes that the GPU received over PCIe", 1e12},
    {pcie_sent, device, bytes_per_s, "pcie_sent_bytes_per_s", "PCIe from GPU",
     "Bytes that the GPU sent over PCIe", 1e12},
    {pcie_generation, device, count, "pcie_generation", "PCIe generation",
     "Generation at which the link runs now", 10},
    {pcie_lanes, device, count, "pcie_lanes", "PCIe lanes", "Width of the link now", 32},
    {Metric::clock, device, mhz, "clock_mhz", "GPU clock", "Clock of the GPU's cores", 2e4},
    {memory_clock, device, mhz, "memory_clock_mhz", "Memory clock", "Clock of device memory", 5e4},
    {temperature, device, celsius, "temperature_c", "GPU temperature", "Temperature of the GPU",
     200},
    {power, device, watts, "power_w", "GPU power",
     "Power of the whole card where it tells, or else of its chip", 5e3},
    {power_limit, device, watts, "power_limit_w", "Power limit",
     "Power above which the card lowers its clocks", 5e3},
    {energy, device, joules, "energy_j", "GPU energy", "Energy used since the first sample", 1e15},

    {launches, program, per_s, "launches_per_s", "Launches", "Launches that the program made", 1e9},
    {kernel_time, program, percent, "kernel_percent", "Kernel time",
     "Time of the program's kernels, out of the time that passed; over 100 if they overlap", 1e6},
    {copy_traffic, program, bytes_per_s, "copy_bytes_per_s", "Copies",
     "Bytes that the program asked to have copied", 1e15},
    {frame_time, program, ms, "frame_time_ms", "Frame time",
     "Mean time from one present to the next", 1e9},
    {slowest_frame, program, ms, "slowest_frame_ms", "Slowest frame",
     "Longest time from one present to the next", 1e9},
    {frames, program, per_s, "frames_per_s", "Frames", "Frames that the program presented", 1e7},
}};

static_assert([] {
  for (std::size_t row = 0; row < kMetrics.size(); ++row) {
    if (static_cast<std::size_t>(kMetrics[row].metric) != row) return false;
  }
  return true;
}());

}  // namespace

std::span<const MetricInfo> all_metrics() {
  return kMetrics;
}

const MetricInfo& info_of(Metric metric) {
  return kMetrics[static_cast<std::size_t>(metric)];
}

std::string_view symbol_of(Unit unit) {
  constexpr std::array<std::string_view, 10> kSymbols{"%", "B", "B/s", "MHz", "C",
                                                      "W", "J", "ms",  "/s",  ""};
  return kSymbols[static_cast<std::size_t>(unit)];
}

}  // namespace warpglass::monitor
