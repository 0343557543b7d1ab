// CPython's tables from a place in the bytecode to a source line.
#pragma once

#include <string_view>

namespace warpglass::collect::host {

// For Python 3.`minor`. The offset is in bytes. An instruction without a line gets the one before.
int python_line(int minor, std::string_view table, int first_line, int offset);

}  // namespace warpglass::collect::host
