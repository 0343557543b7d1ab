#include "isa/amdgcn/listing.h"

#include <algorithm>
#include <cstdlib>

#include "base/text.h"
#include "isa/limits.h"

namespace warpglass::amdgcn {
namespace {

constexpr std::uint64_t kWordBytes = 4;

std::uint64_t hexadecimal(std::string_view digits) {
  return std::strtoull(std::string(digits).c_str(), nullptr, 16);
}

bool is_word(std::string_view text) {
  return text.size() == 2 * kWordBytes &&
         text.find_first_not_of("0123456789abcdefABCDEF") == std::string_view::npos;
}

class ListingReader {
 public:
  explicit ListingReader(const Dialect& dialect) : dialect_(dialect) {}

  // LLVM ends a line in "// ADDRESS: WORDS", and Mesa in "; WORDS".
  void read(std::string_view line) {
    constexpr std::string_view kRepeated = "(then repeated ";
    line = base::trim(line);
    if (line.starts_with(kRepeated) && !listed_.empty()) {
      return repeat(std::strtoul(std::string(line.substr(kRepeated.size())).c_str(), nullptr, 10));
    }
    const std::size_t comment = std::min(line.find("// "), line.find("; "));
    if (comment == std::string_view::npos || comment == 0) return;
    std::vector<std::string_view> words = base::split(base::trim(line.substr(comment + 2)), ' ');
    if (words.front().ends_with(':')) {
      next_ = hexadecimal(words.front());
      words.erase(words.begin());
    }
    // A branch's words are followed by its target's label.
    words.erase(std::ranges::find_if_not(words, is_word), words.end());
    if (words.empty()) return;
    isa::Listed& added =
        listed_.emplace_back(describe(base::trim(line.substr(0, comment)), dialect_));
    added.instruction.address = next_;
    next_ += words.size() * kWordBytes;
    find_target(added, words);
  }

  std::vector<isa::Listed> result() && { return std::move(listed_); }

 private:
  void repeat(std::size_t times) {
    isa::kInstructionLimit.check(times);
    isa::kInstructionLimit.check(listed_.size() + times);
    const std::uint64_t bytes = next_ - listed_.back().instruction.address;
    for (; times > 0; --times, next_ += bytes) {
      listed_.push_back(listed_.back());
      listed_.back().instruction.address = next_;
    }
  }

  // A far jump or a call adds a constant to its own address, in a pair of registers.
  void find_target(isa::Listed& listed, const std::vector<std::string_view>& words) {
    const std::string& opcode = listed.instruction.opcode;
    const isa::Operation& operation = listed.operation;
    if (opcode.starts_with("s_getpc") && !operation.writes.empty()) {
      addresses_[operation.writes.front()] = next_;
    } else if (opcode.starts_with("s_") && operation.sum && operation.sum->from &&
               addresses_.contains(*operation.sum->from)) {
      addresses_[operation.sum->to] = addresses_[*operation.sum->from] + operation.sum->amount;
    } else if (base::contains(opcode, "pc_b64") && !operation.reads.empty()) {
      const auto held = addresses_.find(operation.reads.front());
      if (held != addresses_.end()) listed.target = held->second;
    } else if (base::contains(opcode, "branch") || opcode.starts_with("s_call")) {
      listed.target = next_ + kWordBytes * static_cast<std::int16_t>(hexadecimal(words.front()));
    } else {
      for (const isa::Cell cell : operation.writes) addresses_.erase(cell);
    }
    if (listed.flow == isa::Listed::Flow::exit ||
        (opcode.starts_with("s_setpc") && !listed.target)) {
      addresses_.clear();
    }
  }

  const Dialect& dialect_;
  std::vector<isa::Listed> listed_;
  std::uint64_t next_ = 0;
  std::map<isa::Cell, std::uint64_t> addresses_;
};

}  // namespace

std::vector<isa::Listed> parse_listing(std::string_view text, const Dialect& dialect) {
  ListingReader reader(dialect);
  for (const std::string_view line : base::split(text, '\n')) reader.read(line);
  return std::move(reader).result();
}

}  // namespace warpglass::amdgcn
