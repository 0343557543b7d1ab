#include "isa/amdgcn/instructions.h"

#include <algorithm>
#include <array>
#include <cstdlib>

#include "base/error.h"
#include "base/text.h"

namespace warpglass::amdgcn {
namespace {

using base::contains;
using isa::Category;
using isa::Cell;
using Cells = std::vector<Cell>;
using Words = std::vector<std::string_view>;

constexpr Cell kFirstAccumulator = 256;
constexpr Cell kScc = isa::kFirstFlagCell;
constexpr Cell kVcc = kScc + 1;
constexpr Cell kExec = kScc + 2;
constexpr float kSlowMultiply = 4;

bool begins(std::string_view word, auto... starts) {
  return (word.starts_with(starts) || ...);
}

bool holds(std::string_view word, auto... parts) {
  return (contains(word, parts) || ...);
}

// Of an operand such as -|v3|, s[4:7] or sext(v1).
Cells cells_of(std::string_view operand) {
  if (const std::size_t open = operand.find('('); open != std::string_view::npos) {
    operand.remove_prefix(open + 1);
  }
  operand.remove_prefix(std::min(operand.find_first_not_of("-|["), operand.size()));
  if (operand.starts_with("vcc")) return {kVcc};
  if (operand.starts_with("exec")) return {kExec};
  const std::size_t digits = operand.size() > 1 && operand[1] == '[' ? 2 : 1;
  if (!begins(operand, 'v', 's', 'a') || operand.find_first_of("0123456789") != digits) return {};
  const std::string numbers(operand.substr(digits));
  char* end = nullptr;
  const long first = std::strtol(numbers.c_str(), &end, 10);
  const long last = *end == ':' ? std::strtol(end + 1, nullptr, 10) : first;
  const Cell base = operand[0] == 's'   ? isa::kFirstScalarCell
                    : operand[0] == 'a' ? kFirstAccumulator
                                        : 0;
  Cells cells;
  for (long number = first; number <= std::min(last, 255L); ++number)
    cells.push_back(base + number);
  return cells;
}

Words words_of(std::string_view text) {
  Words words;
  for (std::string_view word : base::split(text, ' ')) {
    if (word.ends_with(',')) word.remove_suffix(1);
    if (!word.empty()) words.push_back(word);
  }
  return words;
}

std::uint32_t bytes_in(std::string_view opcode) {
  constexpr std::array<std::pair<std::string_view, std::uint32_t>, 17> kSizes{{{"x16", 64},
                                                                               {"b512", 64},
                                                                               {"x8", 32},
                                                                               {"b256", 32},
                                                                               {"xyzw", 16},
                                                                               {"dwordx4", 16},
                                                                               {"128", 16},
                                                                               {"xyz", 12},
                                                                               {"x3", 12},
                                                                               {"b96", 12},
                                                                               {"_xy", 8},
                                                                               {"x2", 8},
                                                                               {"byte", 1},
                                                                               {"short", 2},
                                                                               {"64_b32", 4},
                                                                               {"64", 8},
                                                                               {"8", 1}}};
  const auto* size =
      std::ranges::find_if(kSizes, [&](auto each) { return contains(opcode, each.first); });
  const std::uint32_t one = size != kSizes.end() ? size->second : contains(opcode, "16") ? 2 : 4;
  return holds(opcode, "read2", "write2", "2addr") ? 2 * one : one;
}

DataType type_of(std::string_view opcode) {
  using enum DataType;
  constexpr std::array<std::pair<std::string_view, DataType>, 11> kTypes{{{"_f64", f64},
                                                                          {"bf16", bf16},
                                                                          {"f16", f16},
                                                                          {"fp8", f8},
                                                                          {"_f32", f32},
                                                                          {"i8", i8},
                                                                          {"iu8", i8},
                                                                          {"_i64", i64},
                                                                          {"_u64", i64},
                                                                          {"_b64", i64},
                                                                          {"16", i16}}};
  const auto* type =
      std::ranges::find_if(kTypes, [&](auto each) { return contains(opcode, each.first); });
  return type != kTypes.end() ? type->second : i32;
}

// From a shape such as 16x16x16, for all lanes together.
std::uint32_t matrix_flops(std::string_view opcode) {
  std::uint32_t flops = 2;
  const std::string shape(opcode.substr(opcode.rfind('_', opcode.find('x')) + 1));
  const char* at = shape.c_str();
  for (char* end = nullptr;; at = end + 1) {
    flops *= static_cast<std::uint32_t>(std::strtoul(at, &end, 10));
    if (*end != 'x') return flops;
  }
}

class Describer {
 public:
  Describer(std::string_view text, const Dialect& dialect) : dialect_(dialect) {
    instruction_.text = text;
    operation_.lanes = static_cast<float>(dialect.warp_size);
    // Two operations that issue as one.
    const std::size_t pair = text.find(" :: ");
    if (pair != std::string_view::npos) add(words_of(text.substr(pair + 4)));
    const std::uint32_t other_flops = instruction_.flops;
    add(words_of(text.substr(0, pair)));
    if (pair != std::string_view::npos) instruction_.flops += other_flops;
  }

