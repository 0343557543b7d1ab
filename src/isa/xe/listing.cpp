#include "isa/xe/listing.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <cstdlib>
#include <utility>

#include "base/text.h"

namespace warpglass::xe {
namespace {

using base::contains;
using isa::Category;
using isa::Cell;
using Flow = isa::Listed::Flow;
using Words = std::vector<std::string_view>;

constexpr Cell kFirstAccumulator = isa::kFirstScalarCell;
constexpr long kSharedSurface = 0xfe;
// Above any register's number, byte or lane, so that sums and products of those cannot overflow.
constexpr long kLargestSize = 4095;

bool holds(std::string_view text, auto... parts) {
  return (contains(text, parts) || ...);
}

bool is_any(std::string_view word, auto... words) {
  return ((word == words) || ...);
}

// 0 where there is no `label`.
long number_after(std::string_view text, std::string_view label, int base = 10) {
  const std::size_t at = text.find(label);
  if (at == std::string_view::npos) return 0;
  return std::strtol(std::string(text.substr(at + label.size(), 16)).c_str(), nullptr, base);
}

long size_after(std::string_view text, std::string_view label) {
  return std::clamp(number_after(text, label), 0L, kLargestSize);
}

long size_at(const char* digits, char** end) {
  return std::clamp(std::strtol(digits, end, 10), 0L, kLargestSize);
}

// Of "(~f1.0)", "(W&f0.0)" or "(lt)f0.0".
std::optional<Cell> flag_in(std::string_view word) {
  const std::size_t at = word.find('f');
  if (at == std::string_view::npos || word.size() < at + 4 || word[at + 2] != '.')
    return std::nullopt;
  return isa::kFirstFlagCell + (word[at + 1] & 7) * 2 + (word[at + 3] & 1);
}

struct Type {
  std::string_view name;
  DataType type;
  std::uint32_t bytes;
};

constexpr std::array kTypes = std::to_array<Type>({{"d", DataType::i32, 4},
                                                   {"ud", DataType::i32, 4},
                                                   {"f", DataType::f32, 4},
                                                   {"df", DataType::f64, 8},
                                                   {"hf", DataType::f16, 2},
                                                   {"bf", DataType::bf16, 2},
                                                   {"w", DataType::i16, 2},
                                                   {"uw", DataType::i16, 2},
                                                   {"b", DataType::i8, 1},
                                                   {"ub", DataType::i8, 1},
                                                   {"q", DataType::i64, 8},
                                                   {"uq", DataType::i64, 8},
                                                   {"tf32", DataType::tf32, 4}});

const Type& type_of(std::string_view operand) {
  const auto* found =
      std::ranges::find(kTypes, operand.substr(operand.rfind(':') + 1), &Type::name);
  return found != kTypes.end() ? *found : kTypes[0];
}

class ListingReader {
 public:
  explicit ListingReader(std::uint32_t register_bytes) : register_bytes_(register_bytes) {}

  void read(std::string_view line) {
    line = base::trim(line);
    if (line.starts_with("// ")) return read_dependencies(line.substr(3));
    if (!line.starts_with("/* [") || !contains(line, "*/")) return;
    next_.instruction.address = number_after(line, "[", 16);
    read_instruction(line.substr(line.find("*/") + 2));
    listed_.push_back(std::exchange(next_, {}));
  }

  std::vector<isa::Listed> result() && {
    // A break names the loop's last instruction, and its lanes go on after that.
    for (isa::Listed& each : listed_) {
      if (each.instruction.opcode != "break" || !each.target) continue;
      const auto after =
          std::ranges::upper_bound(listed_, *each.target, {},
                                   [](const isa::Listed& one) { return one.instruction.address; });
      if (after != listed_.end()) each.target = after->instruction.address;
    }
    return std::move(listed_);
  }

 private:
  // As in "d:{r4[0-3]}, d-impl:{acc0[0-7]}" and "s0:{r12:2,r15}".
  void read_dependencies(std::string_view line) {
    if (!contains(line, ":{")) return;
    std::vector<Cell>& cells =
        line.starts_with('d') ? next_.operation.writes : next_.operation.reads;
    for (const std::string_view set : base::split(line, '{')) {
      const std::size_t end = set.find('}');
      if (end != std::string_view::npos)
        add_registers(std::string(set.substr(0, end)).c_str(), cells);
    }
  }

