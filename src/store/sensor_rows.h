// What the monitor's sources said of the machine while the program ran.
#pragma once

#include <string>
#include <tuple>

#include "store/rows.h"

namespace warpglass::store {

// A GPU, whether or not the program used it, or all CPU packages together.
struct SensorDevice {
  static constexpr const char* kTable = "sensor_devices";
  static constexpr bool kOlderFilesLackIt = true;
  static constexpr const char* kCpu = "cpu";
  Id id = 0;
  std::string address;  // On PCI, or kCpu.
  std::string name;
  std::string driver;
  std::string why_no_energy;  // As of its first sample.

  static auto fields(auto& r) {
    return std::tie(r.id, r.address, r.name, r.driver, r.why_no_energy);
  }
};

// In the order of time. All devices are sampled together.
struct SensorSample {
  static constexpr const char* kTable = "sensor_samples";
  static constexpr bool kOlderFilesLackIt = true;
  using Figure = std::optional<std::int64_t>;
  Id device = 0;
  Nanoseconds start_ns = 0;
  Nanoseconds end_ns = 0;
  Figure energy_uj;
  Figure power_mw;
  Figure clock_mhz;
  Figure memory_clock_mhz;
  Figure temperature_c;
  Figure memory_used_bytes;
  Figure dram_bytes_per_s;
  Figure busy_ppm;  // Shares are in millionths.
  Figure cores_active_ppm;
  Figure cores_stalled_ppm;
  Figure occupancy_ppm;
  Figure tensor_ppm;
  std::optional<std::string> throttled_by;  // With spaces between the reasons.

  static auto fields(auto& r) {
    return std::tie(r.device, r.start_ns, r.end_ns, r.energy_uj, r.power_mw, r.clock_mhz,
                    r.memory_clock_mhz, r.temperature_c, r.memory_used_bytes, r.dram_bytes_per_s,
                    r.busy_ppm, r.cores_active_ppm, r.cores_stalled_ppm, r.occupancy_ppm,
                    r.tensor_ppm, r.throttled_by);
  }
};

}  // namespace warpglass::store