  isa::Listed result() && { return std::move(listed_); }

 private:
  void add(const Words& words) {
    if (words.empty()) throw base::Error("its listing has an instruction without an opcode");
    opcode_ = words[0];
    operands_.assign(words.begin() + 1, words.end());
    instruction_.opcode = opcode_.substr(0, opcode_.rfind("_e32"));
    instruction_.opcode = instruction_.opcode.substr(0, instruction_.opcode.rfind("_e64"));
    instruction_.flops = 0;
    results_ = 1;
    if (begins(opcode_, "v_interp", "lds_param", "ds_param", "lds_direct")) {
      classify(Category::interpolation, OpClass::floating);
    } else if (opcode_.starts_with("v_")) {
      classify_vector();
    } else if (opcode_.starts_with("s_")) {
      classify_scalar();
    } else {
      classify_memory();
    }
    add_registers();
    add_counting();
  }

  void classify(Category category, OpClass op_class) {
    operation_.category = category;
    instruction_.op_class = op_class;
  }

  void classify_vector() {
    const DataType type = instruction_.type = type_of(opcode_);
    const bool is_float = holds(opcode_, "f16", "f32", "f64");
    instruction_.width = opcode_.starts_with("v_pk_") ? 2 : 1;
    if (holds(opcode_, "mfma", "wmma", "smfmac")) {
      instruction_.flops = matrix_flops(opcode_) / dialect_.warp_size;
      return classify(Category::matrix, OpClass::tensor);
    }
    if (begins(opcode_, "v_rcp", "v_rsq", "v_sqrt", "v_sin", "v_cos", "v_exp_", "v_log")) {
      return classify(Category::transcendental, OpClass::special);
    }
    if (begins(opcode_, "v_mul_lo_u32", "v_mul_hi_u32", "v_mul_hi_i32", "v_mad_u64", "v_mad_i64",
               "v_mad_co") &&
        !opcode_.ends_with("24")) {
      operation_.lanes *= kSlowMultiply;
    }
    if (holds(opcode_, "_co_", "v_addc", "v_subb", "v_mad_u64", "v_mad_i64", "v_div_scale") ||
        (operands_.size() == 4 && operands_[1] == "vcc")) {
      results_ = 2;
    }
    // From RDNA on, the only result of these is the mask of active lanes.
    if (opcode_.starts_with("v_cmpx") && operands_.size() == 2) results_ = 0;
    if (opcode_.starts_with("v_cmpx")) operation_.writes.push_back(kExec);
    classify(Category::alu, holds(opcode_, "_cmp", "cndmask")   ? OpClass::compare
                            : contains(opcode_, "_cvt")         ? OpClass::convert
                            : holds(opcode_, "_mov", "accvgpr") ? OpClass::move
                            : contains(opcode_, "lane")         ? OpClass::warp
                            : is_float                          ? OpClass::floating
                                                                : OpClass::integer);
    if (instruction_.op_class != OpClass::floating || type == DataType::none) return;
    const bool fuses = holds(opcode_, "fma", "mac", "mad");
    instruction_.flops = instruction_.width * (fuses                                 ? 2
                                               : holds(opcode_, "add", "sub", "mul") ? 1
                                                                                     : 0);
  }

