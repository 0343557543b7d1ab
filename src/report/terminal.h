// Text that is safe to print, and what the terminal that shows it can do.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace warpglass::report {

struct Terminal {
  std::size_t width = 100;
  bool interactive = false;  // A line can be drawn again.
  bool colour = false;
  bool unicode = false;

  // From the descriptor, and from COLUMNS, TERM, NO_COLOR and the locale's variables.
  static Terminal of(int descriptor);
};

enum class Style { plain, bold, faint, heat, warning, good, bad };

std::string styled(const Terminal& terminal, Style style, const std::string& text);

// Valid UTF-8 on one line: control codes, marks that reorder text and stray bytes become escapes.
std::string printable(std::string_view text);
// The same, with a backslash before each quote and backslash, as JSON, dot and Prometheus want.
std::string printable_in_quotes(std::string_view text);

// These take printable text, and count the columns of a terminal.
std::size_t width_of(std::string_view text);
std::string clip_end(std::string_view text, std::size_t width);
std::string clip_start(std::string_view text, std::size_t width);
std::string padded(std::string_view text, std::size_t width);  // Cut or filled to just that.
std::vector<std::string> wrap(std::string_view text, std::size_t width);

}  // namespace warpglass::report
