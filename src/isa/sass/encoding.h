// Instructions as bits: the fields that we edit, and the few instructions that we write.
#pragma once

#include <cstdint>
#include <optional>

#include "isa/sass/generation.h"

namespace warpglass::sass {

inline constexpr std::uint32_t kInstructionBytes = 16;
inline constexpr std::uint32_t kLanesInWarp = 32;

// A lane's own register. One that holds 64 bits is an even one and the next.
enum class Reg : std::uint8_t { stack = 1, zero = 255 };
// A uniform register: one value for the whole warp, even while its lanes have diverged.
enum class UReg : std::uint8_t { zero = 63 };

template <typename Register>
Register high_half(Register low) {
  return static_cast<Register>(static_cast<int>(low) + 1);
}

// Uniform instructions read the same bits as a uniform predicate.
struct Pred {
  static constexpr std::uint8_t kTrue = 7;

  std::uint8_t index = kTrue;
  bool negated = false;

  Pred operator!() const { return {index, !negated}; }
  bool is_always() const { return index == kTrue && !negated; }
  bool is_never() const { return index == kTrue && negated; }
};

// The hardware does not check dependencies. Each instruction says how many cycles must pass before
// the next, and one of varying latency signals a scoreboard that its users wait for.
enum class Scoreboard : std::uint8_t { a, b, c, none = 7 };
inline constexpr std::uint8_t kAllScoreboards = 0x3f;

// Cycles from an instruction of fixed latency to the first that may use its result.
inline constexpr int kLaneLatency = 6;
inline constexpr int kUniformLatency = 6;
inline constexpr int kUniformToLaneLatency = 12;
inline constexpr int kGuardLatency = 13;
inline constexpr int kLongestStall = 15;

struct Word {
  std::uint64_t low = 0;
  std::uint64_t high = 0;

  std::uint64_t get(int first, int size) const;
  Word with(int first, int size, std::uint64_t value) const;

  std::uint64_t opcode() const { return get(0, 12); }
  Pred guard() const;
  // The second predicate that a jump or exit may test.
  Pred condition() const;
  std::uint8_t awaited() const;
  int stall_cycles() const;
  Scoreboard result_scoreboard() const;
  Scoreboard read_scoreboard() const;
  bool signals_any() const;

  Word when(Pred guard) const;
  Word and_when(Pred condition) const;
  Word stall(int cycles) const;
  Word after(std::uint8_t scoreboards) const;
  Word after(Scoreboard scoreboard) const;
  Word signals_result(Scoreboard scoreboard) const;
  Word signals_read(Scoreboard scoreboard) const;
  // Drops the promise that the next instruction reads the same operands.
  Word without_reuse() const;

