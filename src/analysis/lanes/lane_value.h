// What the lanes of one warp hold, worked out from the code alone.
//
// What the code does not tell, such as an argument, gets a large made-up number. Everything is
// computed in two worlds with different such numbers, so what comes out alike in both does not
// depend on them.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>

#include "warpglass/launch.h"

namespace warpglass::analysis::lanes {

inline constexpr std::size_t kWarp = 32;
// Besides the group's first warp, these lanes are followed.
inline constexpr std::size_t kNextRow = kWarp;  // (0, 1, 0), if there is one.
inline constexpr std::size_t kLastLane = kWarp + 1;
inline constexpr std::size_t kLanes = kWarp + 2;
inline constexpr std::size_t kWorlds = 2;

using Word = std::uint64_t;

class LaneValue {
 public:
  // Unknown: it may differ from lane to lane in any way.
  LaneValue() = default;

  static LaneValue constant(Word value);
  // The same in all lanes, but not known. Equal seeds give equal values.
  static LaneValue made_up(std::uint64_t seed);
  static LaneValue lane_id(const LaunchShape& shape, std::size_t dimension);
  static LaneValue group_id(const LaunchShape& shape, std::size_t dimension);
  static LaneValue place_in_warp();
  // The result of an operation that is not followed.
  static LaneValue opaque(std::uint64_t seed, std::span<const LaneValue> operands);

  // Lane by lane. Unknown if any operand is.
  template <typename... Values>
  static LaneValue map(const auto& operation, const Values&... values) {
    if ((!values.is_known() || ...)) return {};
    const bool by_group = (values.varies_by_group() || ...);
    const auto word_of = [&](std::size_t world, std::size_t lane) {
      return static_cast<Word>(operation(values.at(world, lane)...));
    };
    if ((values.is_uniform() && ...)) return {{word_of(0, 0), word_of(1, 0)}, by_group};
    return filled(word_of, by_group);
  }

  bool is_known() const { return is_known_; }
  bool is_uniform() const { return is_known_ && by_lane_ == nullptr; }
  bool is_made_up() const { return is_uniform() && uniform_[0] != uniform_[1]; }
  bool varies_by_group() const { return varies_by_group_; }
  // It must be known.
  Word at(std::size_t world, std::size_t lane) const {
    return by_lane_ != nullptr ? (*by_lane_)[world * kLanes + lane] : uniform_[world];
  }

 private:
  using ByLane = std::array<Word, kWorlds * kLanes>;

  LaneValue(const std::array<Word, kWorlds>& uniform, bool by_group)
      : uniform_(uniform), is_known_(true), varies_by_group_(by_group) {}
  static LaneValue of_lanes(const ByLane& words, bool by_group);
  static LaneValue filled(const auto& word_of, bool by_group = false) {
    ByLane words{};
    for (std::size_t world = 0; world < kWorlds; ++world) {
      for (std::size_t lane = 0; lane < kLanes; ++lane)
        words[world * kLanes + lane] = word_of(world, lane);
    }
    return of_lanes(words, by_group);
  }

  // Most values are uniform, and need no memory of their own.
  std::array<Word, kWorlds> uniform_{};
  std::shared_ptr<const ByLane> by_lane_;
  bool is_known_ = false;
  bool varies_by_group_ = false;
};

LaneValue operator+(const LaneValue& a, const LaneValue& b);
LaneValue operator*(const LaneValue& a, const LaneValue& b);

// A made-up number may stand for a size or an offset, but tells nothing as a mask, a shift or a
// reciprocal: it would erase how `value` varies.
inline bool would_scramble(const LaneValue& value, const LaneValue& by) {
  return by.is_made_up() && !value.is_uniform();
}

}  // namespace warpglass::analysis::lanes
