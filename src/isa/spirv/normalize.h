#pragma once

#include <string>

#include "isa/spirv/module.h"

namespace warpglass::isa::spirv {

// Cuts a module down to one entry point and what it uses, and mends what compilers commonly get
// wrong and drivers forgive. Afterwards the entry point names the function with the kernel's code,
// every block can be reached, and blocks follow their dominators.
// Throws base::Error if there is no such entry point.
void normalize(Module& module, const std::string& kernel);

// Cuts a shader's module down to one entry point, the functions that it calls, and the variables
// that they, its interface or `roots` use. Blocks stay as they are. Throws base::Error.
void normalize_shader(Module& module, const std::string& entry, std::uint32_t execution_model,
                      std::vector<Id> roots);

// Makes the entry point list the module's variables, as its SPIR-V version demands.
void list_interface(Module& module);

inline Id entry_function(const Module& module) {
  return module.entry_points.at(0).operands[1];
}

}  // namespace warpglass::isa::spirv
