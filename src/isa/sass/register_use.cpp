#include "isa/sass/register_use.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <unordered_map>

#include "base/text.h"

namespace warpglass::sass {
namespace {

constexpr int kRegisters = 255;

// How an opcode's operands begin.
enum class OperandForm : std::uint8_t {
  unknown,
  sources,       // At most it adds to a predicate.
  result,        // A register, perhaps after a predicate.
  with_carries,  // A register, then perhaps predicates.
  predicates,    // Two predicates.
  vote,          // All but the last.
};

struct UseFamily {
  OperandForm form;
  bool is_late;
  std::string_view opcodes;
};

constexpr std::array kUseFamilies = std::to_array<UseFamily>({
    {OperandForm::sources, false, "BRA BREAK BRX BSSY BSYNC CALL EXIT NOP RET WARPSYNC"},
    {OperandForm::result, false,
     "BMSK CS2R F2FP F2IP FADD FFMA FMNMX FMUL FSEL FSET HADD2 HFMA2 HMNMX2 HMUL2 HSET2 I2FP IABS "
     "IDP IMNMX LOP3 MOV P2R PRMT R2P SEL SGXT SHF VABSDIFF VABSDIFF4 VIADD VIADDMNMX VIMNMX"},
    {OperandForm::with_carries, false, "IADD3 IMAD LEA"},
    {OperandForm::predicates, false, "ELECT FSETP HSETP2 ISETP PLOP3"},
    {OperandForm::vote, false, "VOTE VOTEU"},
    {OperandForm::sources, true, "BAR LDGSTS NANOSLEEP R2UR RED REDG REDUX ST STG STL STS STSM"},
    {OperandForm::result, true,
     "BREV DADD DFMA DMUL F2F F2I FLO FRND HMMA I2F LD LDC LDG LDL LDS LDSM MUFU POPC S2R SHFL"},
    {OperandForm::predicates, true, "DSETP FCHK"},
});

UseFamily family_of(std::string_view opcode) {
  static const auto families = [] {
    std::unordered_map<std::string_view, UseFamily> all;
    for (const UseFamily& family : kUseFamilies) {
      for (const std::string_view name : base::split(family.opcodes, ' ')) all[name] = family;
    }
    return all;
  }();
  const auto found = families.find(opcode);
  return found != families.end() ? found->second : UseFamily{OperandForm::unknown, true, {}};
}

bool is_in_brackets(std::string_view operand) {
  return base::contains(operand, "[");
}

bool is_predicate(std::string_view operand) {
  return operand.size() == 2 && operand[0] == 'P' && operand[1] != 'R';
}

// The number of operands, from the first, that are results; for an unknown opcode, that may be.
std::size_t count_results(const Statement& statement, OperandForm form) {
  const std::vector<std::string>& operands = statement.operands;
  const auto predicates_from = [&](std::size_t first) {
    while (first < operands.size() && is_predicate(operands[first])) ++first;
    return first;
  };
  switch (form) {
    case OperandForm::sources:
      return std::min<std::size_t>(statement.opcode == "R2UR" ? predicates_from(0) : 0, 1);
    case OperandForm::result:
      return predicates_from(0) + (statement.has("256") ? 2 : 1);
    case OperandForm::with_carries:
      return predicates_from(1);
    case OperandForm::predicates:
      return std::min<std::size_t>(predicates_from(0), 2);
    case OperandForm::vote:
      return operands.size() - 1;
    case OperandForm::unknown:
      break;
  }
  return std::find_if(operands.begin(), operands.end(), is_in_brackets) - operands.begin();
}

bool moves_memory(std::string_view opcode) {
  return opcode.starts_with("LD") || opcode.starts_with("ST");
}

int words_moved(const Statement& statement) {
  // 256 bits take two operands.
  if (statement.has("256") || statement.has("128") || statement.has("4")) return 4;
  return statement.has("64") || statement.has("2") ? 2 : 1;
}

// A 64 x N matrix of 32-bit sums, spread over 128 lanes.
int accumulator_size(const Statement& statement) {
  for (const std::string& shape : statement.modifiers) {
    if (!shape.starts_with("64x")) continue;
    return static_cast<int>(
        std::clamp<long>(std::strtol(&shape[3], nullptr, 10) / 2, 0, kRegisters));
  }
  return kRegisters;
}

int most_matrix_registers(const Statement& statement, std::size_t operand) {
  if (!statement.opcode.ends_with("GMMA")) return statement.opcode == "DMMA" ? 16 : 4;
  const bool is_left_factor = operand == 1;
  return is_left_factor ? 4 : accumulator_size(statement);
}

// The most registers that the operand can stand for, given the first.
int most_registers(const Statement& statement, OperandForm form, std::size_t operand, int first) {
  const std::string& opcode = statement.opcode;
  const int aligned = first % 4 == 0 ? 4 : 2 - first % 2;
  if (opcode.ends_with("TM")) return kRegisters;  // Tensor memory moves up to 128.
  if (opcode.ends_with("MMA")) return most_matrix_registers(statement, operand);
  if (is_in_brackets(statement.operands[operand])) {
    const bool is_offset = statement.operands[operand].starts_with('[') && !statement.has("E") &&
                           form != OperandForm::unknown;
    return is_offset ? 1 : std::min(aligned, 2);
  }
  if (form == OperandForm::unknown) return aligned;
  if (moves_memory(opcode)) return words_moved(statement);
  if (opcode.starts_with("RED")) return aligned;
  if (opcode == "IMAD" && !statement.has("64")) {
    const bool is_addend = operand >= count_results(statement, form) + 2;
    return (statement.has("WIDE") && operand == 0) ||
                   (is_addend && (statement.has("WIDE") || statement.has("HI")))
               ? 2
               : 1;
  }
  const bool has_wide_type =
      std::any_of(statement.modifiers.begin(), statement.modifiers.end(),
                  [](const std::string& modifier) { return modifier.ends_with("64"); });
  const bool is_wide = opcode.starts_with('D') || opcode == "CS2R" ||
                       form == OperandForm::sources ||
                       (has_wide_type && opcode != "SHF" && opcode != "F2FP");
  return is_wide ? std::min(aligned, 2) : 1;
}

// The registers of a result that are surely replaced.
int least_result_registers(const Statement& statement) {
  const std::string& opcode = statement.opcode;
  const bool merges =
      base::contains(statement.text, ".MRG_") || (opcode == "MOV" && statement.operands.size() > 2);
  if (merges) return 0;
  if (moves_memory(opcode)) return words_moved(statement);
  if (opcode == "HMMA") return statement.has("F32") && !statement.has("884") ? 4 : 2;
  const bool is_wide = opcode.starts_with('D') || (opcode == "IMAD" && statement.has("WIDE")) ||
                       (opcode == "CS2R" && !statement.has("32"));
  return is_wide ? 2 : 1;
}

RegisterSet run_of(int first, int size) {
  return registers_below(first + size) & ~registers_below(first);
}

}  // namespace

RegisterSet registers_below(int end) {
  static const auto kSets = [] {
    std::array<RegisterSet, kRegisters + 1> sets;
    for (int each = 0; each <= kRegisters; ++each) sets.at(each) = ~(~RegisterSet() << each);
    return sets;
  }();
  return kSets.at(std::clamp(end, 0, kRegisters));
}

RegisterSet all_predicates() {
  return ~RegisterSet() << kFirstPredicateBit;
}

RegisterUse::RegisterUse(const Statement& statement) {
  const UseFamily family = family_of(statement.opcode);
  is_late = family.is_late || statement.word.signals_any();
  const std::size_t results = count_results(statement, family.form);
  for (std::size_t index = 0; index < statement.operands.size(); ++index) {
    const std::string& operand = statement.operands[index];
    RegisterSet most = operand == "PR" ? all_predicates() : RegisterSet();
    RegisterSet least;
    for (const int number : register_numbers(operand, "P")) {
      if (number < Pred::kTrue) least.set(kFirstPredicateBit + number);
    }
    most |= least;
    for (const int first : register_numbers(operand, "R")) {
      named |= run_of(first, 1);
      most |= run_of(first, most_registers(statement, family.form, index, first));
      if (index < results) least |= run_of(first, least_result_registers(statement));
    }
    const bool is_result = index < results && family.form != OperandForm::unknown &&
                           family.form != OperandForm::sources;
    if (index < results) may_write |= most;
    if (is_result) overwrites |= least;
    if (!is_result || least.none()) may_read |= most;
  }
  if (statement.guard.empty()) return;
  named.reset();
  overwrites.reset();
  const Pred guard = statement.word.guard();
  if (!statement.has_uniform_guard() && guard.index != Pred::kTrue) {
    may_read.set(kFirstPredicateBit + guard.index);
  }
}

}  // namespace warpglass::sass
