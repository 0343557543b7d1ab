#pragma once

#include <limits>
#include <ostream>
#include <string>
#include <string_view>
#include <vector>

#include "report/terminal.h"

namespace warpglass::report {

// For a limit on lines or rows that is none.
inline constexpr std::size_t kEvery = std::numeric_limits<std::size_t>::max();

struct Column {
  enum class Fit {
    figure,   // To the right, and never cut.
    text,     // To the left, and never cut.
    elastic,  // To the left; cut where the table would be too wide.
  };

  std::string title;
  Fit fit = Fit::figure;
  Style style = Style::plain;
};

using Cells = std::vector<std::string>;

// Lays text out for a terminal. Everything that it is given is made printable, and no line but a
// path is wider than the terminal.
class Page {
 public:
  explicit Page(const Terminal& terminal) : terminal_(terminal) {}

  void gap();
  // One line, cut to fit.
  void heading(std::string_view title, std::string_view aside = {});
  void line(std::string_view text, Style style = Style::plain);
  // Wrapped under `label`, and cut after `most_lines`.
  void paragraph(std::string_view label, std::string_view text, Style label_style,
                 std::size_t most_lines);
  // Like a paragraph, but a line ends within a phrase only if that is too long for any.
  void phrases(std::string_view label, const std::vector<std::string>& phrases, Style label_style);
  // Whole, so that it can be copied.
  void path(std::string_view label, std::string_view text, std::string_view remark);
  // Faint, and wrapped under `indent`.
  void aside(std::string_view text, std::string_view indent = {});
  // Says how many of `size` items a list of the first `most` left out.
  void rest(std::size_t size, std::size_t most, std::string_view one, std::string_view many);
  // An indented table; its first title may instead be a section's heading. Returns how many of
  // the columns found room.
  std::size_t table(const std::vector<Column>& columns, std::vector<Cells> rows, bool is_section);

  // A share and its bar.
  std::string bar(double fraction) const;
  std::size_t width() const { return terminal_.width; }
  bool has_unicode() const { return terminal_.unicode; }
  const std::vector<std::string>& lines() const { return lines_; }
  const Terminal& terminal() const { return terminal_; }
  std::string text() const;
  void write(std::ostream& out) const;

 private:
  std::vector<std::size_t> column_widths(const std::vector<Column>& columns,
                                         const std::vector<Cells>& rows) const;

  Terminal terminal_;
  std::vector<std::string> lines_;
};

}  // namespace warpglass::report
