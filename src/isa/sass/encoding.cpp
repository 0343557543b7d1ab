#include "isa/sass/encoding.h"

#include "base/error.h"

namespace warpglass::sass {
namespace {

__extension__ using Bits = unsigned __int128;

constexpr int kStall = 105;
constexpr int kKeepsIssuing = 109;
constexpr int kResultScoreboard = 110;
constexpr int kReadScoreboard = 113;
constexpr int kAwaited = 116;
constexpr int kReuse = 122;
constexpr int kClockLatency = 11;

enum class TargetField { none, split, words, short_words, bytes };

TargetField target_field(const Word& word, const Generation& generation) {
  const bool splits = generation.encoding >= Encoding::hopper;
  switch (word.opcode()) {
    case 0x348:  // WARPSYNC with a register
    case 0x948:  // WARPSYNC
      // The bit is .COLLECTIVE from sm_90, and .EXCLUSIVE before.
      return splits && word.get(86, 1) != 0 ? TargetField::split : TargetField::none;
    case 0x344:  // CALL.REL with a register
    case 0x547:  // BRA on a uniform predicate
    case 0x944:  // CALL.REL
    case 0x947:  // BRA
    case 0x949:  // BRX
    case 0x950:  // RET
    case 0x958:  // BRXU
      return splits ? TargetField::split : TargetField::words;
    case 0x945:  // BSSY
      return TargetField::short_words;
    case 0x94e:  // LEPC, from sm_90
      return TargetField::bytes;
    default:
      return TargetField::none;
  }
}

std::int64_t sign_extended(std::uint64_t value, int size) {
  return static_cast<std::int64_t>(value << (64 - size)) >> (64 - size);
}

// An instruction being put together. `modifiers` are bits 64 and up, with unused operands set to
// the zero register or the true predicate.
class Builder {
 public:
  Builder(std::uint64_t opcode, std::uint64_t modifiers)
      : word_(Word{opcode, modifiers}
                  .when({})
                  .stall(2)
                  .signals_result(Scoreboard::none)
                  .signals_read(Scoreboard::none)) {}

  Builder to(auto reg) const { return field(16, 8, reg); }
  Builder a(auto reg) const { return field(24, 8, reg); }
  Builder b(auto operand) const { return field(32, 32, operand); }
  Builder c(auto reg) const { return field(64, 8, reg); }
  Builder sets(Pred predicate) const { return field(81, 3, predicate.index); }
  Word tests(Pred predicate) const { return word_.and_when(predicate); }
  Builder field(int first, int size, auto value) const {
    Builder changed = *this;
    changed.word_ = word_.with(first, size, static_cast<std::uint64_t>(value));
    return changed;
  }

  operator Word() const { return word_; }

