#pragma once

#include <unistd.h>

#include <array>
#include <climits>
#include <optional>
#include <string>

#include "agent/common/collector_client.h"
#include "agent/common/errno_keeper.h"
#include "agent/common/sampler.h"

namespace warpglass::agent {

// What the collector wants counted.
struct CountingWishes {
  std::optional<CollectorClient> collector =
      CollectorClient::from_environment();  // Empty for nothing.
  wire::LaunchSelection launches = launch_selection_from_environment();
};

// Read from the environment at the first call.
inline const CountingWishes& wishes() {
  static const CountingWishes& instance = *new CountingWishes;
  return instance;
}

// Empty if it is gone.
inline std::string current_directory() {
  const ErrnoKeeper keeper;
  std::array<char, PATH_MAX> path{};
  return getcwd(path.data(), path.size()) != nullptr ? path.data() : "";
}

}  // namespace warpglass::agent
