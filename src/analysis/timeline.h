#pragma once

#include <array>
#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "analysis/summary.h"

namespace warpglass::analysis {

// One call, command, range, mark or wait for Warpglass, with its ids resolved.
struct Event {
  enum class Type { call, command, overhead, range, mark };

  Type type = Type::call;
  std::size_t run = 0;  // An index into Summary::runs.
  std::uint32_t pid = 0;
  int pass = 1;
  std::optional<std::uint64_t> thread;
  std::string_view name;  // Of the call, kernel, range or mark; otherwise the kind.
  std::string_view kind;
  std::optional<Nanoseconds> start_ns;
  std::optional<Nanoseconds> duration_ns;
  std::int64_t status = 0;
  std::uint64_t bytes = 0;
  std::optional<store::Id> call;  // A call's own id, or that of the call that enqueued a command.

  Nanoseconds overhead_ns = 0;  // Calls and ranges.

  std::string_view domain;  // Ranges and marks.
  std::size_t depth = 0;
  bool closed = true;

  std::optional<Nanoseconds> enqueue_ns;  // Commands, from here on.
  std::optional<store::Id> queue;
  std::optional<std::size_t> device;  // An index into Summary::devices.
  store::CommandState state = store::CommandState::completed;
  std::optional<LaunchShape> shape;
  bool instrumented = false;
  const Origin* origin = nullptr;
  std::vector<std::string_view> ranges;  // Around its call; parents before their children.
};

inline std::string_view name_of(Event::Type type) {
  constexpr std::array<std::string_view, 5> kNames{"call", "command", "overhead", "range", "mark"};
  return kNames.at(static_cast<std::size_t>(type));
}

// File by file, in the order of their starts. Texts and origins keep their addresses until the next
// file.
void for_each_event(const std::vector<ResultFile>& files,
                    const std::function<void(const Event&)>& visit);

// Several times faster, for not sorting. It is given each file once, in the summary's order.
class EventStream {
 public:
  // The commands, nearly in the order of their starts, then the ranges, waits and calls. Commands
  // lack `thread` and `enqueue_ns`. Each text keeps its address until this returns.
  void read(const store::Reader& reader, const std::function<void(const Event&)>& visit);

 private:
  std::size_t runs_ = 0;
  std::size_t devices_ = 0;
};

}  // namespace warpglass::analysis
