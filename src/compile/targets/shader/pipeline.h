#pragma once

#include "compile/targets/shader/interface.h"

namespace warpglass::compile::shader {

// Has Mesa's driver for AMD compile it. Returns lines of "name=value", an empty line and the
// listing. `partner` is SPIR-V too, and empty for a compute shader. Throws base::Error.
std::string compile_pipeline(const Interface& shader, std::string_view spirv,
                             std::string_view partner);

}  // namespace warpglass::compile::shader
