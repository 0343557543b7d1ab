// A checksum around bytes that wait on disk, since their readers trust what they decode.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/hash.h"

namespace warpglass::base {

inline std::string seal(std::string_view name, std::string_view bytes) {
  return digest({name, bytes}).append(bytes);
}

// Empty if they are damaged, or were sealed under another name.
inline std::optional<std::string> unseal(std::string_view name, std::string sealed) {
  constexpr std::size_t kDigestSize = 32;
  if (sealed.size() < kDigestSize ||
      !sealed.starts_with(digest({name, std::string_view(sealed).substr(kDigestSize)}))) {
    return std::nullopt;
  }
  sealed.erase(0, kDigestSize);
  return sealed;
}

}  // namespace warpglass::base
