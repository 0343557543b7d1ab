#pragma once

#include <cstdint>

#include "isa/sass/resources.h"
#include "isa/sass/steps.h"
#include "wire/messages.h"

namespace warpglass::sass {

inline constexpr std::uint32_t kSlotBytes = 8;

// The buffer that a twin adds its counters to. Cores spread over its shards.
class CounterBuffer {
 public:
  // Its address is the argument at `bank_offset` of constant bank 0.
  CounterBuffer(const Resources& resources, const isa::Recording& recording,
                std::uint32_t bank_offset);

  const wire::CounterLayout& layout() const { return layout_; }
  // Writes the code that puts the address of this core's shard in `address`.
  void find_shard(Assembler& out, Reg address, Reg temporary, Scoreboard board) const;
  // Likewise for the wire::ProbeControl.
  void find_control(Steps& steps, Reg address, Reg temporary) const;
  // Quicker, but may stop short of it. Returns the distance that is left for an access's offset.
  std::uint32_t reach_control(Steps& steps, Reg address, Reg temporary) const;

 private:
  std::uint32_t bank_offset_;
  wire::CounterLayout layout_;
};

}  // namespace warpglass::sass