 private:
  Word word_;
};

Word control(std::uint64_t opcode, std::uint8_t barrier = 0) {
  return Word(Builder(opcode, 0x03800000).to(barrier)).stall(5).with(kKeepsIssuing, 1, 1);
}

}  // namespace

std::uint64_t Word::get(int first, int size) const {
  return static_cast<std::uint64_t>((Bits{high} << 64 | low) >> first & ((Bits{1} << size) - 1));
}

Word Word::with(int first, int size, std::uint64_t value) const {
  const Bits mask = ((Bits{1} << size) - 1) << first;
  const Bits bits = ((Bits{high} << 64 | low) & ~mask) | (Bits{value} << first & mask);
  return {static_cast<std::uint64_t>(bits), static_cast<std::uint64_t>(bits >> 64)};
}

Pred Word::guard() const {
  return {static_cast<std::uint8_t>(get(12, 3)), get(15, 1) != 0};
}
Pred Word::condition() const {
  return {static_cast<std::uint8_t>(get(87, 3)), get(90, 1) != 0};
}
int Word::stall_cycles() const {
  return static_cast<int>(get(kStall, 4));
}
std::uint8_t Word::awaited() const {
  return static_cast<std::uint8_t>(get(kAwaited, 6));
}
Scoreboard Word::result_scoreboard() const {
  return static_cast<Scoreboard>(get(kResultScoreboard, 3));
}
Scoreboard Word::read_scoreboard() const {
  return static_cast<Scoreboard>(get(kReadScoreboard, 3));
}
bool Word::signals_any() const {
  return result_scoreboard() != Scoreboard::none || read_scoreboard() != Scoreboard::none;
}

Word Word::when(Pred guard) const {
  return with(12, 3, guard.index).with(15, 1, guard.negated);
}
Word Word::and_when(Pred condition) const {
  return with(87, 3, condition.index).with(90, 1, condition.negated);
}
Word Word::stall(int cycles) const {
  return with(kStall, 4, cycles).with(kKeepsIssuing, 1, cycles <= 2 ? 1 : 0);
}
Word Word::after(std::uint8_t scoreboards) const {
  return with(kAwaited, 6, awaited() | scoreboards);
}
Word Word::after(Scoreboard scoreboard) const {
  return after(static_cast<std::uint8_t>(1 << static_cast<int>(scoreboard)));
}
Word Word::signals_result(Scoreboard scoreboard) const {
  return with(kResultScoreboard, 3, static_cast<std::uint64_t>(scoreboard));
}
Word Word::signals_read(Scoreboard scoreboard) const {
  return with(kReadScoreboard, 3, static_cast<std::uint64_t>(scoreboard));
}
Word Word::without_reuse() const {
  return with(kReuse, 4, 0);
}

std::optional<std::int64_t> Word::distance(const Generation& generation) const {
  switch (target_field(*this, generation)) {
    case TargetField::split:
      return sign_extended(get(34, 48) << 8 | get(16, 8), 56) * 4;
    case TargetField::words:
      return sign_extended(get(34, 48), 48) * 4;
    case TargetField::short_words:
      return sign_extended(get(34, 30), 30) * 4;
    case TargetField::bytes:
      return sign_extended(get(24, 58), 58);
    case TargetField::none:
      break;
  }
  return std::nullopt;
}

Word Word::with_distance(const Generation& generation, std::int64_t bytes) const {
  const auto words = static_cast<std::uint64_t>(bytes / 4);
  switch (target_field(*this, generation)) {
    case TargetField::split:
      return with(16, 8, words).with(34, 48, words >> 8);
    case TargetField::words:
      return with(34, 48, words);
    case TargetField::short_words:
      return with(34, 30, words);
    case TargetField::bytes:
      return with(24, 58, static_cast<std::uint64_t>(bytes));
    case TargetField::none:
      break;
  }
  throw base::Error("an instruction without a target was given one");
}

namespace op {

Word nop() {
  return Builder(0x918, 0);
}
Word mov(Reg to, std::uint32_t value) {
  return Builder(0x802, 0xf00).to(to).b(value);
}
Word mov(Reg to, UReg from) {
  return Builder(0xc02, 0x08000f00).to(to).b(from);
}
Word mov_wide(Reg to, UReg from) {
  return Builder(0xe25, 0x0f8e00ff).to(to).a(Reg::zero).b(from);
}
Word mov_argument(Reg to, std::uint32_t bank_offset) {
  return Builder(0xa02, 0xf00).to(to).field(38, 16, bank_offset);
}
Word add(Reg to, Reg a, std::uint32_t b) {
  return Builder(0x810, 0x07ffe0ff).to(to).a(a).b(b);
}
Word add(Reg to, Reg a, Reg b) {
  return Builder(0x210, 0x07ffe0ff).to(to).a(a).b(b);
}
Word bit_and(Reg to, Reg a, std::uint32_t b) {
  return Builder(0x812, 0x078ec0ff).to(to).a(a).b(b);
}
Word bit_and(Reg to, Reg a, Reg b) {
  return Builder(0x212, 0x078ec0ff).to(to).a(a).b(b);
}
Word shift_right(Reg to, Reg a, std::uint32_t bits) {
  return Builder(0x819, 0x11600).to(to).a(Reg::zero).b(bits).c(a);
}
Word bit_or(Reg to, Reg a, Reg b) {
  return Builder(0x212, 0x078efcff).to(to).a(a).b(b);
}
Word shift_right_signed(Reg to, Reg a, std::uint32_t bits) {
  return Builder(0x819, 0x11400).to(to).a(Reg::zero).b(bits).c(a);
}
Word rotate_right(Reg to, Reg a, std::uint32_t bits) {
  return Builder(0x819, 0x1e00).to(to).a(a).b(bits).c(a);
}
Word multiply_add(Reg to, Reg a, std::uint32_t b, Reg c) {
  return Builder(0x824, 0x078e0200).to(to).a(a).b(b).c(c);
}
Word multiply_add(Reg to, Reg a, Reg b, Reg c) {
  return Builder(0x224, 0x078e0200).to(to).a(a).b(b).c(c);
}
Word pick_byte(Reg to, Reg pair, Reg selector) {
  return Builder(0x216, 0).to(to).a(pair).b(selector).c(high_half(pair));
}
Word pick_byte(Reg to, Reg pair, std::uint32_t selector) {
  return Builder(0x816, 0).to(to).a(pair).b(selector).c(high_half(pair));
}
Word multiply_add_wide(Reg sum, Reg a, std::uint32_t b) {
  return Builder(0x825, 0x078e0000).to(sum).a(a).b(b).c(sum);
}
Word compare(Pred to, Reg a, Comparison comparison, std::uint32_t b) {
  return Builder(0x80c, 0x03f00070).sets(to).a(a).b(b).field(76, 3, comparison);
}
Word multiply_add_wide(Reg sum, Reg a, Reg b) {
  return Builder(0x225, 0x078e0000).to(sum).a(a).b(b).c(sum);
}
Word multiply_add_wide_signed(Reg sum, Reg a, std::uint32_t b) {
  return Builder(0x825, 0x078e0200).to(sum).a(a).b(b).c(sum);
}
Word compare(Pred to, Reg a, Comparison comparison, Reg b) {
  return Builder(0x20c, 0x03f00070).sets(to).a(a).b(b).field(76, 3, comparison);
}
Word copy_predicate(Pred to, Pred from) {
  return compare(to, Reg::zero, Comparison::equal, Reg::zero).and_when(from);
}
Word test_common_bits(Pred to, Reg a, Reg b) {
  return Builder(0x212, 0x0780c0ff).to(Reg::zero).sets(to).a(a).b(b);
}
Word test_nonzero_wide(Pred to, Reg a) {
  return Builder(0x212, 0x0780fcff).to(Reg::zero).sets(to).a(a).b(high_half(a));
}
Word save_predicate(Reg to, Pred from) {
  return Builder(0x807, 0).to(to).a(Reg::zero).b(1).tests(!from);
}
Word restore_predicate(Pred to, Reg from) {
  return compare(to, from, Comparison::equal, 1);
}
Word copy_uniform_predicate(Pred to, Pred uniform_from) {
  return Builder(0x81c, 0x03f0f008)
      .sets(to)
      .field(68, 3, uniform_from.index)
      .field(71, 1, uniform_from.negated);
}
Word ballot(Reg to, Pred condition) {
  return Builder(0x806, 0x100).to(to).sets({}).tests(condition);
}
Word all_lanes_pass(Pred to, Pred condition) {
  return Builder(0x806, 0).to(Reg::zero).sets(to).tests(condition);
}
Word any_lane_passes(Pred to, Pred condition) {
  return all_lanes_pass(to, condition).with(72, 2, 1);
}
Word all_lanes_agree(Pred to, Pred condition) {
  return all_lanes_pass(to, condition).with(72, 2, 2);
}
Word read_clock(Reg to) {
  return Word(Builder(0x805, 0x5000).to(to)).stall(kClockLatency);
}
Word read_clock_wide(Reg to) {
  return read_clock(to).with(80, 1, 1);
}
Word elect(Pred to) {
  return Builder(0x82f, 0).to(UReg::zero).sets(to).tests({});
}

Word mov(UReg to, std::uint32_t value) {
  return Builder(0x882, 0).to(to).b(value);
}
Word mov(UReg to, Reg from) {
  return Builder(0x2ca, 0).to(to).a(from).sets({});
}
Word add(UReg to, UReg a, std::uint32_t b) {
  return Builder(0x890, 0x0fffe03f).to(to).a(a).b(b);
}
Word multiply_add(UReg sum, UReg a, std::uint32_t b) {
  return Builder(0x8a4, 0x0f8e0000).to(sum).a(a).b(b).c(sum);
}
Word clear_wide(UReg to) {
  return Builder(0x8a5, 0x0f8e003f).to(to).a(UReg::zero);
}
Word add_wide(UReg sum, UReg a) {
  return Builder(0x8a5, 0x0f8e0000).to(sum).a(a).b(1).c(sum);
}
Word multiply_add_wide_signed(UReg sum, UReg a, UReg b) {
  return Builder(0x2a5, 0x0f8e0200).to(sum).a(a).b(b).c(sum);
}
Word count_bits(UReg to, UReg from) {
  return Builder(0x2bf, 0x08000000).to(to).b(from);
}
Word ballot(UReg to, Pred condition) {
  return Builder(0x886, 0x100).to(to).sets({}).tests(condition);
}
Word vote_all(Pred uniform_to, Pred condition) {
  return Builder(0x886, 0).to(UReg::zero).sets(uniform_to).tests(condition);
}
Word vote_equal(Pred uniform_to, Pred condition) {
  return vote_all(uniform_to, condition).with(72, 2, 2);
}
Word test_all_bits(Pred uniform_to, UReg a) {
  return Builder(0x88c, 0x0bf02070).sets(uniform_to).a(a).b(0xffffffff);
}
Word set_uniform_predicate(Pred uniform_to, bool value) {
  return Builder(0x88c, 0x0bf02070).sets(uniform_to).a(UReg::zero).b(value ? 0 : 1);
}

Word count_bits(Reg to, Reg from) {
  return Builder(0x309, 0).to(to).b(from);
}
Word read_special(Reg to, Special from) {
  return Builder(0x919, 0).to(to).field(72, 8, from);
}
Word read_clock(UReg to) {
  return Builder(0x9c3, 0x5000).to(to);
}
Word highest_bit(Reg to, Reg from) {
  return Builder(0x300, 0).to(to).b(from).sets({});
}
Word read_lane(Reg to, Reg from, Reg lane) {
  return Builder(0x589, 0).to(to).a(from).b(lane).field(40, 13, 0x1f).sets({});
}
Word load_argument(Reg to, std::uint32_t bank_offset) {
  return Builder(0xb82, 0x800).to(to).a(Reg::zero).field(38, 16, bank_offset);
}
Word load_argument_wide(Reg to, std::uint32_t bank_offset) {
  return Builder(0xb82, 0xa00).to(to).a(Reg::zero).field(38, 16, bank_offset);
}
Word sum_over_lanes(UReg to, Reg from) {
  return Builder(0x3c4, 0xc000).to(to).a(from);
}
Word atomic_add_wide(Reg address, std::uint32_t offset, Reg value) {
  return Builder(0x98e, 0x0010e500).a(address).b(value).field(40, 24, offset);
}
Word atomic_add_wide(UReg address, std::uint32_t offset, Reg value) {
  return Builder(0x98e, 0x0810e500).a(Reg::zero).b(value).c(address).field(40, 24, offset);
}
Word fetch_and_add_wide(Reg old, Reg address, std::uint32_t offset, Reg value) {
  return Builder(0x3a8, 0x001ee5ff).to(old).a(address).b(value).field(40, 24, offset);
}
Word load(Reg to, Reg address, std::uint32_t offset) {
  return Builder(0x381, 0x001e0900).to(to).a(address).field(40, 24, offset);
}
Word store(Reg address, std::uint32_t offset, Reg value) {
  return Builder(0x386, 0x00100900).a(address).b(value).field(40, 24, offset);
}
Word store_wide(Reg address, std::uint32_t offset, Reg value) {
  return store(address, offset, value).with(73, 3, 5);
}
Word store_four(Reg address, std::uint32_t offset, Reg values) {
  return store(address, offset, values).with(73, 3, 6);
}
Word store_on_stack(std::int32_t offset, Reg value) {
  return Builder(0x387, 0x100800).a(Reg::stack).b(value).field(40, 24, offset);
}
Word load_from_stack(Reg to, std::int32_t offset) {
  return Builder(0x983, 0x100800).to(to).a(Reg::stack).field(40, 24, offset);
}

Word branch() {
  return control(0x947);
}
Word branch_if_any() {
  return branch().with(32, 1, 1).with(84, 1, 1);
}
Word branch_if_uniform(Pred uniform_condition) {
  const Word word = control(0x547).with(32, 1, 1).with(91, 1, 1);
  return word.with(24, 3, uniform_condition.index).with(27, 1, uniform_condition.negated);
}
Word begin_convergence(std::uint8_t barrier) {
  return control(0x945, barrier).stall(1);
}
Word converge(std::uint8_t barrier) {
  return control(0x941, barrier);
}
Word exit() {
  return control(0x94d);
}

}  // namespace op
}  // namespace warpglass::sass
