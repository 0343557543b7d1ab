// Decides which of the registers that a kernel leaves free the twin uses, and for what.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "isa/rewriter.h"
#include "isa/sass/borrowed_registers.h"
#include "isa/sass/listing.h"
#include "isa/sass/uniformity.h"

namespace warpglass::sass {

// The buffer's 64-bit slots come in sectors, the unit in which the cache does atomics.
inline constexpr std::uint32_t kSlotsInSector = 4;
inline constexpr std::uint32_t kBytesInPair = 8;

// Where one counter lives while the kernel runs, and its slot in the buffer.
struct Home {
  enum class Kind : std::uint8_t {
    nowhere,  // It can only be zero.
    lane_register,
    uniform_byte,  // It never passes 32. Two share a slot, so a pair of registers fills a sector.
    uniform_register,
    uniform_pair,  // It could overflow 32 bits within seconds.
    memory,        // Its probe adds straight to the buffer: dear, but free until it runs.
  };

  // Where it can be other than zero. Each place has the ones before it too.
  enum class Use : std::uint8_t {
    always,
    in_general_copy,  // Unless the warp has kept to the copy for whole warps.
    at_early_exits,   // It counts those, and is flushed at once.
  };

  Kind kind = Kind::nowhere;
  std::uint8_t index = 0;  // Of the register, or of the first of a pair.
  std::uint8_t byte = 0;   // In the pair.
  std::uint32_t slot = 0;
  Use use = Use::always;
  bool is_signed = false;

  Reg reg() const { return static_cast<Reg>(index); }
  UReg ureg() const { return static_cast<UReg>(index); }
  bool has_pair() const { return kind == Kind::uniform_byte || kind == Kind::uniform_pair; }
  bool in_register() const { return kind != Kind::nowhere && kind != Kind::memory; }
};

// Lanes that flush are about to exit, so these may be the kernel's own.
struct FlushScratch {
  Reg address;    // 64 bits.
  Reg value;      // 64 bits.
  Reg temporary;  // 64 bits.
  Reg rank;       // Among the active lanes.
  Reg lanes;      // Their number.
  std::array<Reg, 2> selectors;
  bool may_be_computing = false;  // The flush must wait for more than scoreboards.
};

// What it takes to keep counters in registers.
struct RegisterScratch {
  std::array<UReg, 2> uniform{};
  std::optional<Pred> uniform_predicate;
  std::uint8_t convergence_barrier = 0;
  FlushScratch flush{};
};

// What it takes to run whole warps in a copy of their own. The predicates are uniform.
struct WholeWarpScratch {
  UReg mask;
  Pred test;
  Pred has_left;  // The warp has been in the general copy.
};

struct EarlyLoad {
  Reg to;
  Scoreboard board;
};

struct Resources {
  isa::Scope scope;
  std::vector<Home> homes;                      // By counter.
  std::optional<RegisterScratch> in_registers;  // Set if any counter is in a register.
  std::optional<UReg> shard;  // 64 bits that spare probes in memory the search for their shard.
  std::optional<WholeWarpScratch> whole_warps;  // Set if there are counters for those.
  std::vector<Parting> partings;                // Likewise; by block.
  std::optional<Reg> clock;                     // Scratch for spans in lane registers.
  // For spans in uniform pairs: the start of a block's, and of an instruction's.
  std::optional<std::array<UReg, 2>> span_starts;
  std::optional<UReg> start_of_life;  // 64 bits: the clock at the warp's entry.
  // 64 bits for a load from the entry on. At an exit it would queue behind the core's misses.
  std::optional<EarlyLoad> lifetime_slots;
  std::optional<Pred> makes_records;  // Uniform. Where it is false, the warp can skip its probes.
  RegisterSet lane_homes;
  std::optional<Stack> stack;
  std::vector<RegisterState> states;  // By statement.
  int top = 0;                        // One more than the highest register in use.
  // The most that `top` may become. A warp that has registers beyond it asked for them.
  int end = 0;
};

bool has_room_for_whole_warps(const CubinKernel& cubin, const Listing& listing);

// The twin never needs so many registers that fewer of its warps fit on a core: a counter that
// finds no room goes to memory.
Resources allocate(const CubinKernel& cubin, const Kernel& kernel, const Listing& listing,
                   std::span<const isa::Counter> counters, const isa::Recording& recording);

}  // namespace warpglass::sass
