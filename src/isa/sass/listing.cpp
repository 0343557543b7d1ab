#include "isa/sass/listing.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <charconv>

#include "base/error.h"
#include "base/text.h"
#include "isa/limits.h"
#include "isa/sass/elf_file.h"

namespace warpglass::sass {
namespace {

constexpr std::size_t npos = std::string_view::npos;

base::Error unreadable(std::string_view line) {
  return base::Error(fmt::format("cannot read nvdisasm's line \"{}\"", line.substr(0, 120)));
}

std::optional<std::uint32_t> leading_number(std::string_view text, int radix) {
  std::uint32_t number = 0;
  const auto result = std::from_chars(text.data(), text.data() + text.size(), number, radix);
  if (result.ec != std::errc()) return std::nullopt;
  return number;
}

// Removes the first word from `text`.
std::string_view take_word(std::string_view& text) {
  const std::string_view word = text.substr(0, text.find(' '));
  text = base::trim(text.substr(word.size()));
  return word;
}

// Those whose last operand we read.
bool needs_operands(std::string_view opcode) {
  return opcode == "S2R" || opcode == "CS2R" || opcode == "USETMAXREG";
}

void split_text(Statement& statement) {
  std::string_view rest = statement.text;
  if (rest.starts_with('@')) {
    const std::string_view guard = take_word(rest);
    statement.guard = guard.substr(guard.starts_with("@!") ? 2 : 1);
  }
  const std::vector<std::string_view> name = base::split(take_word(rest), '.');
  statement.opcode = name[0];
  statement.modifiers.assign(name.begin() + 1, name.end());
  if (rest.empty()) {
    if (needs_operands(statement.opcode)) throw unreadable(statement.text);
    return;
  }
  for (const std::string_view operand : base::split(rest, ',')) {
    statement.operands.emplace_back(base::trim(operand));
  }
}

class Parser {
 public:
  void read_section(const std::vector<std::string_view>& lines, std::string_view code) {
    words_ = items_of<Word>(code);
    first_ = listing_.statements.size();
    stack_.clear();
    for (const std::string_view line : lines) read(line);
    const std::size_t listed = listing_.statements.size() - first_;
    if (listed != words_.size() || !listing_.functions.contains(first_)) {
      throw base::Error(
          fmt::format("nvdisasm listed {} of the kernel's {} instructions", listed, words_.size()));
    }
  }

  Listing finish() {
    listing_.functions.erase(listing_.statements.size());  // A label with no code after it.
    for (Statement& statement : listing_.statements) {
      resolve_label(statement);
      split_text(statement);
    }
    return std::move(listing_);
  }

 private:
  void read(std::string_view line) {
    if (line.starts_with("//## File \"")) {
      read_source_line(line);
    } else if (line.starts_with("/*")) {
      read_instruction(line);
    } else if (line.ends_with(':')) {
      const std::string label(line.substr(0, line.size() - 1));
      labels_[label] = listing_.statements.size();
      if (!label.starts_with('.')) listing_.functions[listing_.statements.size()] = label;
    }
  }

  // Each frame has a line of its own, innermost first: //## File "a.h", line 3 inlined at ...
  void read_source_line(std::string_view line) {
    constexpr std::string_view kBetween = "\", line ";
    const std::size_t start = line.find('"') + 1;
    const std::size_t end = line.find(kBetween, start);
    if (end == npos) throw unreadable(line);
    if (stack_is_used_) stack_.clear();
    stack_is_used_ = false;
    const std::uint32_t number = leading_number(line.substr(end + kBetween.size()), 10).value_or(0);
    if (number == 0) return;
    const std::string_view path = line.substr(start, end - start);
    const auto [known, is_new] = file_ids_.try_emplace(path, listing_.files.size());
    if (is_new) listing_.files.emplace_back(path);
    const FileId file = known->second;
    if (stack_.size() < isa::kMostInlinedFrames) stack_.push_back({file, number});
  }

