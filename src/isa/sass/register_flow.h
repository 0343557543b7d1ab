// What a probe may do with the kernel's own registers, at each place in its code.
#pragma once

#include <cstdint>
#include <vector>

#include "isa/sass/register_use.h"

namespace warpglass::sass {

// The top two of a kernel's count belong to the hardware.
inline constexpr int kReservedRegisters = 2;
// The cycles after which a matrix or FP64 instruction with no scoreboard is surely done.
inline constexpr int kLongestComputation = 60;

// Before one statement. Each set is part of the one above it.
struct RegisterState {
  // The warp has these, and a wait for every scoreboard and kLongestComputation makes them quiet.
  RegisterSet settled;
  RegisterSet quiet;                  // No instruction in flight uses them.
  RegisterSet free;                   // The kernel no longer needs their values.
  bool is_computing = false;          // Scoreboards alone do not settle them.
  Scoreboard idlest = Scoreboard::a;  // Waiting for it holds the warp up least.
  bool is_first = false;              // The kernel has yet to load its stack pointer.
};

// By statement. A warp starts with the registers below `end`, and code outside the kernel may take
// its arguments from those below `arguments_end`.
std::vector<RegisterState> trace_registers(const Kernel& kernel, const Listing& listing, int end,
                                           int arguments_end);

}  // namespace warpglass::sass
