#include "isa/sass/support.h"

#include <fmt/core.h>

#include <array>

#include "base/error.h"
#include "base/text.h"
#include "isa/sass/decode.h"
#include "isa/sass/relocations.h"

namespace warpglass::sass {
namespace {

struct Feature {
  std::string_view opcode_part;
  std::string_view name;
};

constexpr std::array kUnsupported = std::to_array<Feature>({
    {"JMP", "absolute jumps"},
    {"JMX", "absolute jumps"},
    {"KILL", "graphics instructions"},
});

base::Error unsupported(std::string_view feature) {
  return base::Error(fmt::format("it uses {}, which we do not rewrite", feature),
                     "for its counts, use Nsight Compute");
}

base::Error unsupported(const Statement& statement) {
  return unsupported(fmt::format("the instruction \"{}\"", statement.text));
}

// Moving an instruction is safe only where we read its target just as nvdisasm does.
bool target_is_understood(const Listing& listing, const CodePart& part, std::size_t index) {
  const Statement& statement = listing.statements[index];
  const bool calls_or_returns = statement.opcode == "CALL" || statement.opcode == "RET";
  if (calls_or_returns && statement.has("ABS")) {
    return !statement.target || listing.functions.contains(*statement.target);
  }
  const std::optional<std::int64_t> distance = statement.word.distance(listing.generation);
  if (!distance) return !statement.target && !calls_or_returns;
  // An indirect jump adds a register to the start of its section.
  const std::size_t listed = statement.target ? *statement.target * kInstructionBytes : part.start;
  return static_cast<std::int64_t>((index + 1) * kInstructionBytes) + *distance ==
             static_cast<std::int64_t>(listed) &&
         listed >= part.start && listed < part.start + part.bytes &&
         (statement.target || !calls_or_returns);
}

void check_statement(const Listing& listing, const CodePart& part, std::size_t index) {
  const Statement& statement = listing.statements[index];
  for (const auto& [opcode_part, name] : kUnsupported) {
    if (base::contains(statement.opcode, opcode_part)) throw unsupported(name);
  }
  if (statement.opcode == "EXIT" && !statement.modifiers.empty()) throw unsupported(statement);
  if (statement.opcode == "BRA" && !statement.target) throw unsupported(statement);
  if (!target_is_understood(listing, part, index)) throw unsupported(statement);
}

// Counters cannot move out of the way of a return address that is a fixed distance from the code.
void check_return_address(const Listing& listing, std::size_t index) {
  for (std::size_t next = index + 1; next < listing.statements.size(); ++next) {
    const Statement& statement = listing.statements[next];
    if (!statement.guard.empty() || statement.target) break;
    if (find_return_address(listing.statements, next) != index) break;
    if (statement.opcode == "CALL") return;
  }
  throw unsupported(listing.statements[index]);
}

void check_offsets(const CubinKernel& cubin, const CodePart& part) {
  bool fit = true;
  std::map<AttributeId, std::size_t> words;
  for (const Attribute& attribute : part.attributes) {
    words[attribute.id] += attribute.words.size();
    for (const OffsetWord& offset : instruction_offset_words(attribute)) {
      fit = fit && attribute.words[offset.index] < part.bytes;
    }
  }
  for (const Relocation& relocation : relocations_of(cubin.elf, part.section)) {
    fit = fit && relocation.offset < part.bytes;
  }
  const std::size_t masks = words[AttributeId::cooperative_masks];
  if (!fit || (masks != 0 && masks < words[AttributeId::cooperative_offsets])) {
    throw damaged("it describes an instruction that is not there");
  }
}

}  // namespace

void check_supported(const CubinKernel& cubin, const Listing& listing) {
  for (const CodePart& part : cubin.parts) {
    const std::size_t end = (part.start + part.bytes) / kInstructionBytes;
    for (std::size_t index = part.start / kInstructionBytes; index < end; ++index) {
      check_statement(listing, part, index);
      const Statement& statement = listing.statements[index];
      if (statement.opcode == "LEPC" && !statement.target) check_return_address(listing, index);
    }
    check_offsets(cubin, part);
  }
}

}  // namespace warpglass::sass
