// Writes the Trace Event Format, one event a line.
#include <fmt/core.h>

#include <array>

#include "analysis/ranks.h"
#include "base/names.h"
#include "report/event_stream.h"
#include "report/exports.h"
#include "report/perfetto_tracks.h"
#include "report/terminal.h"
#include "store/run_details.h"

namespace warpglass::report {
namespace {

using namespace analysis;

constexpr std::size_t kSliceNameWidth = 120;

std::string kernel_text(std::string_view name) {
  return printable_in_quotes(
      clip_end(printable(base::short_name(name, kSliceNameWidth)), kSliceNameWidth));
}

// One file's events.
class EventWriter {
 public:
  // Flows are numbered from `first_flow` by the ids of their calls.
  EventWriter(PieceWriter& out, Tracks& tracks, Nanoseconds shift, std::uint64_t first_flow)
      : out_(out), tracks_(tracks), shift_(shift), first_flow_(first_flow) {}

  void add(const Event& event) {
    if (!event.start_ns || !event.duration_ns) return;
    const Track track = tracks_.of(event);
    const bool is_command = event.type == Event::Type::command;
    const bool is_mark = event.type == Event::Type::mark;
    out_.add(",\n{\"ph\":\"", is_mark ? "i" : "X", R"(","cat":")", category_of(event),
             R"(","name":")", is_command ? kernel_names_(event.name) : texts_(event.name),
             R"(","pid":)", track.pid, R"(,"tid":)", track.tid);
    add_time(R"(,"ts":)", *event.start_ns + shift_);
    is_mark ? out_.add(R"(,"s":"t")") : add_time(R"(,"dur":)", *event.duration_ns);
    if (event.call) add_flow(static_cast<std::uint64_t>(*event.call), is_command);
    add_arguments(event);
    out_.add("}");
  }

 private:
  // Ids are dense, so only a damaged file has a higher one.
  static constexpr std::uint64_t kMostCalls = std::uint64_t{1} << 31;

  static std::string_view category_of(const Event& event) {
    if (event.type == Event::Type::call) return "call";
    return event.type == Event::Type::range ? "range" : event.kind;
  }

  // In microseconds. The last digit keeps a reader that truncates from losing a nanosecond.
  void add_time(std::string_view key, Nanoseconds time) {
    const auto size = static_cast<std::uint64_t>(std::max<Nanoseconds>(time, 0));
    const auto digit = [&](int unit) { return static_cast<char>('0' + size / unit % 10); };
    const std::array fraction{'.', digit(100), digit(10), digit(1), '1'};
    out_.add(key, size / 1000, std::string_view(fraction.data(), fraction.size()));
  }

  // Commands come before calls.
  void add_flow(std::uint64_t call, bool is_command) {
    if (call >= kMostCalls) return;
    if (is_command) {
      if (call >= has_commands_.size()) has_commands_.resize(call + call / 8 + 1);
      has_commands_[call] = true;
    } else if (call >= has_commands_.size() || !has_commands_[call]) {
      return;
    }
    out_.add(R"(,"bind_id":)", first_flow_ + call,
             is_command ? R"(,"flow_in":true)" : R"(,"flow_out":true)");
  }

  void add_arguments(const Event& event) {
    bool is_first = true;
    const auto add = [&](std::string_view key, const auto&... value) {
      out_.add(std::exchange(is_first, false) ? R"(,"args":{")" : ",\"", key, "\":", value...);
    };
    const auto add_sizes = [&](std::string_view key, const auto& sizes) {
      add(key, "\"", sizes[0], "x", sizes[1], "x", sizes[2], "\"");
    };
    if (event.shape) add_sizes("lanes", event.shape->lanes);
    if (event.shape && event.shape->group[0] != 0) add_sizes("group", event.shape->group);
    if (event.instrumented) add("instrumented", "true");
    if (event.bytes > 0) add("bytes", event.bytes);
    if (event.status != 0) add("status", event.status);
    if (event.overhead_ns > 0) add("overhead_ns", event.overhead_ns);
    if (!event.closed) add("closed", "false");
    if (!event.ranges.empty()) add("range", "\"", texts_(event.ranges.back()), "\"");
    if (const Origin* origin = event.origin) {
      if (!origin->operators.empty()) add("operator", "\"", texts_(origin->operators.back()), "\"");
      if (origin->line)
        add("line", "\"", texts_(origin->line->file), ":", origin->line->line, "\"");
    }
    if (!is_first) out_.add("}");
  }

  PieceWriter& out_;
  Tracks& tracks_;
  Nanoseconds shift_;
  std::uint64_t first_flow_;
  TextCache texts_{printable_in_quotes};
  TextCache kernel_names_{kernel_text};
  std::vector<bool> has_commands_;  // By call.
};

}  // namespace

void write_perfetto(std::ostream& out, const std::vector<ResultFile>& files) {
  std::vector<store::RunDetails> runs;
  runs.reserve(files.size());
  for (const ResultFile& file : files) runs.push_back(store::details_of(*file.reader));
  const std::vector<Nanoseconds> shifts = shifts_of(files);

  PieceWriter pieces(out);
  // The first entry lets each of the others start with a comma.
  pieces.add(R"({"displayTimeUnit":"ns","traceEvents":[)", "\n",
             R"({"ph":"M","name":"made_by","args":{"name":"Warpglass"}})");
  Tracks tracks([&](Track track, const std::string& name) {
    pieces.add(",\n", R"({"ph":"M","name":")", track.tid == 0 ? "process_name" : "thread_name",
               R"(","pid":)", track.pid);
    if (track.tid != 0) pieces.add(R"(,"tid":)", track.tid);
    pieces.add(R"(,"args":{"name":")", printable_in_quotes(name), "\"}}");
  });
  EventStream stream;
  for (std::size_t run = 0; run < files.size(); ++run) {
    const store::Reader& reader = *files[run].reader;
    std::string label = files.size() > 1 ? files[run].name : "";
    if (runs[run].rank) label = fmt::format("rank {} on {}", *runs[run].rank, reader.run().host);
    tracks.begin_file(reader, label);
    EventWriter events(pieces, tracks, shifts[run], std::uint64_t{run} << 32);
    stream.read(reader, [&](const Event& event) { events.add(event); });
  }
  pieces.add("\n]}\n");
  pieces.flush();
}

}  // namespace warpglass::report