  // /*0070*/ @P0 BRA `(.L_x_1) (*"a note"*);
  void read_instruction(std::string_view line) {
    const std::size_t index = listing_.statements.size() - first_;
    const std::size_t start = line.find("*/");
    const std::size_t end = std::min(line.find("(*"), line.rfind(';'));
    if (start == npos || end == npos || end < start || index >= words_.size() ||
        leading_number(line.substr(2), 16) != index * kInstructionBytes) {
      throw unreadable(line);
    }
    Statement& statement = listing_.statements.emplace_back();
    statement.word = words_[index];
    for (std::string_view rest = base::trim(line.substr(start + 2, end - start - 2));
         !rest.empty();) {
      if (!statement.text.empty()) statement.text += ' ';
      statement.text += take_word(rest);
    }
    statement.inline_stack = stack_;
    stack_is_used_ = true;
  }

  // A label outside the kernel stays as it is, with no target.
  void resolve_label(Statement& statement) const {
    const std::size_t start = statement.text.find("`(");
    const std::size_t end = statement.text.rfind(')');
    if (start == npos || end == npos || end < start) return;
    const auto label = labels_.find(statement.text.substr(start + 2, end - start - 2));
    if (label == labels_.end()) return;
    statement.target = label->second;
    statement.text.replace(start, end + 1 - start,
                           fmt::format("{:#x}", label->second * kInstructionBytes));
  }

  std::vector<Word> words_;  // Of the section in hand.
  std::size_t first_ = 0;    // Its first statement.
  Listing listing_;
  std::map<std::string, std::size_t> labels_;
  std::map<std::string_view, FileId> file_ids_;
  std::vector<SourceLine> stack_;
  bool stack_is_used_ = false;
};

std::map<std::string_view, std::vector<std::string_view>> split_sections(std::string_view text) {
  std::map<std::string_view, std::vector<std::string_view>> lines_by_section;
  std::string_view section;
  for (const std::string_view padded : base::split(text, '\n')) {
    const std::string_view line = base::trim(padded);
    if (line.starts_with(".section\t") || line.starts_with(".section ")) {
      section = base::split(base::trim(line.substr(8)), ',')[0];
    } else {
      lines_by_section[section].push_back(line);
    }
  }
  return lines_by_section;
}

}  // namespace

bool Statement::has(std::string_view modifier) const {
  return std::find(modifiers.begin(), modifiers.end(), modifier) != modifiers.end();
}

std::vector<int> Statement::registers(std::string_view prefix) const {
  std::vector<int> numbers;
  for (const std::string_view operand : operands) {
    for (const int number : register_numbers(operand, prefix)) numbers.push_back(number);
  }
  return numbers;
}

std::vector<int> register_numbers(std::string_view operand, std::string_view prefix) {
  std::vector<int> numbers;
  const std::uint32_t highest = prefix == "UP" ? Pred::kTrue : prefix == "B" ? 15 : 255;
  // What follows is the name of a symbol.
  operand = operand.substr(0, operand.find_first_of("`@"));
  for (std::size_t at = operand.find(prefix); at != npos; at = operand.find(prefix, at + 1)) {
    const auto before = static_cast<unsigned char>(at == 0 ? ' ' : operand[at - 1]);
    if (std::isalnum(before) != 0 || before == '_' || before == '.') continue;
    if (const auto number = leading_number(operand.substr(at + prefix.size()), 10)) {
      if (*number > highest) throw unreadable(operand);
      numbers.push_back(static_cast<int>(*number));
    }
  }
  return numbers;
}

Listing parse_listing(std::string_view text, const CubinKernel& cubin) {
  auto lines_by_section = split_sections(text);
  Parser parser;
  for (const CodePart& part : cubin.parts) {
    const ElfFile::Section& code = cubin.elf.sections[part.section];
    parser.read_section(lines_by_section[code.name], code.data);
  }
  Listing listing = parser.finish();
  listing.generation = cubin.generation;
  return listing;
}

Listing parse_listing(std::string_view text, std::string_view section_name, std::string_view code) {
  Parser parser;
  parser.read_section(split_sections(text)[section_name], code);
  return parser.finish();
}

}  // namespace warpglass::sass
