#pragma once

#include <string>
#include <string_view>

namespace warpglass::report {

// One printable line, safe in an element or a quoted attribute.
std::string escaped(std::string_view text);

}  // namespace warpglass::report
