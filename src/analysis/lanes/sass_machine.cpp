// Follows the integer instructions that compilers make addresses with. Registers hold 32 bits, and
// carries are left out: the low half of an address tells how a warp's lanes lie.

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>

#include "analysis/lanes/machine.h"
#include "base/text.h"

namespace warpglass::analysis::lanes {
namespace {

using base::contains;
using Text = std::string_view;
using U32 = std::uint32_t;

constexpr Word kInstructionSeeds = Word{1} << 32;  // Those below are places in constant banks.

std::optional<Word> number_in(Text text) {
  const bool is_negative = text.starts_with('-');
  if (is_negative) text.remove_prefix(1);
  const bool is_hex = text.starts_with("0x");
  if (is_hex) text.remove_prefix(2);
  Word number = 0;
  if (std::from_chars(text.begin(), text.end(), number, is_hex ? 16 : 10).ec != std::errc())
    return {};
  return is_negative ? -number : number;
}

// Lane registers, then uniform ones, then predicates and uniform predicates.
using Register = std::size_t;
constexpr Register kFirstPredicate = 512;
constexpr Register kRegisters = kFirstPredicate + 16;

std::optional<Register> register_in(Text text) {
  const bool is_uniform = text.starts_with('U');
  if (is_uniform) text.remove_prefix(1);
  const bool is_predicate = text.starts_with('P');
  if (!is_predicate && !text.starts_with('R')) return {};
  const Word bank = is_predicate ? 8 : 256;
  const std::optional<Word> index = number_in(text.substr(1));
  if (!index || *index >= bank) return {};
  return (is_predicate ? kFirstPredicate : 0) + (is_uniform ? bank : 0) + *index;
}

bool is_predicate(Text text) {
  if (text.starts_with('!')) text.remove_prefix(1);
  return text == "PT" || text == "UPT" || register_in(text) >= kFirstPredicate;
}

struct Statement {
  Text guard;              // Empty if there is none.
  std::vector<Text> name;  // The opcode, then its modifiers.
  std::vector<Text> results;
  std::vector<Text> sources;

  explicit Statement(const Instruction& instruction) {
    Text text = instruction.text;
    const auto word = [&] {
      const Text first = text.substr(0, text.find(' '));
      text = base::trim(text.substr(first.size()));
      return first;
    };
    if (text.starts_with('@')) guard = word().substr(1);
    name = base::split(word(), '.');
    // The uniform forms compute the same.
    if (name[0].starts_with('U')) name[0].remove_prefix(1);
    sources = base::split(text, ',');
    for (Text& operand : sources) operand = base::trim(operand);
    if (instruction.op_class != OpClass::control && instruction.op_class != OpClass::barrier) {
      take_results();
    }
  }

  bool is(auto... opcodes) const { return ((name[0] == opcodes) || ...); }
  bool has(Text modifier) const { return std::ranges::count(name, modifier) > 0; }

 private:
  // Predicates may come before and after the one register that is written.
  void take_results() {
    auto end = std::find_if_not(sources.begin(), sources.end(), is_predicate);
    const bool sets_predicates = name[0].ends_with("SETP") || is("PLOP3", "FCHK");
    if (sets_predicates) {
      end = std::min(end, sources.begin() + std::min<std::ptrdiff_t>(2, std::ssize(sources)));
    } else if (end != sources.end() && !contains(*end, "[")) {
      end = std::find_if_not(end + 1, sources.end(), is_predicate);
    }
    results.assign(sources.begin(), end);
    sources.erase(sources.begin(), end);
  }
};

Word extended(Word word, bool is_unsigned) {
  return is_unsigned ? static_cast<U32>(word) : static_cast<Word>(static_cast<std::int32_t>(word));
}

Word pair_of(Word low, Word high) {
  return high << 32 | static_cast<U32>(low);
}

Word choose(Word a, Word b, Word is_first) {
  return is_first != 0 ? a : b;
}

Word half_bits(Text text) {
  double number = 0;
  std::from_chars(text.begin(), text.end(), number);
  if (!std::isfinite(number)) return 0;
  const int exponent = std::max(number == 0 ? -14 : std::ilogb(number), -14);
  // A normal number's leading bit adds the last 1 to its exponent.
  const auto digits = static_cast<Word>(std::ldexp(std::abs(number), 10 - exponent));
  return (std::signbit(number) ? 0x8000 : 0) + (static_cast<Word>(exponent + 14) << 10) + digits;
}

Word look_up(Word a, Word b, Word c, Word table) {
  Word result = 0;
  for (unsigned row = 0; row < 8; ++row) {
    if ((table >> row & 1) == 0) continue;
    result |= ((row & 4) != 0 ? a : ~a) & ((row & 2) != 0 ? b : ~b) & ((row & 1) != 0 ? c : ~c);
  }
  return result;
}

// Whether the table computes the OR of some of its inputs, which compilers use to add.
bool is_or(Word table) {
  return table == 0xfe || table == 0xfc || table == 0xfa || table == 0xee;
}

class SassMachine : public Machine {
 public:
  SassMachine(const Kernel& kernel, const LaunchShape& shape)
      : kernel_(kernel),
        shape_(shape),
        sizes_at_(number_in(Text(kernel.isa).substr(3)) >= 100 ? 0x360 : 0) {
    for (const Instruction& instruction : kernel.instructions) {
      const FunctionId function = kernel.blocks[instruction.block].function;
      if (function == 0) continue;
      for (const Text result : Statement(instruction).results) {
        if (const auto target = register_in(result)) written_by_[function].push_back(*target);
      }
    }
  }

