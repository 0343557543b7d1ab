#pragma once

#include "monitor/nvml_api.h"

namespace warpglass::monitor {

// NVIDIA's GPU Performance Monitoring, from Hopper on: what the cores and the memory did.
class Gpm {
 public:
  Gpm(const nvml::Library& library, nvml::Handle gpu);
  Gpm(const Gpm&) = delete;
  Gpm& operator=(const Gpm&) = delete;
  ~Gpm();

  bool is_supported() const { return problem_.empty(); }
  // The DRAM traffic needs the device's memory clock.
  void read(Device& device, std::uint64_t time_ns);

 private:
  // Returns why there are no figures, if there are none.
  std::string measure(Device& device, std::uint64_t time_ns);

  const nvml::Library& library_;
  nvml::Handle gpu_;
  std::string problem_;
  unsigned bus_bits_ = 0;
  nvml::Handle earlier_ = nullptr;
  nvml::Handle later_ = nullptr;
  std::optional<std::uint64_t> earlier_ns_;
};

}  // namespace warpglass::monitor
