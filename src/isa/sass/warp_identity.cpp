#include "isa/sass/warp_identity.h"

#include <bit>
#include <cstddef>

#include "wire/probe_buffer.h"

namespace warpglass::sass {
namespace {

constexpr int kDimensions = 3;

// `sizes` is where those of the dimensions lie in constant bank 0.
void fetch_index(Steps& steps, Special x, std::uint32_t sizes, const IndexScratch& scratch) {
  steps.fetch(op::read_special(scratch[0], along(x, 2)));
  steps.fetch(op::load_argument(scratch[1], sizes + 4));
  steps.fetch(op::read_special(scratch[2], along(x, 1)));
  steps.fetch(op::load_argument(scratch[3], sizes));
  steps.fetch(op::read_special(scratch[4], x));
}

void extract_slot(Steps& steps, Reg place) {
  steps.compute(op::shift_right(place, place, kCoreSlotShift));
  steps.compute(op::bit_and(place, place, (1 << wire::kSlotBits) - 1));
}

// Modulo 2^32. Each of Newton's steps doubles the bits that are right, from three.
std::uint32_t inverse_of_odd(std::uint32_t odd) {
  std::uint32_t inverse = odd;
  for (int step = 0; step < 4; ++step) inverse *= 2 - odd * inverse;
  return inverse;
}

// A multiple of the step comes out as its quotient, and anything else as more than any quotient.
void test_range(Steps& steps, const isa::Range& range, Reg id, Pred within, Pred to) {
  const int twos = std::countr_zero(range.step);
  steps.compute(op::add(id, id, -range.first));
  if (range.step != 1) {
    steps.compute(op::multiply_add(id, id, inverse_of_odd(range.step >> twos), Reg::zero));
    steps.compute(op::rotate_right(id, id, twos));
  }
  const std::uint32_t most = (range.last - range.first) / range.step;
  steps.test(op::compare(to, id, Comparison::at_most, most).and_when(within));
}

}  // namespace

Special along(Special x, int dimension) {
  return static_cast<Special>(static_cast<int>(x) + dimension);
}

void fetch_group(Steps& steps, const IndexScratch& scratch) {
  fetch_index(steps, Special::group_x, steps.out().generation().group_count_offset, scratch);
}

Reg join_index(Steps& steps, const IndexScratch& scratch) {
  steps.compute(op::multiply_add(scratch[0], scratch[0], scratch[1], scratch[2]));
  steps.compute(op::multiply_add(scratch[0], scratch[0], scratch[3], scratch[4]));
  return scratch[0];
}

Reg find_warp_in_group(Steps& steps, const IndexScratch& scratch) {
  fetch_index(steps, Special::lane_in_group_x, steps.out().generation().group_size_offset, scratch);
  const Reg index = join_index(steps, scratch);
  steps.compute(op::shift_right(index, index, std::countr_zero(kLanesInWarp)));
  return index;
}

void fetch_group_size(Steps& steps, const GroupSize& to) {
  for (int dimension = 0; dimension < kDimensions; ++dimension) {
    const std::uint32_t offset = steps.out().generation().group_size_offset + 4 * dimension;
    steps.fetch(op::load_argument(to[dimension], offset));
  }
}

void tell_group_size(Steps& steps, Reg control, const GroupSize& size, Pred guard,
                     std::uint32_t distance) {
  for (std::size_t dimension = 0; dimension < size.size(); ++dimension) {
    const std::uint32_t offset = distance + offsetof(wire::ProbeControl, group) + 4 * dimension;
    steps.send(op::store(control, offset, size[dimension]).when(guard));
  }
}

void find_location(Steps& steps, Reg to, Reg temporary) {
  fetch_location(steps, to, temporary);
  extract_slot(steps, temporary);
  steps.compute(op::multiply_add(to, to, 1 << wire::kSlotBits, temporary));
}

void fetch_location(Steps& steps, Reg core, Reg place) {
  steps.fetch(op::read_special(core, Special::core_id));
  steps.fetch(op::read_special(place, Special::place));
}

Pred narrow_to_scope(Steps& steps, const isa::Scope& scope, Pred within, Pred to, Reg temporary) {
  const auto narrow = [&](const isa::Range& range, Special id) {
    if (range == isa::Range{}) return;
    steps.fetch(op::read_special(temporary, id));
    if (id == Special::place) extract_slot(steps, temporary);
    test_range(steps, range, temporary, std::exchange(within, to), to);
  };
  for (int dimension = 0; dimension < kDimensions; ++dimension) {
    narrow(scope.groups[dimension], along(Special::group_x, dimension));
  }
  narrow(scope.cores, Special::core_id);
  narrow(scope.slots, Special::place);
  return within;
}

Pred narrow_to_sample(Steps& steps, Reg control, Pred within, Pred to,
                      const IndexScratch& scratch) {
  fetch_group(steps, scratch);
  const Reg hash = join_index(steps, scratch);
  const Reg limit = scratch[1];
  steps.compute(op::shift_right(hash, hash, wire::kSampleRunBits));
  steps.compute(op::multiply_add(hash, hash, wire::kSampleFactor, Reg::zero));
  steps.request(op::load(limit, control, offsetof(wire::ProbeControl, sample_limit)));
  steps.test(op::compare(to, hash, Comparison::at_most, limit).and_when(within));
  return to;
}

void choose_leader(Steps& steps, Pred to, Reg mask, Reg lane, Reg temporary) {
  steps.request(op::highest_bit(lane, mask));
  steps.fetch(op::read_special(temporary, Special::lane));
  steps.test(op::compare(to, temporary, Comparison::equal, lane));
}

}  // namespace warpglass::sass
