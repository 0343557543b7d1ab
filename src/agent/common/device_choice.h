// `run --device`: work on other devices is neither counted nor recorded.
#pragma once

#include <string>
#include <string_view>

#include "agent/common/recorder.h"
#include "base/environment.h"
#include "wire/device_key.h"

namespace warpglass::agent {

// Empty where every device is wanted. Never destroyed, since drivers call us during exit.
inline const std::string& chosen_device() {
  static const auto* key = new std::string(base::environment(wire::kDeviceVariable).value_or(""));
  return *key;
}

inline bool is_chosen_device(std::string_view key) {
  return chosen_device().empty() || chosen_device() == key;
}

inline void note_unchosen_work() {
  record_notice(wire::kUnchosenWork, "leave out --device to see every device");
}

}  // namespace warpglass::agent
