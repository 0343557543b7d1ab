// The CUDA meter's kernels. Each takes (u64 data, u32 rounds, u32 mask, u32 hop), and groups of
// kGroupLanes.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace warpglass::collect::meter::ptx {

inline constexpr std::uint32_t kGroupLanes = 128;
// In a round, a group of a memory kernel moves this much, at (group * hop + round * this) & mask.
inline constexpr std::uint32_t kStepBytes = 16384;

// One that works in registers, or in its own shared memory.
struct CoreKernel {
  std::string name;
  std::string roof;
  double amount = 0;  // For a lane in a round.
};

struct Module {
  std::string title;  // Of what it measures.
  std::string text;
  std::vector<CoreKernel> kernels;
};

// Those that a generation can run. The first also has these kernels:
//   read_near, read_far  read, through the L1 cache and past it
//   update               reads and writes
//   watch                spins for `rounds` ns, and stores how many of them it was kept waiting
std::vector<Module> modules_for(int sm);

}  // namespace warpglass::collect::meter::ptx
