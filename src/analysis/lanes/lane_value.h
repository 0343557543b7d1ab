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
    Held held{{}, (values.varies_by_group() || ...)};
    for (std::size_t i = 0; i < held.words.size(); ++i) {
      held.words[i] = static_cast<Word>(operation(values.held_->words[i]...));
    }
    return LaneValue(held);
  }

  bool is_known() const { return held_ != nullptr; }
  bool is_uniform() const;
  bool is_made_up() const;  // Uniform, and not the same in both worlds.
  bool varies_by_group() const { return is_known() && held_->varies_by_group; }
  // It must be known.
  Word at(std::size_t world, std::size_t lane) const { return held_->words[world * kLanes + lane]; }

 private:
  struct Held {
    std::array<Word, kWorlds * kLanes> words{};
    bool varies_by_group = false;
  };

  explicit LaneValue(const Held& held) : held_(std::make_shared<const Held>(held)) {}
  static Held filled(const auto& word_of);

  std::shared_ptr<const Held> held_;
};

LaneValue operator+(const LaneValue& a, const LaneValue& b);
LaneValue operator*(const LaneValue& a, const LaneValue& b);

// A made-up number may stand for a size or an offset, but tells nothing as a mask, a shift or a
// reciprocal: it would erase how `value` varies.
inline bool would_scramble(const LaneValue& value, const LaneValue& by) {
  return by.is_made_up() && !value.is_uniform();
}

}  // namespace warpglass::analysis::lanes
