// Makes functions, blocks and edges of a disassembler's flat list of instructions.
#pragma once

#include <map>
#include <span>

#include "isa/machine_kernel.h"

namespace warpglass::isa {

struct Listed {
  enum class Flow : std::uint8_t { on, jump, call, ret, exit };

  Instruction instruction;
  Operation operation;
  Flow flow = Flow::on;
  bool is_conditional = false;
  std::optional<std::uint64_t> target;  // Empty where a register holds it.
};

// Fills in the code and the operations with what can be reached from `entry`. `listed` is in the
// order of its addresses, and `names` are those of functions. Throws base::Error.
void build_flow(std::span<const Listed> listed, std::uint64_t entry,
                const std::map<std::uint64_t, std::string>& names, MachineKernel& kernel);

}  // namespace warpglass::isa
