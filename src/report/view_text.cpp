#include "report/view_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "report/kernel_text.h"
#include "report/units.h"

namespace warpglass::report {
namespace {

using namespace analysis;
using Fit = Column::Fit;

constexpr std::size_t kViewPlaceWidth = 24;
constexpr std::size_t kChartHeight = 5;
constexpr std::size_t kChartMargin = 14;
constexpr const char* kUnavailable = "n/a";

std::string plain_text(const Value& value) {
  if (const auto text = value.text()) return std::string(*text);
  if (const auto integer = value.integer()) return std::to_string(*integer);
  return value.is_null() ? "-" : fmt::format("{:g}", *real_of(value));
}

std::string number_text(const Value& value) {
  if (const auto integer = value.integer()) {
    const auto bits = static_cast<std::uint64_t>(*integer);
    return *integer < 0 ? "-" + format_amount(0 - bits) : format_amount(bits);
  }
  const std::optional<double> real = real_of(value);
  return real ? format_real(*real) : plain_text(value);
}

std::string range_text(const ViewCell& cell) {
  if (cell.value == cell.second) return number_text(cell.value);
  if (cell.second.is_null()) return number_text(cell.value) + " or more";
  if (cell.value.is_null()) return "up to " + number_text(cell.second);
  return number_text(cell.value) + " to " + number_text(cell.second);
}

std::string place_text(const ViewCell& cell, std::size_t width) {
  if (cell.value.is_null()) return "(no line)";
  return format_place(plain_text(cell.value), cell.second.integer().value_or(0), width);
}

std::string figure_text(const Value& value, Format format) {
  const std::optional<double> real = real_of(value);
  if (!real || !std::isfinite(*real)) return number_text(value);
  if (format == Format::percent || format == Format::share || format == Format::gauge) {
    return format_share(*real);
  }
  if (format == Format::factor) return fmt::format("{:.1f}x", *real);
  if (format == Format::bytes && *real >= 0 && *real < 1e18) {
    return format_bytes(static_cast<std::uint64_t>(std::llround(*real)));
  }
  return number_text(value);
}

// The figure alone, without any bar.
std::string format_cell(const ViewCell& cell, const ViewColumn& column) {
  switch (column.format) {
    case Format::plain:
      return plain_text(cell.value);
    case Format::line:
      return place_text(cell, kViewPlaceWidth);
    case Format::source:
      return std::string(cell.value.text().value_or(""));
    case Format::range:
      return range_text(cell);
    case Format::address:
      if (!cell.value.integer()) return plain_text(cell.value);
      return fmt::format("0x{:04x}", static_cast<std::uint64_t>(*cell.value.integer()));
    default:
      return cell.is_null() ? kUnavailable : figure_text(cell.value, column.format);
  }
}

bool has_bar(Format format) {
  return format == Format::share || format == Format::gauge;
}

std::string title_of(const View& view) {
  return view.is_modelled ? view.title + " (modelled)" : view.title;
}

void add_sentence(Page& page, const WorkedView& worked) {
  std::vector<std::string> phrases{title_of(worked.view) + ":"};
  std::string missing;
  for (std::size_t i = 0; i < worked.view.columns.size(); ++i) {
    const ViewColumn& column = worked.view.columns[i];
    const ViewCell& cell = worked.rows.front().cells[i];
    if (cell.is_null()) {
      missing += (missing.empty() ? "unavailable: " : ", ") + column.heading;
    } else {
      phrases.push_back(column.heading + " " + format_cell(cell, column) + ",");
    }
  }
  if (phrases.size() > 1) phrases.back().pop_back();
  if (phrases.size() > 1 && !missing.empty()) phrases.back() += ';';
  if (!missing.empty()) phrases.push_back(missing);
  page.phrases("  ", phrases, Style::plain);
}

Column column_for(const WorkedView& worked, std::size_t index, bool is_last) {
  const ViewColumn& column = worked.view.columns[index];
  if (has_bar(column.format)) return {column.heading, Fit::text, Style::heat};
  if (column.format == Format::line) return {column.heading, Fit::text, Style::faint};
  const bool is_text = std::any_of(worked.rows.begin(), worked.rows.end(), [&](const ViewRow& row) {
    return row.cells[index].value.text();
  });
  if (!is_text) return {column.heading};
  return {column.heading, is_last ? Fit::elastic : Fit::text};
}

std::string table_cell(const Page& page, const ViewCell& cell, const ViewColumn& column, Fit fit) {
  const std::optional<double> fraction = real_of(cell.value);
  if (has_bar(column.format) && fraction && std::isfinite(*fraction)) return page.bar(*fraction);
  if (column.format == Format::line && page.width() < 90) return place_text(cell, 18);
  const std::string text = format_cell(cell, column);
  return fit == Fit::text ? clip_end(printable(text), page.width() / 3) : text;
}

void add_table(Page& page, const WorkedView& worked, std::size_t most_rows) {
  std::vector<std::size_t> shown;
  for (std::size_t i = 0; i < worked.view.columns.size(); ++i) {
    if (!worked.is_unavailable(i)) shown.push_back(i);
  }
  if (shown.empty()) return;
  std::vector<Column> columns;
  columns.reserve(shown.size());
  for (const std::size_t i : shown) columns.push_back(column_for(worked, i, i == shown.back()));
  // One more row takes no more room than the line that would stand for it.
  if (worked.rows.size() - 1 == most_rows) ++most_rows;
  std::vector<Cells> rows(std::min(worked.rows.size(), most_rows));
  for (std::size_t row = 0; row < rows.size(); ++row) {
    for (std::size_t i = 0; i < shown.size(); ++i) {
      rows[row].push_back(table_cell(page, worked.rows[row].cells[shown[i]],
                                     worked.view.columns[shown[i]], columns[i].fit));
    }
  }
  const std::size_t fitting = page.table(columns, std::move(rows), false);
  page.rest(worked.rows.size(), most_rows, "row", "rows");
  const bool ends_in_source = worked.view.columns[shown.back()].format == Format::source;
  page.rest(columns.size() - (ends_in_source ? 1 : 0), fitting, "column, on a wider terminal",
            "columns, on a wider terminal");
}

// The part of a column, `height` lines high, that lies in line `level` from the bottom.
std::string_view chart_mark(const Page& page, double height, std::size_t level) {
  const double part = std::clamp(height - static_cast<double>(level), 0.0, 1.0);
  constexpr std::array<std::string_view, 9> kBlocks{" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  constexpr std::array<std::string_view, 9> kPlain{" ", "_", "_", ".", ".", ":", ":", "#", "#"};
  return (page.has_unicode() ? kBlocks : kPlain)[static_cast<std::size_t>(std::lround(part * 8))];
}

void add_axis(Page& page, const WorkedView& worked, std::size_t margin) {
  const ViewColumn& key = worked.view.columns[0];
  const std::string first = format_cell(worked.rows.front().cells[0], key);
  const std::string last = format_cell(worked.rows.back().cells[0], key);
  const std::size_t used = first.size() + last.size() + width_of(printable(key.heading));
  const std::size_t room = std::max(worked.rows.size(), used + 4) - used;
  page.line(fmt::format("{:>{}} +{:-<{}}", 0, margin, "", worked.rows.size()), Style::faint);
  page.line(fmt::format("{:{}}{}{:{}}{}{:{}}{}", "", margin + 2, first, "", room / 2, key.heading,
                        "", room - room / 2, last),
            Style::faint);
}

void add_chart(Page& page, const WorkedView& worked) {
  const ViewColumn& column = worked.view.columns[1];
  std::vector<double> heights;
  double top = column.format == Format::gauge ? 1 : 0;
  for (const ViewRow& row : worked.rows) {
    const double height = real_of(row.cells[1].value).value_or(0);
    top = std::max(top, heights.emplace_back(std::isfinite(height) ? height : 0));
  }
  const std::string top_label = format_cell({top}, column);
  const std::size_t margin = top_label.size() + 2;
  for (std::size_t level = kChartHeight; level-- > 0;) {
    std::string line = fmt::format("{:>{}} |", level + 1 == kChartHeight ? top_label : "", margin);
    for (const double height : heights) {
      line += chart_mark(page, top > 0 ? height / top * kChartHeight : 0, level);
    }
    page.line(line.erase(line.find_last_not_of(' ') + 1), Style::heat);
  }
  add_axis(page, worked, margin);
}

}  // namespace

std::size_t chart_steps(const Page& page) {
  return page.width() - kChartMargin;
}

void add_view(Page& page, const WorkedView& worked, std::size_t most_rows) {
  if (worked.rows.empty() || worked.view.columns.empty()) return;
  if (worked.is_sentence()) return add_sentence(page, worked);
  page.gap();
  page.line("  " + title_of(worked.view));
  const bool is_chart = worked.view.layout == View::Layout::chart && worked.view.columns.size() > 1;
  is_chart && !worked.is_unavailable(1) ? add_chart(page, worked)
                                        : add_table(page, worked, most_rows);
}

}  // namespace warpglass::report