  // For instructions with a relative target: its distance from the next instruction, in bytes.
  std::optional<std::int64_t> distance(const Generation& generation) const;
  Word with_distance(const Generation& generation, std::int64_t bytes) const;
};

enum class Special : std::uint8_t {
  lane = 0,
  place = 3,               // Bits 8 and up are the warp's slot on its core.
  lane_in_group_x = 0x21,  // y and z follow each of these two.
  group_x = 0x25,
  lanes_below = 0x39,
  core_id = 0x43,
};
enum class Comparison : std::uint8_t { less = 1, equal = 2, at_most = 3, unequal = 5 };

inline constexpr std::uint32_t kFirstByte = 0x8880;

// These have the bits and latencies of sm_90, and Assembler::emit ports them to other generations.
// Each comes with a stall of two cycles, which suffices unless the next depends on it.
namespace op {

Word nop();
Word mov(Reg to, std::uint32_t value);
Word mov(Reg to, UReg from);
Word mov_wide(Reg to, UReg from);
// Before sm_100.
Word mov_argument(Reg to, std::uint32_t bank_offset);
Word add(Reg to, Reg a, std::uint32_t b);
Word add(Reg to, Reg a, Reg b);
Word bit_and(Reg to, Reg a, std::uint32_t b);
Word bit_and(Reg to, Reg a, Reg b);
Word bit_or(Reg to, Reg a, Reg b);
Word shift_right(Reg to, Reg a, std::uint32_t bits);
Word shift_right_signed(Reg to, Reg a, std::uint32_t bits);
Word rotate_right(Reg to, Reg a, std::uint32_t bits);
// `to` = a * b + c.
Word multiply_add(Reg to, Reg a, std::uint32_t b, Reg c);
Word multiply_add(Reg to, Reg a, Reg b, Reg c);
// A byte below 128 of the 64-bit `pair`. `selector` is kFirstByte plus the number of the byte.
Word pick_byte(Reg to, Reg pair, Reg selector);
Word pick_byte(Reg to, Reg pair, std::uint32_t selector);
// 64-bit `sum` += a * b.
Word multiply_add_wide(Reg sum, Reg a, std::uint32_t b);
Word multiply_add_wide(Reg sum, Reg a, Reg b);
Word multiply_add_wide_signed(Reg sum, Reg a, std::uint32_t b);
// Unsigned. With Word::and_when, the result is true only where that predicate is too.
Word compare(Pred to, Reg a, Comparison comparison, std::uint32_t b);
Word compare(Pred to, Reg a, Comparison comparison, Reg b);
Word copy_predicate(Pred to, Pred from);
Word test_common_bits(Pred to, Reg a, Reg b);
Word test_nonzero_wide(Pred to, Reg a);
Word save_predicate(Reg to, Pred from);
Word restore_predicate(Pred to, Reg from);
Word copy_uniform_predicate(Pred to, Pred uniform_from);
Word ballot(Reg to, Pred condition);
Word all_lanes_pass(Pred to, Pred condition);
Word any_lane_passes(Pred to, Pred condition);
Word all_lanes_agree(Pred to, Pred condition);
// These come with a stall long enough for the next instruction to use the result.
Word read_clock(Reg to);
Word read_clock_wide(Reg to);
// True in one active lane.
Word elect(Pred to);

Word mov(UReg to, std::uint32_t value);
// Takes kGuardLatency.
Word mov(UReg to, Reg from);
Word add(UReg to, UReg a, std::uint32_t b);
// `sum` += a * b.
Word multiply_add(UReg sum, UReg a, std::uint32_t b);
Word clear_wide(UReg to);
// 64-bit `sum` += a.
Word add_wide(UReg sum, UReg a);
// 64-bit `sum` += a * b, which are signed.
Word multiply_add_wide_signed(UReg sum, UReg a, UReg b);
Word count_bits(UReg to, UReg from);
// The mask of the active lanes for which `condition` holds.
Word ballot(UReg to, Pred condition);
Word vote_all(Pred uniform_to, Pred condition);
Word vote_equal(Pred uniform_to, Pred condition);
Word test_all_bits(Pred uniform_to, UReg a);
Word set_uniform_predicate(Pred uniform_to, bool value);

// These need a scoreboard.
Word count_bits(Reg to, Reg from);
Word read_special(Reg to, Special from);
Word read_clock(UReg to);
Word highest_bit(Reg to, Reg from);
Word read_lane(Reg to, Reg from, Reg lane);
Word load_argument(Reg to, std::uint32_t bank_offset);
Word load_argument_wide(Reg to, std::uint32_t bank_offset);
Word sum_over_lanes(UReg to, Reg from);
Word atomic_add_wide(Reg address, std::uint32_t offset, Reg value);
Word atomic_add_wide(UReg address, std::uint32_t offset, Reg value);
Word fetch_and_add_wide(Reg old, Reg address, std::uint32_t offset, Reg value);
Word load(Reg to, Reg address, std::uint32_t offset);
Word store(Reg address, std::uint32_t offset, Reg value);
Word store_wide(Reg address, std::uint32_t offset, Reg value);
Word store_four(Reg address, std::uint32_t offset, Reg values);
// At `offset` bytes from the top of the lane's stack.
Word store_on_stack(std::int32_t offset, Reg value);
Word load_from_stack(Reg to, std::int32_t offset);

// These are given their targets by the assembler.
Word branch();
// All active lanes jump if any passes the guard.
Word branch_if_any();
Word branch_if_uniform(Pred uniform_condition);
Word begin_convergence(std::uint8_t barrier);

Word converge(std::uint8_t barrier);
Word exit();

}  // namespace op
}  // namespace warpglass::sass
