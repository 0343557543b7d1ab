#pragma once

#include <cstdint>

namespace warpglass::collect::meter {

// For a device that runs on `cores` of the host's: the share of them that busy threads get now.
// Cores that this process may never have, by its affinity or its container's quota, do not count.
double free_share_of_host(std::uint32_t cores);

}  // namespace warpglass::collect::meter
