#include <fmt/core.h>

#include <cctype>

#include "report/glossary.h"
#include "report/html/assets.h"
#include "report/html/markup.h"
#include "report/occupancy.h"
#include "report/occupancy_words.h"

namespace warpglass::report {
namespace {

constexpr const char* kHead = R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
)";

// The plot's place in a picture of 600 by 200.
constexpr double kLeft = 42;
constexpr double kRight = 588;
constexpr double kTop = 12;
constexpr double kBottom = 176;

std::string element(std::string_view tag, std::string_view text) {
  return fmt::format("<{0}>{1}</{0}>\n", tag, escaped(text));
}

std::string element(std::string_view tag, std::string_view look, std::string_view text) {
  return fmt::format("<{0} class=\"{1}\">{2}</{0}>\n", tag, look, escaped(text));
}

std::string capitalised(std::string text) {
  if (!text.empty()) text[0] = static_cast<char>(std::toupper(static_cast<unsigned char>(text[0])));
  return text;
}

// Words that show the glossary's entry under the pointer or in focus.
std::string hinted(std::string_view id, std::string_view words) {
  const Term& term = term_of(id);
  const char* better = term.better == Better::lower ? " Lower is better." : " Higher is better.";
  std::string action(term.action);
  std::erase(action, '`');
  return fmt::format(
      R"(<div class="hinted"><span class="term" tabindex="0">{}</span><div class="hint">)"
      R"(<p>{}{}</p><p class="soft"><b>What to do: </b>{}</p></div></div>)",
      escaped(words), escaped(term.meaning), term.better == Better::neither ? "" : better,
      escaped(action));
}

std::string card(const std::string& heading, const std::string& body) {
  return "<section class=\"card\">\n<h2>" + heading + "</h2>\n" + body + "</section>\n";
}

std::string table(const std::vector<Column>& columns, const std::vector<Cells>& rows) {
  const auto look = [](std::size_t column) { return column == 0 ? "name-cell" : "figure-cell"; };
  std::string html = "<div class=\"scrolls\"><table>\n<tr>";
  for (std::size_t i = 0; i < columns.size(); ++i) {
    html += element("th", look(i), capitalised(columns[i].title));
  }
  for (const Cells& row : rows) {
    html += "</tr><tr>";
    for (std::size_t i = 0; i < row.size(); ++i) {
      const bool is_tag = columns[i].title.empty() && !row[i].empty();
      html += is_tag ? "<td>" + element("span", "tag", row[i]) + "</td>"
                     : element("td", look(i), i == 0 ? capitalised(row[i]) : row[i]);
    }
  }
  return html + "</tr></table></div>\n";
}

double x_of(const Graph& graph, std::uint64_t value) {
  return kLeft + (kRight - kLeft) * static_cast<double>(value) / static_cast<double>(graph.end());
}

double y_of(double occupancy) {
  return kBottom - (kBottom - kTop) * occupancy / 100;
}

std::string label(double x, double y, const char* anchor, const std::string& text) {
  return fmt::format(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}">{}</text>)", x, y, anchor,
                     text);
}

std::string axes() {
  std::string svg;
  for (const double level : {0.0, 25.0, 50.0, 75.0, 100.0}) {
    svg +=
        fmt::format(R"(<line x1="{0}" x2="{1}" y1="{2}" y2="{2}"/>)", kLeft, kRight, y_of(level));
    svg += label(kLeft - 6, y_of(level) + 4, "end", format_occupancy(level));
  }
  return svg;
}

// At powers of two, and clear of the label at the end.
std::string ticks(const Graph& graph) {
  std::uint64_t tick = 1;
  while (tick * 5 < graph.end()) tick *= 2;
  std::string svg;
  for (std::uint64_t value = 0; x_of(graph, value) < kRight - 70; value += tick) {
    svg += label(x_of(graph, value), kBottom + 18, "middle", graph.format(value));
  }
  return svg + label(kRight, kBottom + 18, "end", graph.format(graph.end()));
}