  void enter(BlockId block, std::optional<BlockId> from) override {
    std::ranges::fill(registers_, LaneValue());
    guarded_.clear();
    if (!from) return;
    for (const auto& [place, value] : left_[*from]) registers_[place] = value;
    const std::optional<FunctionId> callee = kernel_.blocks[*from].callee;
    if (!callee || callee == kernel_.blocks[block].function) return;
    for (const Register target : written_by_[*callee]) registers_[target] = {};
  }

  LaneValue run(const Instruction& instruction) override {
    const Statement statement(instruction);
    guard_ = statement.guard;
    seed_ = kInstructionSeeds + instruction.id;
    LaneValue address;
    std::vector<LaneValue> sources;
    sources.reserve(statement.sources.size());
    for (const Text source : statement.sources) {
      sources.push_back(read(source));
      if (source.ends_with(']')) address = sources.back();
    }
    const std::optional<LaneValue> followed = follow(statement, sources);
    // Each lane has its own stack and its own turn at an atomic.
    const bool is_own = instruction.op_class == OpClass::atomic || statement.is("LDL", "LDSM");
    const LaneValue rest = is_own ? LaneValue() : LaneValue::opaque(seed_, sources);
    write(statement, instruction, followed.value_or(rest), rest);
    return address;
  }

  std::optional<Choice> leave(BlockId block) override {
    auto& known = left_[block];
    known.clear();
    for (Register place = 0; place < kRegisters; ++place) {
      if (registers_[place].is_known()) known.emplace_back(place, registers_[place]);
    }
    return std::nullopt;
  }

 private:
  using Registers = std::vector<LaneValue>;

  LaneValue read_constant(Word bank, const LaneValue& offset) const {
    if (!offset.is_uniform() || offset.is_made_up()) return LaneValue::opaque(seed_, {&offset, 1});
    const Word place = static_cast<U32>(offset.at(0, 0));
    const Word index = (place - sizes_at_) / 4;
    if (bank != 0 || index >= 6) return LaneValue::made_up(bank << 16 | place);
    const Word group = shape_.group[index % 3];
    return LaneValue::constant(index < 3 ? group : shape_.lanes[index % 3] / group);
  }

  LaneValue read_special(Text name) const {
    const std::size_t dimension = Text("XYZ").find(name.back());
    if (dimension != Text::npos && name.starts_with("SR_TID.")) {
      return LaneValue::lane_id(shape_, dimension);
    }
    if (dimension != Text::npos && name.starts_with("SR_CTAID.")) {
      return LaneValue::group_id(shape_, dimension);
    }
    if (name == "SR_LANEID") return LaneValue::place_in_warp();
    return name == "SR_CgaCtaId" ? LaneValue::constant(0) : LaneValue();
  }

  // "c[0x0][0x210]", "desc[UR4][R2.64+0x10]" or "[R2.X4+UR4]". `word` counts on from it.
  LaneValue read_brackets(Text text, Word word) const {
    const std::size_t open = text.rfind('[');
    LaneValue sum = LaneValue::constant(4 * word);
    for (const Text term :
         base::split(text.substr(open + 1, text.find(']', open) - open - 1), '+')) {
      const std::size_t scale = term.find(".X");
      const Word factor = scale == Text::npos ? 1 : number_in(term.substr(scale + 2)).value_or(1);
      sum = sum + read(term) * LaneValue::constant(factor);
    }
    if (text.starts_with("c[")) return read_constant(number_in(text.substr(2)).value_or(0), sum);
    return LaneValue::map([](Word each) { return static_cast<U32>(each); }, sum);
  }

  LaneValue read_register(Register source) const {
    const auto last = guarded_.find(source);
    return last != guarded_.end() && last->second.first == guard_ ? last->second.second
                                                                  : registers_[source];
  }

