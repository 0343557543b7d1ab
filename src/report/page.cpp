#include "report/page.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "report/units.h"

namespace warpglass::report {
namespace {

constexpr std::string_view kIndent = "  ";
constexpr std::size_t kLeastElasticWidth = 12;

std::string spaces(std::size_t count) {
  std::string run(count, ' ');
  return run;
}

}  // namespace

void Page::gap() {
  if (!lines_.empty() && !lines_.back().empty()) lines_.emplace_back();
}

void Page::heading(std::string_view title, std::string_view aside) {
  const std::string shown = clip_end(printable(title), width());
  lines_.push_back(
      styled(terminal_, Style::bold, shown) +
      styled(terminal_, Style::faint, clip_end(printable(aside), width() - width_of(shown))));
}

void Page::line(std::string_view text, Style style) {
  lines_.push_back(styled(terminal_, style, clip_end(printable(text), width())));
}

void Page::paragraph(std::string_view label, std::string_view text, Style label_style,
                     std::size_t most_lines) {
  const std::string shown = clip_end(printable(label), width() - kLeastElasticWidth);
  const std::size_t room = width() - width_of(shown);
  std::vector<std::string> parts = wrap(printable(text), room);
  if (parts.size() > most_lines) {
    parts[most_lines - 1] = clip_end(parts[most_lines - 1] + " " + parts[most_lines], room);
    parts.resize(most_lines);
  }
  std::string lead = styled(terminal_, label_style, shown);
  for (const std::string& part : parts) {
    lines_.push_back(lead + part);
    lead = spaces(width_of(shown));
  }
}

void Page::phrases(std::string_view label, const std::vector<std::string>& phrases,
                   Style label_style) {
  std::string lead(label);
  std::string text;
  for (const std::string& phrase : phrases) {
    if (!text.empty() && lead.size() + width_of(printable(text + phrase)) >= width()) {
      paragraph(lead, std::exchange(text, {}), label_style, kEvery);
      lead = spaces(label.size() + kIndent.size());
    }
    text.append(text.empty() ? "" : " ").append(phrase);
  }
  paragraph(lead, text, label_style, kEvery);
}

void Page::path(std::string_view label, std::string_view text, std::string_view remark) {
  const std::string shown = std::string(label) + printable(text);
  if (remark.empty()) return lines_.push_back(shown);
  const std::string tail = std::string(kIndent) + printable(remark);
  const bool fits = width_of(shown) + width_of(tail) <= width();
  lines_.push_back(shown + styled(terminal_, Style::faint, fits ? tail : ""));
  if (!fits) aside(remark, spaces(label.size()));
}

void Page::aside(std::string_view text, std::string_view indent) {
  for (const std::string& part : wrap(printable(text), width() - indent.size())) {
    lines_.push_back(std::string(indent) + styled(terminal_, Style::faint, part));
  }
}

void Page::rest(std::size_t size, std::size_t most, std::string_view one, std::string_view many) {
  if (size <= most) return;
  line("  and " + format_exact(size - most) + " more " + std::string(size - most == 1 ? one : many),
       Style::faint);
}

// Where even the narrowest elastic column leaves too little room, the last columns go.
std::vector<std::size_t> Page::column_widths(const std::vector<Column>& columns,
                                             const std::vector<Cells>& rows) const {
  std::vector<std::size_t> widths(columns.size());
  std::size_t total = 0;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    for (const Cells& row : rows) widths[i] = std::max(widths[i], width_of(row[i]));
    total += widths[i] + (i > 0 ? kIndent.size() : 0);
  }
  for (std::size_t i = 0; i < columns.size() && total > width(); ++i) {
    if (columns[i].fit != Column::Fit::elastic || widths[i] <= kLeastElasticWidth) continue;
    const std::size_t cut = std::min(total - width(), widths[i] - kLeastElasticWidth);
    widths[i] -= cut;
    total -= cut;
  }
  for (; total > width() && widths.size() > 1; widths.pop_back()) {
    total -= widths.back() + kIndent.size();
  }
  widths.front() = std::min(widths.front(), width());
  return widths;
}

std::size_t Page::table(const std::vector<Column>& columns, std::vector<Cells> rows,
                        bool is_section) {
  Cells& titles = *rows.emplace(rows.begin());
  for (const Column& column : columns) titles.push_back(column.title);
  for (Cells& row : rows) {
    for (std::string& cell : row) cell = printable(cell);
    if (&row != &titles || !is_section) row[0].insert(0, kIndent);
  }
  const std::vector<std::size_t> widths = column_widths(columns, rows);
  for (const Cells& row : rows) {
    std::string& line = lines_.emplace_back();
    for (std::size_t i = 0; i < widths.size(); ++i) {
      const std::string cell = clip_end(row[i], widths[i]);
      const Style title_style = is_section && i == 0 ? Style::bold : Style::faint;
      const std::string shown =
          styled(terminal_, &row == &titles ? title_style : columns[i].style, cell);
      const std::string padding = spaces(widths[i] - width_of(cell));
      line.append(columns[i].fit == Column::Fit::figure ? padding + shown : shown + padding);
      line.append(kIndent);
    }
    line.erase(line.find_last_not_of(' ') + 1);
  }
  return widths.size();
}

std::string Page::text() const {
  std::string text;
  for (const std::string& line : lines_) text.append(line).append("\n");
  return text;
}

void Page::write(std::ostream& out) const {
  out << text();
}

std::string Page::bar(double fraction) const {
  const std::string share = format_share(fraction);
  std::string bar = spaces(4 - std::min<std::size_t>(share.size(), 4)) + share + " ";
  const double cells = std::clamp(fraction, 0.0, 1.0) * (width() < 90 ? 5 : 12);
  if (!terminal_.unicode) return bar.append(static_cast<std::size_t>(std::lround(cells)), '#');
  constexpr std::array kEighths{"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
  const auto eighths = static_cast<std::size_t>(std::lround(cells * 8));
  for (std::size_t i = 0; i < eighths / 8; ++i) bar += "█";
  return bar + kEighths.at(eighths % 8);
}

}  // namespace warpglass::report
