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

LaneValue::Held LaneValue::filled(const auto& word_of) {
  Held held;
  for (std::size_t i = 0; i < held.words.size(); ++i)
    held.words[i] = word_of(i / kLanes, i % kLanes);
  return held;
}

LaneValue LaneValue::constant(Word value) {
  return LaneValue(filled([&](std::size_t, std::size_t) { return value; }));
}

LaneValue LaneValue::made_up(std::uint64_t seed) {
  return LaneValue(
      filled([&](std::size_t world, std::size_t) { return made_up_word(seed, world); }));
}

LaneValue LaneValue::lane_id(const LaunchShape& shape, std::size_t dimension) {
  const std::array<Word, 3> size{shape.group[0], shape.group[1], shape.group[2]};
  const Word lanes = size[0] * size[1] * size[2];
  return LaneValue(filled([&](std::size_t, std::size_t lane) {
    Word index = (lane == kLastLane ? lanes - 1 : lane == kNextRow ? size[0] : lane) % lanes;
    for (std::size_t i = 0; i < dimension; ++i) index /= size[i];
    return index % size.at(dimension);
  }));
}

// Groups away from the edge, where most of them lie.
LaneValue LaneValue::group_id(const LaunchShape& shape, std::size_t dimension) {
  const Word groups = std::max<Word>(shape.lanes.at(dimension) / shape.group[dimension], 1);
  Held held = filled([&](std::size_t world, std::size_t) { return (world + 1) % groups; });
  held.varies_by_group = groups > 1;
  return LaneValue(held);
}

LaneValue LaneValue::place_in_warp() {
  return LaneValue(filled(
      [](std::size_t, std::size_t lane) { return lane == kLastLane ? kWarp - 1 : lane % kWarp; }));
}

LaneValue LaneValue::opaque(std::uint64_t seed, std::span<const LaneValue> operands) {
  if (!std::all_of(operands.begin(), operands.end(), std::mem_fn(&LaneValue::is_uniform)))
    return {};
  Held held = *made_up(seed).held_;
  held.varies_by_group =
      std::any_of(operands.begin(), operands.end(), std::mem_fn(&LaneValue::varies_by_group));
  return LaneValue(held);
}

bool LaneValue::is_uniform() const {
  if (!is_known()) return false;
  for (std::size_t i = 0; i < held_->words.size(); ++i) {
    if (held_->words[i] != at(i / kLanes, 0)) return false;
  }
  return true;
}

bool LaneValue::is_made_up() const {
  return is_uniform() && at(0, 0) != at(1, 0);
}

LaneValue operator+(const LaneValue& a, const LaneValue& b) {
  return LaneValue::map(std::plus(), a, b);
}

LaneValue operator*(const LaneValue& a, const LaneValue& b) {
  return LaneValue::map(std::multiplies(), a, b);
}

}  // namespace warpglass::analysis::lanes
