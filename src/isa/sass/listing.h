// A kernel as `nvdisasm -c -gi` prints it, joined with its bits.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "isa/sass/cubin.h"
#include "isa/sass/encoding.h"
#include "warpglass/kernel.h"

namespace warpglass::sass {

struct Statement {
  Word word;
  std::string text;    // Whole, with targets as addresses.
  std::string guard;   // "P0" or "UP3", without any "!"; empty if there is none.
  std::string opcode;  // "LDG" of "LDG.E.64".
  std::vector<std::string> modifiers;
  std::vector<std::string> operands;
  std::optional<std::size_t> target;  // The index of the statement that a label operand names.
  std::vector<SourceLine> inline_stack;

  bool has(std::string_view modifier) const;
  bool has_uniform_guard() const { return guard.starts_with('U'); }
  // As register_numbers, for all operands.
  std::vector<int> registers(std::string_view prefix) const;
};

// The numbers of an operand's registers with this prefix: "R", "UR", "P", "UP" or "B". Throws
// base::Error for one that no GPU has.
std::vector<int> register_numbers(std::string_view operand, std::string_view prefix);

struct Listing {
  std::vector<Statement> statements;             // One for each instruction of the code.
  std::map<std::size_t, std::string> functions;  // By first statement.
  std::vector<std::string> files;
  Generation generation;
};

// The statements of the kernel's parts, one part after another. Throws base::Error unless `text`
// lists exactly their instructions.
Listing parse_listing(std::string_view text, const CubinKernel& cubin);
// Likewise, for the one section `section_name`, whose bytes are `code`.
Listing parse_listing(std::string_view text, std::string_view section_name, std::string_view code);

}  // namespace warpglass::sass
