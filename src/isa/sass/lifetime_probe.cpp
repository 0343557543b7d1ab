#include "isa/sass/lifetime_probe.h"

#include <bit>
#include <cstddef>

#include "isa/sass/warp_identity.h"
#include "wire/probe_buffer.h"

namespace warpglass::sass {
namespace {

constexpr std::uint32_t kWordBytes = 8;
constexpr std::uint32_t kStartOffset = wire::kControlBytes;
constexpr std::uint32_t kEndOffset = kStartOffset + kWordBytes;

constexpr std::uint32_t kSlotsOffset = offsetof(wire::ProbeControl, lifetime_slots);

Spot without_early_load(const PartWriter& part, Spot spot) {
  if (const std::optional<EarlyLoad> early = part.plan().resources.lifetime_slots) {
    spot.kept |= registers_below(2) << static_cast<std::size_t>(early->to);
  }
  return spot;
}

// A warp holds its slot on the core while this runs, so all that it reads is fetched at once, and
// the three indices are worked out side by side.
class LifetimeWriter {
 public:
  LifetimeWriter(PartWriter& part, const Spot& spot, bool is_start)
      : part_(part),
        steps_(spot.steps(part)),
        borrowed_(without_early_load(part, spot).borrow(part)),
        early_(part.plan().resources.lifetime_slots),
        start_(borrowed_.take(4)),
        end_(high_half(high_half(start_))),
        place_(borrowed_.take(2)),
        first_clock_(is_start ? borrowed_.take(2) : start_),
        group_{start_, high_half(start_), take()},
        lane_{end_, high_half(end_), take()},
        groups_{take(), take()},
        size_{take(), take(), take()},
        slots_(early_ ? early_->to : take()),
        core_(take()),
        core_slot_(take()),
        holds_(borrowed_.take_predicate()) {
    borrowed_.save(part.out());
  }

  void write_start() {
    steps_.compute(op::read_clock_wide(first_clock_));
    find_slot();
    steps_.test(op::nop());
    steps_.send(op::store_wide(place_, control_ + kStartOffset, first_clock_).when(holds_));
    finish();
  }

  void write_end() {
    find_slot();
    const std::optional<UReg> start = part_.plan().resources.start_of_life;
    if (start) part_.out().emit(op::mov_wide(start_, *start));
    const Reg high = high_half(end_);
    steps_.compute(op::read_clock_wide(end_));
    steps_.compute(op::bit_and(high, high, 0xffff));
    steps_.compute(op::multiply_add(high, core_, 1 << 16, high));
    const Word store = start ? op::store_four(place_, control_ + kStartOffset, start_)
                             : op::store_wide(place_, control_ + kEndOffset, end_);
    steps_.send(store.when(holds_));
    finish();
  }

 private:
  Reg take() { return borrowed_.take(1); }

  void fetch_all() {
    const Generation& generation = part_.out().generation();
    control_ = part_.plan().buffer.reach_control(steps_, place_, core_);
    if (!early_) steps_.fetch(op::load(slots_, place_, control_ + kSlotsOffset));
    for (int dimension = 0; dimension < 3; ++dimension) {
      steps_.fetch_argument(size_.at(dimension), generation.group_size_offset + 4 * dimension);
      if (dimension < 2) {
        steps_.fetch_argument(groups_.at(dimension), generation.group_count_offset + 4 * dimension);
      }
      steps_.fetch(op::read_special(group_.at(dimension), along(Special::group_x, dimension)));
      steps_.fetch(
          op::read_special(lane_.at(dimension), along(Special::lane_in_group_x, dimension)));
    }
    fetch_location(steps_, core_, core_slot_);
  }

  // Moves `place_` on by the warp's slot, and leaves its location in `core_`. `holds_` says whether
  // there is room, an instruction later.
  void find_slot() {
    constexpr std::uint32_t kWarpBits = std::countr_zero(kLanesInWarp);
    fetch_all();
    const Reg group = group_[2];
    const Reg warp = lane_[2];
    const Reg warps = groups_[1];
    steps_.compute_together({op::multiply_add(group, group, groups_[1], group_[1]),
                             op::multiply_add(warp, warp, size_[1], lane_[1]),
                             op::shift_right(core_slot_, core_slot_, kCoreSlotShift)});
    steps_.compute_together({op::multiply_add(group, group, groups_[0], group_[0]),
                             op::multiply_add(warp, warp, size_[0], lane_[0]),
                             op::multiply_add(warps, size_[0], size_[1], Reg::zero)});
    steps_.compute_together({op::compare(holds_, group, Comparison::equal, 0),
                             op::multiply_add(warps, warps, size_[2], Reg::zero),
                             op::bit_and(core_slot_, core_slot_, (1 << wire::kSlotBits) - 1)});
    steps_.compute_together({op::add(warps, warps, kLanesInWarp - 1),
                             op::multiply_add(core_, core_, 1 << wire::kSlotBits, core_slot_)});
    tell_group_size(steps_, place_, size_, holds_, control_);
    // These leave alone what the stores read.
    Assembler& out = part_.out();
    out.emit(op::shift_right(warp, warp, kWarpBits));
    out.emit(op::shift_right(warps, warps, kWarpBits).stall(kLaneLatency));
    const Reg slot = group;
    out.emit(op::multiply_add(slot, group, warps, warp).stall(kLaneLatency));
    const Word compare = op::compare(holds_, slot, Comparison::less, slots_);
    steps_.compute_together(
        {early_ ? compare.after(early_->board) : compare,
         op::multiply_add_wide(place_, slot, wire::kLifetimeWords * kWordBytes)});
  }

  void finish() {
    steps_.finish();
    borrowed_.restore(part_.out());
    part_.make_room_for(borrowed_);
  }

  PartWriter& part_;
  Steps steps_;
  BorrowedRegisters borrowed_;
  std::optional<EarlyLoad> early_;
  Reg start_;  // These four have 64 bits, and the first two lie together.
  Reg end_;
  Reg place_;
  Reg first_clock_;
  std::array<Reg, 3> group_;  // By dimension.
  std::array<Reg, 3> lane_;
  std::array<Reg, 2> groups_;
  GroupSize size_;
  Reg slots_;
  Reg core_;
  Reg core_slot_;
  Pred holds_;
  std::uint32_t control_ = 0;  // Its distance from `place_`.
};

}  // namespace

void write_start_of_life(PartWriter& part, const Spot& spot) {
  const std::optional<UReg> start = part.plan().resources.start_of_life;
  if (!start) return LifetimeWriter(part, spot, /*is_start=*/true).write_start();
  BorrowedRegisters borrowed = without_early_load(part, spot).borrow(part);
  const Reg clock = borrowed.take(2);
  Assembler& out = part.out();
  out.emit(op::read_clock_wide(clock));
  out.emit(op::mov(*start, clock));
  out.emit(op::mov(high_half(*start), high_half(clock)).stall(kLongestStall));
  if (const std::optional<EarlyLoad> early = part.plan().resources.lifetime_slots) {
    Steps steps = spot.steps(part);
    const std::uint32_t control = part.plan().buffer.reach_control(steps, early->to, clock);
    out.emit(op::load(early->to, early->to, control + kSlotsOffset)
                 .signals_result(early->board)
                 .stall(2));
    part.use_registers(static_cast<int>(early->to) + 2);
  }
  part.make_room_for(borrowed);
}

void write_end_of_life(PartWriter& part, const Spot& spot) {
  LifetimeWriter(part, spot, /*is_start=*/false).write_end();
}

}  // namespace warpglass::sass
