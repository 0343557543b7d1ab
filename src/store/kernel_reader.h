// Reads a twin's original code back. Both functions throw base::Error.
#pragma once

#include <string>

#include "store/reader.h"

namespace warpglass::store {

// The kernel model, without the files' texts and what only probes need.
Kernel read_kernel(const Reader& reader, const Twin& twin);
// The cubin or SPIR-V module that it was decoded from.
std::string read_code(const Reader& reader, const Twin& twin);

}  // namespace warpglass::store