  // Lanes that fail a guard keep their old value. Where the code does not tell which those are, the
  // guard is taken to hold; so it is for later instructions with the same guard.
  void write_register(Register target, const LaneValue& value) {
    const LaneValue passes = guard_.empty() ? LaneValue() : read(guard_);
    LaneValue& held = registers_[target];
    guarded_.erase(target);
    if (!passes.is_known() || passes.is_uniform() || !held.is_known()) {
      held = value;
      return;
    }
    guarded_[target] = {guard_, value};
    held = LaneValue::map(choose, value, held, passes);
  }

  // `word` is 1 for the upper half of a pair.
  LaneValue read(Text text, Word word = 0) const {
    if (const std::optional<Word> number = number_in(text))
      return LaneValue::constant(*number >> 32 * word);
    if (text.empty()) return LaneValue::constant(0);
    if (const char sign = text.front(); contains("-~!|", Text(&sign, 1))) {
      const auto apply = [&](Word x) {
        return sign == '-' ? -x : sign == '~' ? ~x : sign == '!' ? x ^ 1 : x;
      };
      return LaneValue::map(apply, read(text.substr(1), word));
    }
    if (contains(text, "[")) return read_brackets(text, word);
    if (text.starts_with("SR_")) return read_special(text);
    if (const auto source = register_in(text)) return read_register((*source + word) % kRegisters);
    return LaneValue::constant(text.ends_with("PT") ? 1 : 0);
  }

  void write(const Statement& statement, const Instruction& instruction, const LaneValue& value,
             const LaneValue& rest) {
    const bool is_pair = statement.has("WIDE") || statement.has("64") || statement.is("CS2R") ||
                         instruction.type == DataType::f64;
    const std::size_t words = statement.has("128") ? 4 : is_pair && !statement.has("32") ? 2 : 1;
    const bool copies = statement.is("LDC", "LDCU", "MOV", "CS2R") && !statement.sources.empty();
    Registers parts{value};
    for (Word word = 1; word < words; ++word) {
      parts.push_back(copies ? read(statement.sources[0], word)
                      : statement.has("WIDE")
                          ? LaneValue::map([](Word x) { return x >> 32; }, value)
                          : rest);
    }
    for (std::size_t i = 0; i < statement.results.size(); ++i) {
      const std::optional<Register> target = register_in(statement.results[i]);
      if (!target) continue;
      if (*target >= kFirstPredicate) {
        // A carry counts as none.
        const bool is_carry = instruction.op_class == OpClass::integer && !statement.is("LOP3");
        registers_[*target] = statement.is("ISETP") && i == 0 ? value
                              : is_carry                      ? LaneValue::constant(0)
                                                              : truth_of(rest);
        continue;
      }
      for (std::size_t word = 0; word < words; ++word) write_register(*target + word, parts[word]);
    }
  }

  static LaneValue truth_of(const LaneValue& value) {
    return LaneValue::map([](Word x) { return x != 0; }, value);
  }

  // Empty for an instruction that is not followed.
  std::optional<LaneValue> follow(const Statement& statement, const Registers& in) const {
    const bool is_unsigned = statement.has("U32") || statement.has("U64");
    const auto pick = [&](Word a, Word b, Word wants_less) {
      const auto ordered = [&](Word x) {
        return static_cast<std::int64_t>(extended(x, is_unsigned));
      };
      return (ordered(a) < ordered(b)) == (wants_less != 0) ? a : b;
    };
    if (in.empty()) return std::nullopt;
    if (statement.is("MOV", "LDC", "LDCU", "S2R", "S2UR", "CS2R", "R2UR", "IABS")) return in[0];
    if (in.size() < 2) return std::nullopt;
    if (statement.is("IADD", "VIADD")) return in[0] + in[1];
    if (statement.is("IMUL")) return in[0] * in[1];
    if (statement.is("SGXT")) return in[0];
    if (in.size() < 3) return std::nullopt;
    if (statement.is("IADD3")) return in[0] + in[1] + in[2];
    if (statement.is("IMAD")) return multiply_add(statement, in, is_unsigned);
    if (statement.is("LEA")) return shift_add(statement, in);
    if (statement.is("SHF")) return funnel_shift(statement, in, is_unsigned);
    if (statement.is("ISETP")) return compare(statement, in, is_unsigned);
    if (statement.is("IMNMX", "VIMNMX")) return LaneValue::map(pick, in[0], in[1], in[2]);
    if (statement.is("SEL")) return LaneValue::map(choose, in[0], in[1], in[2]);
    if (in.size() < 4) return std::nullopt;
    if (statement.is("VIADDMNMX")) return LaneValue::map(pick, in[0] + in[1], in[2], in[3]);
    // Compilers make small constants as 0 * 0 + two halves.
    if (statement.is("HFMA2") && statement.sources[0] == "-RZ" && statement.sources[1] == "RZ") {
      return LaneValue::constant(half_bits(statement.sources[2]) << 16 |
                                 half_bits(statement.sources[3]));
    }
    if (!statement.is("LOP3")) return std::nullopt;
    const LaneValue all = in[0] + in[1] + in[2];
    const auto scrambles = [&](const LaneValue& each) { return would_scramble(all, each); };
    const bool adds = in[3].is_known() && is_or(in[3].at(0, 0));
    if (!adds && std::any_of(in.begin(), in.begin() + 3, scrambles)) return LaneValue();
    return LaneValue::map(look_up, in[0], in[1], in[2], in[3]);
  }

