#pragma once

#include <algorithm>

#include "store/rows.h"

namespace warpglass::store {

// One process's calls of one function, so that a report need not read them all.
struct CallTotal {
  static constexpr const char* kTable = "call_totals";
  static constexpr bool kOlderFilesLackIt = true;
  Id process = 0;
  Id name = 0;
  std::uint64_t count = 0;
  std::uint64_t errors = 0;
  std::uint64_t bytes = 0;
  Nanoseconds time_ns = 0;  // These two leave out the waits for Warpglass.
  Nanoseconds max_ns = 0;

  void add(const Call& call) {
    ++count;
    errors += call.status != 0 ? 1 : 0;
    bytes += call.bytes;
    // A damaged spool's calls may each last a year.
    constexpr Nanoseconds kLongest = Nanoseconds{1} << 56;
    time_ns = std::min(time_ns + std::min(call.duration_ns - call.overhead_ns, kLongest), kLongest);
    max_ns = std::max(max_ns, call.duration_ns - call.overhead_ns);
  }
  static auto fields(auto& r) {
    return std::tie(r.process, r.name, r.count, r.errors, r.bytes, r.time_ns, r.max_ns);
  }
};

}  // namespace warpglass::store
