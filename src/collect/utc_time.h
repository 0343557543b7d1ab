#pragma once

#include <array>
#include <ctime>
#include <string>

namespace warpglass::collect {

// In ISO 8601.
inline std::string utc_now() {
  const std::time_t now = std::time(nullptr);
  std::tm parts{};
  std::array<char, 32> text{};
  std::strftime(text.data(), text.size(), "%FT%TZ", gmtime_r(&now, &parts));
  return text.data();
}

}  // namespace warpglass::collect
