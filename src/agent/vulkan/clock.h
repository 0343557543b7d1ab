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
  std::uint64_t to_host(std::uint64_t ticks) const;

 private:
  const Device& device_;
  std::uint32_t spare_bits_;
  std::uint64_t ticks_ = 0;  // These two are one instant.
  std::uint64_t host_ns_ = 0;
};

}  // namespace warpglass::agent::vulkan
