#include "analysis/lanes/lane_value.h"

#include <algorithm>
#include <functional>

namespace warpglass::analysis::lanes {
namespace {

// Above any lane's id, and aligned like a buffer; small enough that products fit 32 bits.
Word made_up_word(std::uint64_t seed, std::size_t world) {
  const std::uint64_t mixed = (seed + 1) * 0x9e3779b97f4a7c15 >> (world == 0 ? 40 : 24);
  return 1024 * (8 + 2 * (mixed % 47) + world);
}

}  // namespace

LaneValue LaneValue::of_lanes(const ByLane& words, bool by_group) {
  LaneValue value({words[0], words[kLanes]}, by_group);
  for (std::size_t i = 0; i < words.size() && value.is_uniform(); ++i) {
    if (words[i] != value.uniform_[i / kLanes]) value.by_lane_ = std::make_shared<ByLane>(words);
  }
  return value;
}

LaneValue LaneValue::constant(Word value) {
  return {{value, value}, false};
}

LaneValue LaneValue::made_up(std::uint64_t seed) {
  return {{made_up_word(seed, 0), made_up_word(seed, 1)}, false};
}

LaneValue LaneValue::lane_id(const LaunchShape& shape, std::size_t dimension) {
  const std::array<Word, 3> size{shape.group[0], shape.group[1], shape.group[2]};
  const Word lanes = size[0] * size[1] * size[2];
  return filled([&](std::size_t, std::size_t lane) {
    Word index = (lane == kLastLane ? lanes - 1 : lane == kNextRow ? size[0] : lane) % lanes;
    for (std::size_t i = 0; i < dimension; ++i) index /= size[i];
    return index % size.at(dimension);
  });
}

// Groups away from the edge, where most of them lie.
LaneValue LaneValue::group_id(const LaunchShape& shape, std::size_t dimension) {
  const Word groups = std::max<Word>(shape.lanes.at(dimension) / shape.group[dimension], 1);
  return {{1 % groups, 2 % groups}, groups > 1};
}

LaneValue LaneValue::place_in_warp() {
  return filled(
      [](std::size_t, std::size_t lane) { return lane == kLastLane ? kWarp - 1 : lane % kWarp; });
}

LaneValue LaneValue::opaque(std::uint64_t seed, std::span<const LaneValue> operands) {
  if (!std::all_of(operands.begin(), operands.end(), std::mem_fn(&LaneValue::is_uniform)))
    return {};
  return {made_up(seed).uniform_,
          std::any_of(operands.begin(), operands.end(), std::mem_fn(&LaneValue::varies_by_group))};
}

LaneValue operator+(const LaneValue& a, const LaneValue& b) {
  return LaneValue::map(std::plus(), a, b);
}

LaneValue operator*(const LaneValue& a, const LaneValue& b) {
  return LaneValue::map(std::multiplies(), a, b);
}

}  // namespace warpglass::analysis::lanes
