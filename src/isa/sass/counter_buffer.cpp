#include "isa/sass/counter_buffer.h"

#include <algorithm>

#include "wire/probe_buffer.h"

namespace warpglass::sass {
namespace {

// Atomics on one line take turns, and more shards than these gain nothing. A buffer is cleared and
// copied home for each launch, so one with thousands of counters has fewer.
constexpr std::uint32_t kMostShards = 64;
constexpr std::uint32_t kLeastShards = 16;
constexpr std::size_t kUsualBytes = std::size_t{1} << 20;
// An access has a signed offset of 24 bits.
constexpr std::uint32_t kMostSlots = (1 << 23) / kSlotBytes;
constexpr std::uint32_t kSlotsInLine = 16;  // No two shards share a cache line.

wire::CounterSlot::Part part_of(const Home& home) {
  using Part = wire::CounterSlot::Part;
  if (home.kind != Home::Kind::uniform_byte) return Part::whole;
  return home.byte % 2 == 0 ? Part::low_half : Part::high_half;
}

}  // namespace

CounterBuffer::CounterBuffer(const Resources& resources, const isa::Recording& recording,
                             std::uint32_t bank_offset)
    : bank_offset_(bank_offset) {
  if (recording.needs_room()) {
    layout_.recording = {recording.lifetimes ? kLanesInWarp : 0, !recording.sites.empty()};
  }
  for (const Home& home : resources.homes) {
    layout_.slots.push_back({home.slot, part_of(home)});
    layout_.stride = std::max(layout_.stride, (home.slot / kSlotsInLine + 1) * kSlotsInLine);
    ++layout_.counters;
  }
  if (layout_.counters == 0) return;
  if (layout_.stride > kMostSlots) {
    throw base::Error("it needs more than " + std::to_string(kMostSlots) + " counters",
                      "unroll and inline less, or choose a tool with fewer probes");
  }
  layout_.shards = kMostShards;
  while (layout_.bytes() > kUsualBytes && layout_.shards > kLeastShards) layout_.shards /= 2;
}

void CounterBuffer::find_shard(Assembler& out, Reg address, Reg temporary, Scoreboard board) const {
  out.emit(op::read_special(temporary, Special::core_id).signals_result(board));
  out.emit(op::load_argument_wide(address, bank_offset_).signals_result(board));
  out.emit(op::bit_and(temporary, temporary, layout_.shards - 1).after(board).stall(kLaneLatency));
  out.emit(
      op::multiply_add_wide(address, temporary, layout_.stride * kSlotBytes).stall(kLaneLatency));
}

std::uint32_t CounterBuffer::reach_control(Steps& steps, Reg address, Reg temporary) const {
  constexpr std::size_t kFarthest = std::size_t{1} << 22;
  const std::size_t offset = wire::control_offset(layout_);
  if (offset > kFarthest || steps.out().generation().encoding == Encoding::blackwell) {
    find_control(steps, address, temporary);
    return 0;
  }
  steps.compute_together({op::mov_argument(address, bank_offset_),
                          op::mov_argument(high_half(address), bank_offset_ + 4)});
  return static_cast<std::uint32_t>(offset);
}

void CounterBuffer::find_control(Steps& steps, Reg address, Reg temporary) const {
  steps.compute(op::mov(temporary, static_cast<std::uint32_t>(wire::control_offset(layout_))));
  steps.fetch(op::load_argument_wide(address, bank_offset_));
  steps.compute(op::multiply_add_wide(address, temporary, 1));
}

}  // namespace warpglass::sass
