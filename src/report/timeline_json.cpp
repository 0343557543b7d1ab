#include "report/timeline_json.h"

#include <utility>

#include "report/event_stream.h"

namespace warpglass::report {
namespace {

using analysis::Event;

// One file's events.
class ItemWriter {
 public:
  ItemWriter(PieceWriter& out, const JsonFormats& formats)
      : out_(out), formats_(formats), texts_(formats.text) {}

  void add(const Event& event) {
    out_.add(R"({"type":")", name_of(event.type), R"(","name":")", texts_(event.name),
             R"(","kind":")", event.kind, R"(","run":)", event.run, R"(,"pass":)", event.pass,
             R"(,"pid":)", event.pid);
    add_or_null(R"(,"thread":)", event.thread);
    add_or_null(R"(,"start_ns":)", event.start_ns);
    add_or_null(R"(,"duration_ns":)", event.duration_ns);
    if (event.type == Event::Type::range || event.type == Event::Type::mark) {
      add_range(event);
    } else if (event.type != Event::Type::overhead) {
      add_or_null(R"(,"call":)", event.call);
      out_.add(R"(,"status":)", event.status, R"(,"bytes":)", event.bytes);
      event.type == Event::Type::call ? out_.add(R"(,"overhead_ns":)", event.overhead_ns)
                                      : add_command(event);
    }
    out_.add("}");
  }

 private:
  static std::string_view truth(bool holds) { return holds ? "true" : "false"; }

  void add_or_null(std::string_view key, const auto& number) {
    number ? out_.add(key, *number) : out_.add(key, "null");
  }

  void add_sizes(std::string_view key, const auto& sizes) {
    out_.add(key, "[", sizes[0], ",", sizes[1], ",", sizes[2], "]");
  }

  void add_range(const Event& event) {
    event.domain.empty() ? out_.add(R"(,"domain":null)")
                         : out_.add(R"(,"domain":")", texts_(event.domain), "\"");
    out_.add(R"(,"depth":)", event.depth, R"(,"closed":)", truth(event.closed),
             R"(,"overhead_ns":)", event.overhead_ns);
  }

  void add_command(const Event& event) {
    add_or_null(R"(,"enqueue_ns":)", event.enqueue_ns);
    add_or_null(R"(,"queue":)", event.queue);
    add_or_null(R"(,"device":)", event.device);
    out_.add(R"(,"state":")", store::name_of(event.state), "\"");
    for (std::size_t i = 0; i < event.ranges.size(); ++i) {
      out_.add(i == 0 ? R"(,"ranges":[")" : ",\"", texts_(event.ranges[i]),
               i + 1 == event.ranges.size() ? "\"]" : "\"");
    }
    if (event.origin != nullptr) {
      std::string& origin = origins_[event.origin];
      if (origin.empty()) origin = formats_.origin(*event.origin);
      out_.add(R"(,"origin":)", origin);
    }
    if (!event.shape) return;
    add_sizes(R"(,"lanes":)", event.shape->lanes);
    event.shape->group[0] == 0 ? out_.add(R"(,"group":null)")
                               : add_sizes(R"(,"group":)", event.shape->group);
    out_.add(R"(,"instrumented":)", truth(event.instrumented));
  }

  PieceWriter& out_;
  const JsonFormats& formats_;
  TextCache texts_;
  std::unordered_map<const analysis::Origin*, std::string> origins_;
};

}  // namespace

void write_timeline_items(std::ostream& out, const std::vector<analysis::ResultFile>& files,
                          const JsonFormats& formats) {
  PieceWriter pieces(out);
  std::optional<ItemWriter> items;
  std::size_t run = 0;
  analysis::for_each_event(files, [&](const Event& event) {
    pieces.add(items ? ",\n" : "\n");
    if (std::exchange(run, event.run) != event.run || !items) items.emplace(pieces, formats);
    items->add(event);
  });
  pieces.flush();
}

}  // namespace warpglass::report
