#pragma once

#include "agent/vulkan/device.h"

namespace warpglass::agent::vulkan {

// Turns one queue's timestamps into the host's time.
class Clock {
 public:
  Clock(const Device& device, std::uint32_t family)
      : device_(device),
        spare_bits_(64 - std::max(device.abilities.families.at(family).timestampValidBits, 1U)) {}

  // Before the timestamps of a submit are converted. `first` is the earliest of them.
  void prepare(std::uint64_t submit_ns, std::uint64_t first);
  // 0 for a timestamp of 0, which a driver gives when it has none.
  std::uint64_t to_host(std::uint64_t ticks) const;

 private:
  struct Instant {
    std::uint64_t ticks = 0;
    std::uint64_t host_ns = 0;  // 0 until one is known.
  };

  void calibrate();
  std::uint64_t convert(std::uint64_t ticks, const Instant& known) const;

  const Device& device_;
  std::uint32_t spare_bits_;
  Instant calibrated_;
  Instant guessed_;
  bool is_guessed_ = false;
};

}  // namespace warpglass::agent::vulkan