  void classify_scalar() {
    using Flow = isa::Listed::Flow;
    if (begins(opcode_, "s_load", "s_buffer_load")) {
      instruction_.accesses = {{AccessKind::load, MemorySpace::constant, bytes_in(opcode_)}};
      return classify(Category::scalar, OpClass::load);
    }
    listed_.is_conditional = opcode_.starts_with("s_cbranch");
    listed_.flow = listed_.is_conditional || begins(opcode_, "s_branch", "s_setpc") ? Flow::jump
                   : begins(opcode_, "s_swappc", "s_call")                          ? Flow::call
                   : begins(opcode_, "s_endpgm", "s_code_end")                      ? Flow::exit
                                                                                    : Flow::on;
    if (listed_.is_conditional) {
      operation_.reads.push_back(contains(opcode_, "scc")   ? kScc
                                 : contains(opcode_, "vcc") ? kVcc
                                                            : kExec);
    }
    const bool waits = begins(opcode_, "s_wait", "s_barrier", "s_nop", "s_delay", "s_clause",
                              "s_sleep", "s_sendmsg", "s_inst_prefetch", "s_set", "s_trap");
    if (listed_.flow != Flow::on || waits) {
      results_ = listed_.flow == Flow::call ? 1 : 0;
      return classify(Category::control, listed_.flow != Flow::on           ? OpClass::control
                                         : opcode_.starts_with("s_barrier") ? OpClass::barrier
                                                                            : OpClass::other);
    }
    const bool compares = begins(opcode_, "s_cmp", "s_bitcmp");
    const bool moves = begins(opcode_, "s_mov", "s_cselect", "s_getpc");
    results_ = compares ? 0 : 1;
    if (!moves && !opcode_.starts_with("s_mul")) operation_.writes.push_back(kScc);
    if (contains(opcode_, "saveexec")) operation_.writes.push_back(kExec);
    instruction_.type = type_of(opcode_);
    classify(Category::scalar, compares ? OpClass::compare
                               : moves  ? OpClass::move
                                        : OpClass::integer);
  }

  MemorySpace space() const {
    if (opcode_.starts_with("ds_")) return MemorySpace::shared;
    if (opcode_.starts_with("image_")) return MemorySpace::image;
    if (opcode_.starts_with("flat_")) return MemorySpace::generic;
    const bool is_scratch = opcode_.starts_with("scratch_") ||
                            (opcode_.starts_with("buffer_") && dialect_.buffers_are_scratch &&
                             !contains(opcode_, "format"));
    return is_scratch ? MemorySpace::lane_private : MemorySpace::global;
  }

  void classify_memory() {
    results_ = 0;
    if (holds(opcode_, "_inv", "_wb")) return classify(Category::control, OpClass::barrier);
    if (holds(opcode_, "permute", "swizzle")) {
      results_ = 1;
      operation_.bytes = 4 * operation_.lanes;
      return classify(Category::shared, OpClass::warp);
    }
    const MemorySpace where = space();
    const bool stores = holds(opcode_, "store", "write") || opcode_.starts_with("exp");
    const bool is_atomic =
        contains(opcode_, "atomic") ||
        (where == MemorySpace::shared && !stores && !holds(opcode_, "load", "read"));
    const bool returns = holds(instruction_.text, "_rtn", " glc", " sc0", "_RETURN");
    if (is_atomic ? returns : !stores) results_ = 1;
    const AccessKind kind = is_atomic ? AccessKind::atomic
                            : stores  ? AccessKind::store
                                      : AccessKind::load;
    const std::uint32_t bytes = where == MemorySpace::image ? 4 : bytes_in(opcode_);
    instruction_.accesses = {{kind, where, bytes}};
    operation_.bytes = static_cast<float>(bytes) * operation_.lanes;
    const OpClass op_class = is_atomic ? OpClass::atomic : stores ? OpClass::store : OpClass::load;
    operation_.filters = opcode_.starts_with("image_sample");
    if (where == MemorySpace::image) return classify(Category::texture, OpClass::image);
    classify(where == MemorySpace::shared         ? Category::shared
             : where == MemorySpace::lane_private ? Category::scratch
             : kind == AccessKind::load           ? Category::global_read
                                                  : Category::global_write,
             op_class);
  }