  void add_registers(const char* at, std::vector<Cell>& cells) const {
    long start = -1;  // The register's first byte, while that is one of the counted file.
    const auto add = [&](long first, long last) {
      const long end = std::min<long>((start + last) / kCellBytes, isa::kFirstScalarCell - 1);
      for (long cell = (start + first) / kCellBytes; start >= 0 && cell <= end; ++cell)
        cells.push_back(cell);
    };
    for (char* end = nullptr; *at != '\0'; at = *end == '\0' ? end : end + 1) {
      const std::string_view rest(at);
      if (std::isdigit(static_cast<unsigned char>(*at)) != 0) {
        const long first = size_at(at, &end);
        add(first, *end == '-' ? size_at(end + 1, &end) : first);
        continue;
      }
      const std::size_t digits = std::min(rest.find_first_of("0123456789,"), rest.size());
      const long number = size_at(at + digits, &end);
      start = rest.substr(0, digits) == "r" ? number * register_bytes_ : -1;
      if (rest.starts_with("acc")) cells.push_back(kFirstAccumulator + (number & 15));
      if (*end != '[') add(0, (*end == ':' ? size_at(end + 1, &end) : 1) * register_bytes_ - 1);
    }
  }

  void read_instruction(std::string_view line) {
    Instruction& instruction = next_.instruction;
    for (const std::string_view word : base::split(line, ' ')) {
      if (!word.empty()) instruction.text.append(instruction.text.empty() ? "" : " ").append(word);
    }
    const std::string_view text = instruction.text;
    Words words =
        base::split(base::trim(text.substr(0, std::min(text.find('{'), text.find("//")))), ' ');
    const auto take = [&](bool applies) {
      if (!applies) return std::string_view();
      const std::string_view word = words.front();
      words.erase(words.begin());
      return word;
    };
    const std::string_view guard = take(words.size() > 1 && words[0].starts_with('('));
    const std::string_view opcode = take(true);
    const std::string_view size = take(!words.empty() && contains(words[0], "|M"));
    const std::string_view condition =
        take(!words.empty() && words[0].starts_with('(') && flag_in(words[0]));
    instruction.opcode =
        opcode.substr(0, opcode.starts_with("math") ? opcode.size() : opcode.find('.'));
    isa::Operation& operation = next_.operation;
    operation.lanes = static_cast<float>(std::max(size_after(size, "("), 1L));
    if (const auto flag = flag_in(guard)) operation.reads.push_back(*flag);
    if (const auto flag = flag_in(condition)) operation.writes.push_back(*flag);
    next_.is_conditional = flag_in(guard).has_value();
    operation.keeps_some_lanes = next_.is_conditional && instruction.opcode != "sel";
    if (opcode.starts_with("send")) return read_message(opcode, words, contains(guard, "W"));
    if (read_control(words)) return;
    read_arithmetic(opcode, words);
    if (words.size() == 2 || words.size() == 3) read_counting(words, condition);
  }

  void classify(Category category, OpClass op_class) {
    next_.operation.category = category;
    next_.instruction.op_class = op_class;
  }

  bool read_control(const Words& operands) {
    const std::string& opcode = next_.instruction.opcode;
    if (is_any(opcode, "sync", "wait", "nop", "join", "endif")) {
      const bool is_barrier = opcode == "wait" || contains(next_.instruction.text, "sync.bar");
      classify(Category::control, is_barrier ? OpClass::barrier : OpClass::other);
      return true;
    }
    next_.flow = is_any(opcode, "jmpi", "goto", "if", "else", "while", "break", "cont", "halt")
                     ? Flow::jump
                 : is_any(opcode, "call", "calla") ? Flow::call
                 : opcode == "ret"                 ? Flow::ret
                 : opcode == "illegal"             ? Flow::exit
                                                   : Flow::on;
    if (next_.flow == Flow::on) return false;
    classify(Category::control, OpClass::control);
    // Of two labels, the first is where the warp may skip to, and the second where the lanes go on.
    for (const std::string_view operand : operands) {
      const bool wanted = !next_.target || !is_any(opcode, "if", "else");
      if (operand.starts_with('L') && wanted) next_.target = number_after(operand, "L");
    }
    return true;
  }

  void read_arithmetic(std::string_view name, const Words& operands) {
    Instruction& instruction = next_.instruction;
    const std::string& opcode = instruction.opcode;
    if (operands.size() < 2) return classify(Category::control, OpClass::other);
    const Type& result = type_of(operands[0]);
    const Type& source = type_of(operands[opcode.starts_with("dpas") ? operands.size() - 1 : 1]);
    instruction.type = source.type;
    if (opcode.starts_with("dpas")) {
      // Each step of its depth takes 32 bits of each factor.
      instruction.flops =
          2 * size_after(name, ".") * size_after(name, "x") * (kCellBytes / source.bytes);
      return classify(Category::matrix, OpClass::tensor);
    }
    if (opcode.starts_with("math")) return classify(Category::transcendental, OpClass::special);
    if (is_any(opcode, "pln", "line")) return classify(Category::interpolation, OpClass::floating);
    const bool is_float = source.name.ends_with('f');
    const bool converts =
        is_float != result.name.ends_with('f') || (is_float && result.type != source.type);
    classify(Category::alu, is_any(opcode, "cmp", "cmpn", "sel", "csel") ? OpClass::compare
                            : opcode.starts_with("mov")
                                ? (converts ? OpClass::convert : OpClass::move)
                            : is_float ? OpClass::floating
                                       : OpClass::integer);
    if (is_float)
      instruction.flops = is_any(opcode, "mad", "madm", "mac") ? 2
                          : is_any(opcode, "add", "mul")       ? 1
                                                               : 0;
  }

