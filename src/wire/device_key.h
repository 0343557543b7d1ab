// A key names one of the machine's devices alike in every process, whichever others that can see.
#pragma once

#include <array>
#include <cstddef>
#include <string>

namespace warpglass::wire {

// The key of the device that `run --device` chose. Work on other devices is not recorded.
inline constexpr const char* kDeviceVariable = "WARPGLASS_DEVICE";
inline constexpr const char* kUnchosenWork =
    "work on other devices than the one that --device chose is left out";

using Uuid = std::array<unsigned char, 16>;

// An NVIDIA GPU has the same key in CUDA and OpenCL: its UUID, as nvidia-smi spells it.
inline std::string key_of_gpu(const Uuid& uuid) {
  std::string key = "GPU";
  for (std::size_t i = 0; i < uuid.size(); ++i) {
    if (i == 0 || i == 4 || i == 6 || i == 8 || i == 10) key += '-';
    key += "0123456789abcdef"[uuid[i] / 16];
    key += "0123456789abcdef"[uuid[i] % 16];
  }
  return key;
}

}  // namespace warpglass::wire