  void add_registers() {
    const bool accumulates =
        holds(opcode_, "mac_", "c_f32_f16", "c_i32_i8", "writelane", "d16", "interp_p2", "s_addk",
              "s_mulk", "buffer_atomic", "image_atomic");
    for (std::size_t index = 0; index < operands_.size(); ++index) {
      const Cells cells = cells_of(operands_[index]);
      const auto add_to = [&](Cells& list) { list.insert(list.end(), cells.begin(), cells.end()); };
      if (index < results_) add_to(operation_.writes);
      if (index >= results_ || (index == 0 && accumulates)) add_to(operation_.reads);
    }
  }

  std::optional<Cell> cell_at(std::size_t index) const {
    const Cells cells = index < operands_.size() ? cells_of(operands_[index]) : Cells();
    return cells.empty() ? std::nullopt : std::optional(cells.front());
  }

  std::optional<std::int32_t> constant_at(std::size_t index) const {
    const auto value = index < operands_.size() ? isa::constant_in(operands_[index]) : std::nullopt;
    const bool is_short = holds(opcode_, "k_i32", "k_co_i32") ||
                          (contains(opcode_, "cmpk") && opcode_.ends_with("i32"));
    return value && is_short ? static_cast<std::int16_t>(*value) : value;
  }

  void add_counting() {
    const std::optional<Cell> to = cell_at(0);
    const bool is_swapped = constant_at(results_).has_value();
    const auto cell = cell_at(results_ + (is_swapped ? 1 : 0));
    const auto value = constant_at(results_ + (is_swapped ? 0 : 1));
    if (const auto from = cell_at(1);
        to && from && begins(opcode_, "s_mov_b32", "v_mov_b32_e32", "v_dual_mov"))
      operation_.sum = {*to, from, 0};
    if (!value || holds(opcode_, "f16", "f32", "f64")) return;
    if (to && begins(opcode_, "s_mov", "v_mov", "v_dual_mov"))
      operation_.sum = {*to, std::nullopt, *value};
    if (to && opcode_.starts_with("s_addk")) operation_.sum = {*to, to, *value};
    if (!cell) return;
    if (to && begins(opcode_, "s_add_", "v_add_", "v_dual_add"))
      operation_.sum = {*to, cell, *value};
    if (to && (is_swapped ? begins(opcode_, "v_subrev_") : begins(opcode_, "s_sub_", "v_sub_")))
      operation_.sum = {*to, cell, static_cast<std::int32_t>(-std::int64_t{*value})};
    if (!begins(opcode_, "s_cmp", "v_cmp")) return;
    const Words parts = base::split(opcode_, '_');
    if (parts.size() < 3) return;
    if (const auto relation = isa::relation_named(parts[2], is_swapped)) {
      operation_.comparison = {*cell, *relation, *value};
    }
  }

  const Dialect& dialect_;
  isa::Listed listed_;
  Instruction& instruction_ = listed_.instruction;
  isa::Operation& operation_ = listed_.operation;
  std::string_view opcode_;
  Words operands_;
  std::size_t results_ = 1;  // Among the first operands.
};

}  // namespace

isa::Listed describe(std::string_view text, const Dialect& dialect) {
  return Describer(text, dialect).result();
}

}  // namespace warpglass::amdgcn