  std::optional<LaneValue> multiply_add(const Statement& statement, const Registers& in,
                                        bool is_unsigned) const {
    const bool is_high = statement.has("HI");
    if (!is_high && !statement.has("WIDE")) return in[0] * in[1] + in[2];
    if (is_high && (in[0].is_made_up() || in[1].is_made_up())) return std::nullopt;
    // The upper half of a pointer does not matter to the lower half of the sum.
    const LaneValue upper = read(statement.sources[2], 1);
    return LaneValue::map(
        [&](Word a, Word b, Word low, Word high) {
          const Word sum = extended(a, is_unsigned) * extended(b, is_unsigned) + pair_of(low, high);
          return is_high ? sum >> 32 : sum;
        },
        in[0], in[1], in[2], upper.is_known() ? upper : LaneValue::constant(0));
  }

  static LaneValue shift_add(const Statement& statement, const Registers& in) {
    if (!statement.has("HI")) {
      return LaneValue::map([](Word a, Word b, Word by) { return (a << by % 32) + b; }, in[0],
                            in[1], in[2]);
    }
    const auto upper = [](Word whole, Word b, Word by) { return (whole << by % 32 >> 32) + b; };
    if (statement.has("SX32")) {
      const auto widen = [](Word a) { return extended(a, false); };
      return LaneValue::map(upper, LaneValue::map(widen, in[0]), in[1], in[2]);
    }
    if (in.size() < 4) return {};
    return LaneValue::map(upper, LaneValue::map(pair_of, in[0], in[2]), in[1], in[3]);
  }

  static std::optional<LaneValue> funnel_shift(const Statement& statement, const Registers& in,
                                               bool is_unsigned) {
    if (in[1].is_made_up()) return std::nullopt;
    const bool is_left = statement.has("L");
    const Word half = statement.has("HI") ? 32 : 0;
    return LaneValue::map(
        [&](Word low, Word by, Word high) {
          const Word whole = pair_of(low, high);
          const auto with_sign = static_cast<Word>(static_cast<std::int64_t>(whole) >> by % 64);
          return (is_left ? whole << by % 64 : is_unsigned ? whole >> by % 64 : with_sign) >> half;
        },
        in[0], in[1], in[2]);
  }

  static std::optional<LaneValue> compare(const Statement& statement, const Registers& in,
                                          bool is_unsigned) {
    if (statement.has("EX") || statement.has("XOR")) return std::nullopt;
    const bool if_less = statement.has("LT") || statement.has("LE") || statement.has("NE");
    const bool if_equal = statement.has("EQ") || statement.has("LE") || statement.has("GE");
    const bool if_more = statement.has("GT") || statement.has("GE") || statement.has("NE");
    const bool is_either = statement.has("OR");
    return LaneValue::map(
        [&](Word a, Word b, Word other) {
          const auto gap =
              static_cast<std::int64_t>(extended(a, is_unsigned) - extended(b, is_unsigned));
          const bool holds = gap < 0 ? if_less : gap == 0 ? if_equal : if_more;
          return is_either ? holds || other != 0 : holds && other != 0;
        },
        in[0], in[1], in[2]);
  }

  const Kernel& kernel_;
  LaunchShape shape_;
  Word sizes_at_;  // Where bank 0 has the group's and the grid's sizes.
  Word seed_ = 0;
  Text guard_;
  std::map<Register, std::pair<Text, LaneValue>> guarded_;
  Registers registers_{kRegisters};
  std::map<BlockId, std::vector<std::pair<Register, LaneValue>>> left_;  // The known ones.
  std::map<FunctionId, std::vector<Register>> written_by_;
};

}  // namespace

std::unique_ptr<Machine> sass_machine(const Kernel& kernel, const LaunchShape& shape) {
  return std::make_unique<SassMachine>(kernel, shape);
}

}  // namespace warpglass::analysis::lanes
