#include "collect/host/python_lines.h"

#include <cstdint>

namespace warpglass::collect::host {
namespace {

// Pairs of steps in the bytecode and in the source. Before 3.10, a line starts after its pair's
// step; in 3.10 it covers that step.
int line_from_pairs(bool covers_step, std::string_view table, int line, int offset) {
  constexpr std::int8_t kNoLine = -128;
  for (int end = 0; table.size() >= 2; table.remove_prefix(2)) {
    const auto step = static_cast<std::int8_t>(table[1]);
    end += static_cast<std::uint8_t>(table[0]);
    if (covers_step ? step != kNoLine : end <= offset) line += step;
    if (end > offset) break;
  }
  return line;
}

// Six bits a byte, the lowest first, and the sign in the lowest of all.
int signed_number(std::string_view bytes) {
  unsigned number = 0;
  for (std::size_t i = 0; i < bytes.size() && i < 4; ++i) {
    number |= (bytes[i] & 63U) << 6 * i;
    if ((bytes[i] & 64) == 0) break;
  }
  const auto size = static_cast<int>(number >> 1);
  return (number & 1) != 0 ? -size : size;
}

// Only the first byte of an entry has its top bit set. It holds a form and a length.
int line_from_locations(std::string_view table, int line, int offset) {
  constexpr int kSameLine = 10;  // The next two forms are for the next two lines.
  constexpr int kNumbered = 13;
  constexpr int kNoLine = 15;
  for (int end = 0; !table.empty() && end <= offset; table.remove_prefix(1)) {
    const auto head = static_cast<std::uint8_t>(table[0]);
    if (head < 0x80) continue;
    const int form = head >> 3 & 15;
    end += 2 * ((head & 7) + 1);
    if (form < kSameLine || form == kNoLine) continue;
    line += form < kNumbered ? form - kSameLine : signed_number(table.substr(1));
  }
  return line;
}

}  // namespace

int python_line(int minor, std::string_view table, int first_line, int offset) {
  return minor >= 11 ? line_from_locations(table, first_line, offset)
                     : line_from_pairs(minor == 10, table, first_line, offset);
}

}  // namespace warpglass::collect::host
