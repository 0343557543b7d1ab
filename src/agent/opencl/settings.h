#pragma once

#include <optional>

#include "agent/common/counting.h"
#include "base/environment.h"
#include "wire/capture.h"

namespace warpglass::agent::opencl {

struct Settings : CountingWishes {
  std::optional<CollectorClient> capturer =
      CollectorClient::from_environment(wire::kCaptureSocketVariable);
  std::string capture_folder = base::environment(wire::kCaptureDirVariable).value_or("");

  bool counting() const { return collector.has_value(); }
  bool capturing() const { return capturer.has_value(); }
  bool follows_arguments() const { return counting() || capturing(); }
};

// Read from the environment at the first call.
inline const Settings& settings() {
  static const Settings& instance = *new Settings;
  return instance;
}

}  // namespace warpglass::agent::opencl
