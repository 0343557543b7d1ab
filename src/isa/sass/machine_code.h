#pragma once

#include <functional>

#include "isa/machine_kernel.h"

namespace warpglass::sass {

// Gives the output of `nvdisasm -c -gi`.
using Disassembler = std::function<std::string(std::string_view cubin)>;

// A cubin does not tell spills from other uses of the stack. Throws base::Error.
std::vector<isa::MachineKernel> decode_all(std::string_view cubin, const isa::Wanted& wanted,
                                           const Disassembler& disassemble);

}  // namespace warpglass::sass