std::string graph_section(const Graph& graph) {
  std::string svg = "<g class=\"axes\">" + axes() + ticks(graph) + "</g>";
  std::string points;
  std::vector<Cells> rows;
  double left = kLeft;
  for (const auto& [up_to, occupancy] : graph.steps) {
    const double right = x_of(graph, up_to);
    const double top = y_of(occupancy);
    const Cells& row = rows.emplace_back(
        Cells{graph.format(up_to), occupancy > 0 ? format_occupancy(occupancy) : "cannot run"});
    svg += fmt::format(
        R"(<rect class="area" x="{:.3f}" y="{:.1f}" width="{:.3f}" height="{:.1f}">{}</rect>)",
        left, top, right - left, kBottom - top,
        element("title", "up to " + row[0] + ": " + row[1]));
    points += fmt::format("{:.1f},{:.1f} {:.1f},{:.1f} ", left, top, right, top);
    left = right;
  }
  svg += fmt::format(R"(<polyline class="curve" points="{}"/>)", points);
  if (graph.mark) {
    svg += fmt::format(R"(<circle class="now" cx="{:.1f}" cy="{:.1f}" r="6">{}</circle>)",
                       x_of(graph, *graph.mark), y_of(graph.at(*graph.mark)),
                       element("title", "this launch: " + graph.format(*graph.mark)));
  }
  const std::string title = "Occupancy by " + graph.title;
  return card(
      escaped(title),
      fmt::format(R"(<svg class="chart" viewBox="0 0 600 200" role="img" aria-label="{}">{}</svg>)"
                  "\n<details class=\"inner\"><summary>As a table</summary>{}</details>\n",
                  title, svg, table({{graph.title + ", up to"}, {"occupancy"}}, rows)));
}

std::string verdict_section(const OccupancyCase& asked, const device::Occupancy& occupancy) {
  std::string changes;
  for (const std::string& line : describe_improvements(asked.device, asked.launch)) {
    changes += element("li", capitalised(line));
  }
  std::string body =
      changes.empty()
          ? ""
          : R"(<p class="soft">To raise it, one of:</p><ul class="bullets">)" + changes + "</ul>";
  if (occupancy.waves)
    body += "<div class=\"soft\">" + hinted("waves", "Waves") + ": " +
            escaped(describe_waves(*occupancy.waves)) + ".</div>";
  return card(hinted("limiter", "Limited") + " by " + escaped(describe_limiters(occupancy)), body);
}

// The first row is a core's occupancy, and the others are the device's.
std::string figures_section(const device::Occupancy& occupancy) {
  std::string figures;
  for (const Cells& row : occupancy_rows(occupancy)) {
    const char* term = figures.empty() ? "occupancy" : "device_occupancy";
    figures += "<div><dt>" + hinted(term, capitalised(row[0])) + "</dt><dd>" +
               element("strong", row[1]) + element("small", row[2]) + "</dd></div>";
  }
  return card(R"(Occupancy <span class="tag">modelled</span>)",
              "<dl class=\"stats\">" + figures + "</dl>");
}

}  // namespace

void write_occupancy_html(std::ostream& out, const OccupancyCase& asked) {
  const device::Occupancy occupancy = device::occupancy_of(asked.device, asked.launch);
  const std::string title = "Occupancy on " + asked.device.name();
  out << kHead << element("title", title) << "<style>" << page_style() << "</style>\n"
      << R"(<header class="top"><span class="brand">Warpglass</span></header>)"
      << R"(<main><div class="title">)" << element("h1", title);
  if (!asked.kernel.empty()) out << element("p", "mono", asked.kernel);
  out << element("p", "soft",
                 describe_device(asked.device) + "; " + describe_launch(asked.device, asked.launch))
      << "</div>" << figures_section(occupancy) << R"(<div class="columns">)"
      << verdict_section(asked, occupancy)
      << card("What a core has room for", table(limit_columns(), limit_rows(occupancy)));
  for (const Graph& graph : occupancy_graphs(asked.device, asked.launch)) {
    out << graph_section(graph);
  }
  out << R"(</div><footer class="footnote">)";
  for (const std::string& note : asked.notes) out << element("p", "Note: " + note + ".");
  out << element("p", fmt::format("A dot marks this launch. {}", legend_of("occupancy")))
      << element("p", "The device's figures: " + std::string(asked.device.family->source) + ".")
      << "</footer></main>\n</html>\n";
}

}  // namespace warpglass::report
