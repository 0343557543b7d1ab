#include "isa/sass/machine_code.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "isa/sass/decode.h"
#include "isa/sass/footprint.h"
#include "isa/sass/register_use.h"
#include "isa/sass/support.h"

namespace warpglass::sass {
namespace {

using isa::Category;
using isa::Cell;

constexpr float kLanes = 32;
constexpr Cell kFirstUniformPredicate = isa::kFirstFlagCell + 8;

bool is_uniform(const Statement& statement) {
  const std::string& opcode = statement.opcode;
  return (opcode.starts_with('U') && !opcode.starts_with("UT")) || opcode == "S2UR" ||
         opcode == "LDCU";
}

Category category_of(const Instruction& instruction, const Statement& statement) {
  if (instruction.op_class == OpClass::image) return Category::texture;
  if (!instruction.accesses.empty() && instruction.accesses[0].space != MemorySpace::constant) {
    const MemoryAccess& access = instruction.accesses[0];
    if (access.space == MemorySpace::shared) return Category::shared;
    if (access.space == MemorySpace::lane_private) return Category::scratch;
    return access.kind == AccessKind::load ? Category::global_read : Category::global_write;
  }
  if (instruction.op_class == OpClass::tensor) return Category::matrix;
  if (instruction.op_class == OpClass::control || instruction.op_class == OpClass::barrier ||
      statement.opcode == "NOP") {
    return Category::control;
  }
  if (is_uniform(statement)) return Category::scalar;
  if (statement.opcode == "SHFL") return Category::shared;
  for (const char* slow : {"MUFU", "F2F", "F2I", "I2F", "FRND", "POPC", "FLO", "BREV"}) {
    if (statement.opcode == slow) return Category::transcendental;
  }
  return Category::alu;
}

void add_cells(const RegisterSet& set, std::vector<Cell>& cells) {
  for (std::size_t bit = set._Find_first(); bit < set.size(); bit = set._Find_next(bit)) {
    cells.push_back(bit < kFirstPredicateBit ? bit
                                             : isa::kFirstFlagCell + bit - kFirstPredicateBit);
  }
}

std::optional<Cell> cell_of(std::string_view operand) {
  const bool is_scalar = operand.starts_with("UR");
  if (!is_scalar && !operand.starts_with('R')) return std::nullopt;
  const std::vector<int> numbers = register_numbers(operand, is_scalar ? "UR" : "R");
  if (numbers.empty()) return std::nullopt;
  return numbers[0] + (is_scalar ? isa::kFirstScalarCell : 0);
}

// Uniform registers matter here only as the counters of loops.
void add_uniform_cells(const Statement& statement, isa::Operation& operation) {
  const bool writes = is_uniform(statement) || statement.opcode == "R2UR";
  for (std::size_t index = 0; index < statement.operands.size(); ++index) {
    std::vector<Cell>& cells = writes && index == 0 ? operation.writes : operation.reads;
    const std::string& operand = statement.operands[index];
    for (const int number : register_numbers(operand, "UR"))
      cells.push_back(isa::kFirstScalarCell + number);
    for (const int number : register_numbers(operand, "UP"))
      cells.push_back(kFirstUniformPredicate + number);
  }
  if (statement.has_uniform_guard()) {
    operation.reads.push_back(kFirstUniformPredicate + statement.word.guard().index);
  }
}

void add_counting(const Statement& statement, isa::Operation& operation) {
  std::vector<std::string_view> operands(statement.operands.begin(), statement.operands.end());
  std::erase_if(operands,
                [](std::string_view each) { return base::contains(each.substr(0, 3), "P"); });
  if (operands.size() < 2) return;
  const auto is_zero = [](std::string_view each) { return each.ends_with("RZ"); };
  const auto value_of = [&](std::string_view each) {
    return is_zero(each) ? 0 : isa::constant_in(each);
  };
  const std::string_view opcode =
      std::string_view(statement.opcode).substr(is_uniform(statement) ? 1 : 0);
  const std::optional<Cell> first = cell_of(operands[0]);
  if (statement.has("X") || statement.has("EX")) return;
  if (opcode == "ISETP" && !statement.modifiers.empty()) {
    const auto relation = isa::relation_named(statement.modifiers[0], !first);
    const auto cell = first ? first : cell_of(operands[1]);
    const auto bound = value_of(operands[first ? 1 : 0]);
    if (cell && bound && relation) operation.comparison = {*cell, *relation, *bound};
  } else if (!first) {
    return;
  } else if (opcode == "HFMA2" && operands.size() == 5 && is_zero(operands[1])) {
    // It loads any constant, which the listing shows as two halves.
    operation.sum = {*first, std::nullopt, static_cast<std::int32_t>(statement.word.get(32, 32))};
  } else if (opcode == "MOV" || statement.has("MOV")) {
    if (const auto value = value_of(operands.back()))
      operation.sum = {*first, std::nullopt, *value};
    if (const auto from = cell_of(operands.back())) operation.sum = {*first, from, 0};
  } else if (operands.size() > 2 && (opcode == "VIADD" || opcode == "IADD" ||
                                     (opcode == "IADD3" && is_zero(operands.back())))) {
    const auto from = cell_of(operands[1]);
    if (const auto amount = value_of(operands[2]); amount && from)
      operation.sum = {*first, from, *amount};
  }
}

isa::Operation operation_of(const Instruction& instruction, const Statement& statement) {
  const RegisterUse use(statement);
  isa::Operation operation{.category = category_of(instruction, statement),
                           .lanes = kLanes,
                           .keeps_some_lanes = !statement.guard.empty()};
  operation.filters = statement.opcode == "TEX" || statement.opcode == "TXD";
  const bool is_plain = operation.category == Category::alu && instruction.flops == 0;
  operation.needs_integer_unit = is_plain && statement.opcode != "IMAD" && !use.is_late;
  const bool moves =
      operation.category == Category::shared || operation.category == Category::texture;
  operation.bytes = kLanes * static_cast<float>(instruction.accesses.empty()
                                                    ? (moves ? 4 : 0)
                                                    : instruction.accesses[0].bytes.value_or(4));
  add_cells(use.may_read, operation.reads);
  add_cells(use.overwrites.any() ? use.overwrites : use.may_write, operation.writes);
  add_uniform_cells(statement, operation);
  add_counting(statement, operation);
  return operation;
}

// Each section's part of a listing, so that a kernel reads only its own.
std::map<std::string_view, std::string_view> sections_of(std::string_view listing) {
  constexpr std::string_view kStart = "\t.section\t";
  std::map<std::string_view, std::string_view> sections;
  for (std::size_t at = listing.find(kStart); at != std::string_view::npos;) {
    const std::size_t end = listing.find(kStart, at + 1);
    const std::string_view text = listing.substr(at, end - at);
    sections[text.substr(kStart.size(), text.find(',') - kStart.size())] = text;
    at = end;
  }
  return sections;
}

void add_code(CubinKernel& located, std::map<std::string_view, std::string_view>& sections,
              isa::MachineKernel& kernel) {
  located.turn_to(kernel.code.name);
  std::string text;
  for (const CodePart& part : located.parts)
    text += sections[located.elf.sections[part.section].name];
  const Listing listing = parse_listing(text, located);
  check_supported(located, listing);
  kernel.code = decode(located, listing);
  for (const Instruction& each : kernel.code.instructions) {
    kernel.operations.push_back(operation_of(each, listing.statements[statement_index(each)]));
  }
}

}  // namespace

std::vector<isa::MachineKernel> decode_all(std::string_view cubin, const isa::Wanted& wanted,
                                           const Disassembler& disassemble) {
  std::vector<isa::MachineKernel> kernels;
  for (const Footprint& each : footprints_of(cubin)) {
    isa::MachineKernel& kernel = kernels.emplace_back();
    kernel.code.name = each.kernel;
    kernel.code.isa = "sm_" + std::to_string(each.sm);
    kernel.allocation = {.registers = each.registers,
                         .scratch_bytes = each.stack_bytes,
                         .shared_bytes = each.shared_bytes,
                         .barriers = each.barriers,
                         .group = each.group,
                         .requires_group = each.requires_group};
    if (each.stack_bytes == 0) kernel.allocation.spill_bytes = 0;
  }
  const auto is_wanted = [&](const isa::MachineKernel& each) {
    return wanted && wanted(each.code.name);
  };
  if (std::ranges::none_of(kernels, is_wanted)) return kernels;
  const std::string listing = disassemble(cubin);
  auto sections = sections_of(listing);
  CubinKernel located{ElfFile(cubin)};
  for (isa::MachineKernel& kernel : kernels) {
    try {
      if (is_wanted(kernel)) add_code(located, sections, kernel);
    } catch (const base::Error& error) {
      kernel.warnings.push_back(std::string("its code could not be decoded: ") + error.what());
    }
  }
  return kernels;
}

}  // namespace warpglass::sass