  std::optional<Cell> cell_of(std::string_view operand) const {
    if (!operand.starts_with('r') || operand.starts_with("r[")) return std::nullopt;
    const long byte = size_after(operand, "r") * register_bytes_ +
                      size_after(operand, ".") * type_of(operand).bytes;
    return byte / kCellBytes % isa::kFirstScalarCell;
  }

  void read_counting(const Words& operands, std::string_view condition) {
    const std::string& opcode = next_.instruction.opcode;
    std::optional<std::int32_t> value =
        isa::constant_in(operands.back().substr(0, operands.back().find(':')));
    // Zero is moved as a float, which is shorter.
    if (operands.back() == "0.0:f") value = 0;
    if (opcode == "mov" && next_.instruction.op_class == OpClass::move &&
        operands.back().starts_with('r'))
      value = 0;
    if (!value || (next_.instruction.op_class == OpClass::floating)) return;
    const auto to = cell_of(operands[0]);
    const auto from = cell_of(operands[1]);
    // Compilers add to an even number with `or`.
    if (to && (opcode == "mov" || (from && is_any(opcode, "add", "or"))))
      next_.operation.sum = {*to, from, *value};
    if (opcode != "cmp" || !from || condition.empty()) return;
    if (const auto relation = isa::relation_named(condition.substr(1, 2), false)) {
      next_.operation.comparison = {*from, *relation, *value};
    }
  }

  // The disassembler's comment says what a message does.
  void read_message(std::string_view opcode, const Words& operands, bool is_for_warp) {
    Instruction& instruction = next_.instruction;
    const std::string_view text = instruction.text;
    if (contains(text, "EOT")) next_.flow = Flow::exit;
    if (holds(text, "end of thread", "barrier", "fence", "gtwy")) {
      return classify(Category::control,
                      next_.flow == Flow::exit ? OpClass::control : OpClass::other);
    }
    const AccessKind kind = contains(text, "atomic")        ? AccessKind::atomic
                            : holds(text, "write", "store") ? AccessKind::store
                                                            : AccessKind::load;
    const bool names_surface = !holds(opcode, "ugm", "slm", "tgm") && !operands.empty();
    const bool is_shared =
        contains(opcode, "slm") ||
        (names_surface && (number_after(operands.back(), "0x", 16) & 0xff) == kSharedSurface);
    const bool is_image = holds(text, "smpl", "sampler", "tgm", " typed", "media block");
    const MemorySpace space = is_image                         ? MemorySpace::image
                              : holds(text, "scratch", ".ss[") ? MemorySpace::lane_private
                              : is_shared                      ? MemorySpace::shared
                                                               : MemorySpace::global;
    const long registers =
        kind == AccessKind::load ? size_after(text, "rd:") : std::max(size_after(text, "+"), 1L);
    isa::Operation& operation = next_.operation;
    operation.bytes = static_cast<float>(registers * register_bytes_);
    if (is_image) operation.bytes = kCellBytes * operation.lanes;
    instruction.accesses = {
        {kind, space, static_cast<std::uint32_t>(operation.bytes / operation.lanes)}};
    const OpClass op_class = kind == AccessKind::load    ? OpClass::load
                             : kind == AccessKind::store ? OpClass::store
                                                         : OpClass::atomic;
    operation.filters = contains(text, " sample ") && !contains(text, " sample load");
    if (is_image) return classify(Category::texture, OpClass::image);
    // Arguments, and values that all lanes share.
    const bool is_constant = contains(text, ".bti[255]") ||
                             (is_for_warp && (registers <= 1 || contains(text, "oword aligned")));
    classify(space == MemorySpace::shared         ? Category::shared
             : space == MemorySpace::lane_private ? Category::scratch
             : kind != AccessKind::load           ? Category::global_write
             : is_constant                        ? Category::scalar
                                                  : Category::global_read,
             op_class);
  }

  std::uint32_t register_bytes_;
  isa::Listed next_;
  std::vector<isa::Listed> listed_;
};

}  // namespace

std::vector<isa::Listed> parse_listing(std::string_view text, std::uint32_t register_bytes) {
  ListingReader reader(register_bytes);
  for (const std::string_view line : base::split(text, '\n')) reader.read(line);
  return std::move(reader).result();
}

}  // namespace warpglass::xe
