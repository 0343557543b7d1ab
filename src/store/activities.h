// What a program asked of its devices, in the order in which it asked.
#pragma once

#include <functional>
#include <optional>

#include "store/reader.h"

namespace warpglass::store {

// A command with the call that enqueued it; or alone, a call that waits, allocates or compiles. A
// blocking copy is therefore two, its command first. Ids are 0 where there is none.
struct Activity {
  Nanoseconds call_start_ns = 0;  // A command without a call has its own start in both.
  Nanoseconds call_end_ns = 0;
  Id process = 0;
  std::uint32_t thread = 0;
  std::uint64_t bytes = 0;
  CallKind call_kind = CallKind::enqueue;  // Any other means a call alone.

  CommandKind kind = CommandKind::other;
  bool instrumented = false;
  bool is_timed = false;
  Id queue = 0;
  Id kernel = 0;
  Id shape = 0;
  Nanoseconds start_ns = 0;
  Nanoseconds duration_ns = 0;
  std::uint64_t source = 0;  // Of a copy; 0 in an older result.
  std::uint64_t destination = 0;

  bool is_command() const { return call_kind == CallKind::enqueue; }
};

// Visits them by `call_start_ns`, without markers. Each thread's rows are stored nearly in order,
// so this merges stretches of rows, and holds only those that overlap in time.
void visit_activities(const Reader& reader, const std::function<void(const Activity&)>& visit);

}  // namespace warpglass::store
