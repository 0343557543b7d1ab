// A meter is a program that lists one API's devices, or measures one of them. It reads a
// MeterRequest from stdin and writes a MeterReply to stdout, both as wire::encode makes them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

namespace warpglass::collect {

// One API's view of a device. `api`, `name`, `driver` and `cores` are as the agents give them.
struct MachineDevice {
  std::string api;
  std::string name;
  std::string driver;
  std::uint32_t cores = 0;
  std::string key;  // See wire/device_key.h.
  bool is_cpu = false;

  static auto fields(auto& self) {
    return std::tie(self.api, self.name, self.driver, self.cores, self.key, self.is_cpu);
  }
};

struct MeterRequest {
  std::optional<MachineDevice> device;  // Empty to ask for the list.
  bool even_if_busy = false;

  static auto fields(auto& self) { return std::tie(self.device, self.even_if_busy); }
};

struct Rate {
  std::string roof;
  double per_second = 0;

  static auto fields(auto& self) { return std::tie(self.roof, self.per_second); }
};

struct MeterReply {
  // With less of the device than this to itself, a meter calls it busy.
  static constexpr double kLeastFreeShare = 0.8;

  std::vector<MachineDevice> devices;
  std::vector<Rate> rates;
  double free_share = 1;  // The least that any check found.
  std::string failure;    // Of all or, where there are rates, of some.

  bool was_busy() const { return free_share < kLeastFreeShare; }

  static auto fields(auto& self) {
    return std::tie(self.devices, self.rates, self.free_share, self.failure);
  }
};

}  // namespace warpglass::collect
