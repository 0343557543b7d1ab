// What one launch asks of a GPU. A rule edits a copy to say what its fix would leave.
#pragma once

#include <limits>
#include <optional>
#include <vector>

#include "warpglass/kernel.h"

namespace warpglass::analysis::cost {

inline constexpr double kWarpLanes = 32;
inline constexpr double kSectorBytes = 32;

// How a warp's addresses are known.
enum class Basis : std::uint8_t {
  unknown,   // They come from data, and are taken to be ideal.
  assumed,   // From the code, if the arguments in them are large.
  derived,   // From the code alone.
  recorded,  // By `cachelineprof`.
};

// One warp's access to global, shared or private memory.
struct Request {
  MemorySpace space = MemorySpace::global;  // Never generic.
  AccessKind kind = AccessKind::load;
  Basis basis = Basis::unknown;
  double lane_bytes = 4;
  double passes = 1;  // Through L1: lines, or wavefronts of shared memory.
  double ideal_passes = 1;
  double sectors = 0;  // Of global memory.
  double ideal_sectors = 0;
  std::optional<std::int64_t> stride;  // Bytes from lane to lane.
  double reuse = 1;                    // How often a group loads each of these values.
  bool has_neighbours = false;         // The rest of each sector is soon used too.
  double turns = 0;                    // That it takes on words which all groups update.

  void make_ideal() {
    passes = ideal_passes;
    sectors = ideal_sectors;
  }
};

// An instruction's executions.
struct Step {
  const Instruction* instruction = nullptr;
  double warps = 0;
  double lanes = 0;  // Enabled ones.
  double slots = 1;  // The machine instructions that it stands for.
  double f64_slots = 0;
  double special_slots = 0;
  double tensor_flops = 0;  // For each lane, weighted to 16 bits.
  bool is_barrier = false;
  bool is_unrolled = true;  // Otherwise it lies in a loop that a compiler has yet to unroll.
  std::optional<Request> request;

  double issued() const { return warps * slots; }
  bool is(MemorySpace space) const { return request && request->space == space; }
  bool is(MemorySpace space, AccessKind kind) const { return is(space) && request->kind == kind; }
};

struct Workload {
  std::vector<Step> steps;  // Those that ran, in the code's order.
  double groups = 1;
  double group_lanes = 1;
  double groups_per_core = 1;  // That fit at once.
  bool is_spread = false;      // Every core is full to the end, whatever the number of groups.
  // No more than this is read from DRAM, nor written.
  double dram_bytes_at_most = std::numeric_limits<double>::infinity();

  double warps_per_group() const;
};

}  // namespace warpglass::analysis::cost
