// Trails the CommandRecord of a copy whose two ends are known.
#pragma once

#include <cstdint>

namespace warpglass::wire {

// Each is a host address, a device address, or a buffer's handle plus the offset in it.
struct CopyEnds {
  std::uint64_t source = 0;
  std::uint64_t destination = 0;
};

}  // namespace warpglass::wire
