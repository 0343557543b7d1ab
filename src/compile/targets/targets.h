// From a file to its kernels' machine code, through the vendors' own compilers and disassemblers.
#pragma once

#include "base/error.h"
#include "compile/targets/input.h"
#include "device/family.h"
#include "isa/machine_kernel.h"

namespace warpglass::compile {

struct Built {
  std::vector<isa::MachineKernel> kernels;
  std::string messages;  // The compiler's warnings.
};

// Without `wanted`, the kernels have only their figures. Compiled input needs no `target`, and then
// gives all that it has. Throws base::Error, with the compiler's own words if that failed.
Built build_for(const Input& input, const device::Family* target, const isa::Wanted& wanted);

struct Route {
  std::string purpose;
  std::string programs;
  std::optional<base::Error> lack;
};

// What is installed of the compilers.
std::vector<Route> routes();

}  // namespace warpglass::compile
