// A timeline of bounded size, for drawing. Where events are too many, neighbours are merged.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/summary.h"

namespace warpglass::analysis {

// One event, or several that lie within Overview::grain_ns.
struct Bar {
  Nanoseconds start_ns = 0;
  Nanoseconds end_ns = 0;
  Nanoseconds busy_ns = 0;     // The sum of its events' durations.
  Nanoseconds longest_ns = 0;  // Of the event that `label` describes.
  std::uint32_t events = 1;
  std::uint32_t label = 0;  // An index into Overview::labels.
  store::Id call = 0;       // Joins a command to the call that enqueued it; 0 if merged or unknown.
};

// What events that are alike have in common.
struct Label {
  std::string_view kind;  // That of a call, command or range, or "overhead".
  std::string name;       // A kernel's is mangled.
  std::uint64_t code_hash = 0;
  std::optional<LaunchShape> shape;
  std::uint64_t bytes = 0;
  bool instrumented = false;
  std::optional<Origin> origin;
};

struct Track {
  enum class Kind : std::uint8_t { queue, ranges, calls, overheads };

  Kind kind = Kind::queue;
  std::size_t run = 0;  // An index into the files.
  std::uint32_t pid = 0;
  std::uint64_t id = 0;  // Of the queue or thread; 0 for ranges that belong to no thread.
  std::string place;     // A queue's device, or the ranges' domain.
  std::size_t depth = 0;
  std::vector<Bar> bars;  // By start.
};

struct Overview {
  std::vector<Label> labels;
  std::vector<Track> tracks;  // Queues, then each thread's, process by process.
  Nanoseconds grain_ns = 0;   // No merged bar is longer. 0 if each event has its own.
};

struct Stretch {
  Nanoseconds from_ns = 0;
  Nanoseconds to_ns = 0;
};

// Has every timed event of the first pass, in at most `most_bars` bars, or else one for each track.
// With `only`, it has those that touch that stretch. The ranks of a job share a time axis. Throws
// base::Error.
Overview overview_of(const std::vector<ResultFile>& files, std::size_t most_bars,
                     const std::optional<Stretch>& only = std::nullopt);

}  // namespace warpglass::analysis
