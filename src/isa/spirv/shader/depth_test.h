// Probes are side effects, and a fragment shader that has any runs before the depth test. It would
// then be counted for hidden fragments, which the original never sees.
#pragma once

#include "isa/spirv/decode.h"

namespace warpglass::isa::spirv {

// Asks for the tests to come first, if the shader cannot tell. Returns false if the twin runs for
// more fragments than the original may.
bool keep_depth_test_early(Module& module, const Kernel& kernel, bool may_lose_coverage);

}  // namespace warpglass::isa::spirv
