#pragma once

#include <cstdint>
#include <string>

#include "agent/common/per_process.h"
#include "agent/common/recorder.h"
#include "agent/common/sampler.h"

namespace warpglass::agent {

// Shared by all kernel objects with one name and code, since programs often make one per launch.
struct KernelIdentity {
  std::string name;
  std::uint64_t code_hash = 0;
  CachedId record;
  LaunchSampler sampler;

  // Of its KernelRecord.
  std::uint32_t id() {
    return record.get([this] { return kernel_id(name, code_hash); });
  }
};

}  // namespace warpglass::agent
