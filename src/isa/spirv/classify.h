#pragma once

#include <set>

#include "isa/spirv/type_layout.h"
#include "warpglass/kernel.h"

namespace warpglass::isa::spirv {

// False for what only declares or hints: variables, phis, lifetimes and the like.
bool executes(const Op& op);

// A lane's address is `pointer + index * stride` bytes.
struct AddressOperands {
  Id pointer = 0;
  Id index = 0;  // 0 where there is none.
  std::uint32_t stride = 0;
};

// Where probes find what the model says that an instruction has.
struct Operands {
  Id value = 0;
  std::vector<AddressOperands> addresses;  // By access.
};

// What classifying needs to know of a whole module. That must be normalised, valid and outlive it.
struct ModuleFacts {
  explicit ModuleFacts(const Module& whole);

  const Module& module;
  const Definitions definitions;
  const TypeLayout layout;
  // Pointers to the structures that the host passed by value, and that the kernel only reads.
  std::set<Id> intact_arguments;
};

// Fills in the class, type, width, FLOPs, memory accesses and value of `instruction`, whose opcode
// is the name of `op`, of its extended instruction, or of the imported function that it calls.
Operands classify(const Op& op, const ModuleFacts& facts, Instruction& instruction);

}  // namespace warpglass::isa::spirv
