// AMD's code objects, of version 3 and later.
#pragma once

#include "isa/machine_kernel.h"

namespace warpglass::amdgcn {

bool is_code_object(std::string_view bytes);

// `listing` is the output of `llvm-objdump -d`. Throws base::Error.
std::vector<isa::MachineKernel> decode(std::string_view code_object, const isa::Wanted& wanted,
                                       std::string_view listing);

}  // namespace warpglass::amdgcn
