#pragma once

#include "isa/common/flow_builder.h"

namespace warpglass::amdgcn {

struct Dialect {
  std::uint32_t warp_size = 64;
  bool buffers_are_scratch = false;  // As in code from OpenCL C and HIP.
};

// All but its address and its target, from the text that LLVM's disassembler prints.
isa::Listed describe(std::string_view text, const Dialect& dialect);

}  // namespace warpglass::amdgcn
