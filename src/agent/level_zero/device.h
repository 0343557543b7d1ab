#pragma once

#include <cstdint>
#include <string>

#include "agent/common/per_process.h"
#include "agent/level_zero/driver.h"

namespace warpglass::agent::level_zero {

// One of the program's devices, and its clock.
class Device {
 public:
  struct Span {
    std::uint64_t start_ns = 0;
    std::uint64_t end_ns = 0;
  };

  // It is never destroyed, as a device is not. Only the first call for a handle sets its parent.
  static Device& of(ze_device_handle_t handle, const Device* parent = nullptr);
  Device(ze_device_handle_t own, const Device* parent);

  std::uint32_t id(const std::string& driver_name);
  bool is_chosen() const;
  // On the host's clock, between `submit_ns` and now. Zeros where the ticks cannot be right.
  Span to_host(const ze_kernel_timestamp_data_t& ticks, std::uint64_t submit_ns);

  ze_device_handle_t handle;
  ze_device_properties_t properties{ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2};
  bool has_int64_atomics = false;

 private:
  // One instant on both clocks. Its `host_ns` is 0 if the device's cannot be read.
  struct Instant {
    std::uint64_t ticks = 0;
    std::uint64_t host_ns = 0;
  };

  Instant recent_instant();

  std::string key_;
  CachedId id_;
  Instant instant_;
};

}  // namespace warpglass::agent::level_zero
