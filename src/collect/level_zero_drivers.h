// Level Zero's agent must be preloaded, so it is left out where no program could use it.
#pragma once

#include <optional>
#include <string>

namespace warpglass::collect {

inline constexpr const char* kGetLevelZeroDriver =
    "install libze-intel-gpu1 (Debian 12: intel-opencl-icd), or set WARPGLASS_LEVEL_ZERO=1 if the "
    "program brings a driver";

// Says which driver a loader would find, without loading it. Empty if none, or the user says so.
std::optional<std::string> find_level_zero_driver();

}  // namespace warpglass::collect
