#pragma once

#include "isa/amdgcn/instructions.h"

namespace warpglass::amdgcn {

// The instructions in the output of `llvm-objdump -d`, or in a listing from Mesa's compiler.
std::vector<isa::Listed> parse_listing(std::string_view text, const Dialect& dialect);

}  // namespace warpglass::amdgcn
