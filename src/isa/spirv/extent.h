#pragma once

#include "isa/spirv/module.h"

namespace warpglass::isa::spirv {

// Throws base::Error if the module is beyond one of isa/limits.h. Call it before the validator,
// which recurses as we do. The module need not be valid.
void check_extent(const Module& module);

}  // namespace warpglass::isa::spirv
