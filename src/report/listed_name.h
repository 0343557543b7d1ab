#pragma once

#include <string>
#include <string_view>

#include "base/names.h"

namespace warpglass::report {

inline constexpr std::size_t kListedNameWidth = 60;

// A demangled name, shortened in the one way that JSON, CSV and the page share, so that scripts can
// join them by it.
inline std::string listed_name(std::string_view name) {
  return base::short_name(name, kListedNameWidth);
}

}  // namespace warpglass::report
