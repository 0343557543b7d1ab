#include <utility>

#include "analysis/timeline.h"
#include "report/event_stream.h"
#include "report/listed_name.h"
#include "report/names_text.h"
#include "report/text.h"
#include "report/units.h"

namespace warpglass::report {
namespace {

using analysis::Event;

std::string clipped(std::string_view name) {
  return clip_end(printable(name), kListedNameWidth);
}

std::string shortened(std::string_view name) {
  return clipped(listed_name(name));
}

std::string origin_text(const analysis::Origin& origin) {
  std::string text;
  if (!origin.operators.empty()) text += ", by " + operator_label(origin, kListedNameWidth);
  if (origin.line) text += ", at " + line_label(origin, kListedNameWidth);
  return text;
}

std::string place_of(const Event& event) {
  if (event.type != Event::Type::command)
    return "thread " + std::to_string(event.thread.value_or(0));
  return event.queue ? "queue " + std::to_string(*event.queue) : "device";
}

void add_columns(PieceWriter& out, std::string_view start, std::string_view duration,
                 std::string_view pid, std::string_view place) {
  const auto padding = [](std::string_view text, std::size_t width) {
    return std::string_view("               ").substr(0, width - std::min(width, text.size()));
  };
  out.add(padding(start, 14), start, "  ", padding(duration, 8), duration, "  ", padding(pid, 8),
          pid, "  ", place, padding(place, 15), "  ");
}

// One file's events.
class LineWriter {
 public:
  explicit LineWriter(PieceWriter& out) : out_(out) {}

  void add(const Event& event) {
    add_columns(out_,
                event.start_ns ? format_fixed(static_cast<double>(*event.start_ns) / 1e6, 4) : "-",
                event.duration_ns ? format_time(*event.duration_ns) : "-",
                std::to_string(event.pid), place_of(event));
    add_name(event);
    add_details(event);
    out_.add("\n");
  }

 private:
  void add_name(const Event& event) {
    if (event.type != Event::Type::range && event.type != Event::Type::mark) {
      return out_.add(names_(event.name));
    }
    out_.add(event.type == Event::Type::mark ? "mark " : "range ", texts_(event.domain),
             event.domain.empty() ? "" : ": ", texts_(event.name),
             event.closed ? "" : ", never closed");
  }

  void add_sizes(std::string_view label, const auto& sizes) {
    out_.add(label, sizes[0], "x", sizes[1], "x", sizes[2]);
  }

  void add_details(const Event& event) {
    if (event.shape) add_sizes(", lanes ", event.shape->lanes);
    if (event.shape && event.shape->group[0] != 0) add_sizes(", group ", event.shape->group);
    if (event.bytes > 0) out_.add(", ", format_bytes(event.bytes));
    if (event.instrumented) out_.add(", instrumented");
    if (event.overhead_ns > 0) out_.add(", ", format_time(event.overhead_ns), " of it Warpglass's");
    if (event.state != store::CommandState::completed) out_.add(", ", store::name_of(event.state));
    if (event.status != 0) out_.add(", status ", event.status);
    if (event.pass != 1) out_.add(", pass ", event.pass);
    if (event.origin != nullptr) {
      const auto [place, is_new] = origins_.try_emplace(event.origin);
      if (is_new) place->second = origin_text(*event.origin);
      out_.add(place->second);
    }
    if (!event.ranges.empty()) out_.add(", in ", texts_(event.ranges.back()));
  }

  PieceWriter& out_;
  TextCache names_{shortened};
  TextCache texts_{clipped};
  std::unordered_map<const analysis::Origin*, std::string> origins_;
};

}  // namespace

void write_timeline(std::ostream& out, const std::vector<analysis::ResultFile>& files) {
  PieceWriter pieces(out);
  add_columns(pieces, "start (ms)", "duration", "pid", "where");
  pieces.add("what\n");
  std::optional<LineWriter> lines;
  std::size_t run = 0;
  analysis::for_each_event(files, [&](const Event& event) {
    if (std::exchange(run, event.run) != event.run || !lines) lines.emplace(pieces);
    lines->add(event);
  });
  pieces.flush();
}

}  // namespace warpglass::report
