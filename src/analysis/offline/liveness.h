#pragma once

#include "engine/control_flow.h"
#include "isa/machine_kernel.h"

namespace warpglass::analysis::offline {

// By instruction: the registers whose values are still needed after it, with those that it writes.
std::vector<std::uint32_t> live_registers(const isa::MachineKernel& kernel,
                                          const engine::ControlFlow& flow);

}  // namespace warpglass::analysis::offline
