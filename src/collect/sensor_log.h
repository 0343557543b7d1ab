// The monitor's samples during a run. They are appended to a file among the spools, so a run that
// is killed keeps them.
#pragma once

#include <cstdint>
#include <filesystem>

#include "base/descriptor.h"

namespace warpglass::store {
class Writer;
}

namespace warpglass::collect {

// Samples for as long as it lives, while the pass's window is open. That is done by a process which
// nobody waits for, since a driver's library can take a second to start or to stop, or crash.
// Whatever goes wrong costs only samples. The calling process must have a single thread.
class SensorSampler {
 public:
  SensorSampler(const std::filesystem::path& sysroot, const std::filesystem::path& pass_folder,
                std::uint64_t zero_ns);

 private:
  base::Descriptor lifeline_;  // The process ends when this is closed.
};

// Adds whatever is whole of the folder's log.
void import_sensor_samples(const std::filesystem::path& pass_folder, store::Writer& writer);

}  // namespace warpglass::collect
