// This machine's devices, and the one that a user means.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "collect/ceilings/protocol.h"

namespace warpglass::collect {

struct DeviceList {
  struct Entry {
    std::size_t number = 0;  // The same for all APIs' views of one device.
    MachineDevice device;
  };

  std::vector<Entry> entries;
  std::vector<std::string> failures;  // Why an API's devices are missing.

  void add(const MachineDevice& device);
  // The key of the device with this number, or with these words in its name or key. Throws
  // base::Error unless there is exactly one.
  std::string key_of(const std::string& wanted) const;
};

// CUDA's come first, so that their numbers are CUDA's own.
DeviceList list_measurable_devices();
// Those, and then the devices that only Level Zero or Vulkan shows.
DeviceList list_devices();

}  // namespace warpglass::collect
