// What the engine needs from an instruction set.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>

#include "isa/recording.h"
#include "warpglass/kernel.h"
#include "wire/messages.h"

namespace warpglass::isa {

enum class Unit : std::uint8_t {
  lanes,
  warps,
  // In a second copy of the code, which warps run while all their lanes are together. The other
  // units then count only the rest, but for conditions.
  whole_warps,
  // On the core's clock, summed over the lanes that pass any guard. A probe reads the clock twice
  // before the site and once after, and takes the first interval off the second: the sum is signed.
  cycles,
  splits,  // Warps whose active lanes disagree on a condition.
};

enum class Site : std::uint8_t {
  block,  // Executions of a block.
  // Passages of an edge that is not `indirect`. If its block regroups and has other edges, the unit
  // is lanes, and one of the edges follows the guard.
  edge,
  condition,    // Lanes that pass an instruction's guard.
  departure,    // Whole warps that leave their copy before a block's last instruction.
  arrival,      // Whole warps that come back to it after a block's last instruction.
  instruction,  // For cycles: from the instruction's start until its result has arrived.
  entry,        // Lanes or warps that start. Only where the launch's size does not tell.
};

struct Counter {
  Site site = Site::block;
  std::uint32_t id = 0;  // Of the block, edge or instruction.
  Unit unit = Unit::lanes;
  double frequency = 1;  // Estimated executions of the probe by one lane.
  bool in_loop = false;  // False where a lane passes at most once for each call of the function.

  static auto fields(auto& self) {
    return std::tie(self.site, self.id, self.unit, self.frequency, self.in_loop);
  }
};

// Whether there is a Site::arrival on the block's only edge.
inline bool may_gather_whole_warp(const Block& block, const Edge& only_edge) {
  const bool calls = block.callee || block.calls_by_pointer || block.calls_outside;
  return block.function == 0 && (calls || block.regroups) && only_edge.kind == EdgeKind::next;
}

inline bool has_whole_warps(std::span<const Counter> counters) {
  return std::any_of(counters.begin(), counters.end(),
                     [](const Counter& counter) { return counter.unit == Unit::whole_warps; });
}

// One decoded kernel that can be rewritten. Making one, or calling `rewrite`, throws base::Error
// with the reason and remedy for the report when the kernel cannot be handled exactly.
class Rewriter {
 public:
  virtual ~Rewriter() = default;

  virtual const Kernel& kernel() const = 0;
  // The code that `kernel` was decoded from.
  virtual const std::string& original_code() const = 0;
  // Names everything that `rewrite` depends on, besides the code, the kernel's name and `counters`.
  virtual std::string target() const = 0;
  // Whether `rewrite` takes counters of whole warps, and gains by them.
  virtual bool counts_whole_warps() const { return false; }
  // Whether its launches' sizes may be unknown, so that it must count the lanes that start.
  virtual bool counts_its_lanes() const { return false; }
  // Without groups, no scope applies.
  virtual bool has_groups() const { return true; }
  // A twin that behaves like the kernel, and leaves counters[i] in counter i of its buffer. Of its
  // wire::RecordLayout it sets what it keeps, but no sizes.
  virtual wire::TwinCode rewrite(std::span<const Counter> counters,
                                 const Recording& recording) const = 0;
  wire::TwinCode rewrite(std::span<const Counter> counters) const { return rewrite(counters, {}); }
};

}  // namespace warpglass::isa
