// The records that every agent writes in the same way. Those that take text take a lock too, so
// the launch path keeps their ids in a CachedId. An id of 0 means that the disk is full.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "agent/common/window.h"
#include "base/clock.h"
#include "wire/messages.h"

namespace warpglass::agent {

// The id of a NameRecord with this text; 0 for empty text.
std::uint32_t name_id(std::string_view text);
// The id of a KernelRecord.
std::uint32_t kernel_id(std::string_view name, std::uint64_t code_hash);

// Repeats are left out.
void record_notice(std::string_view text, std::string_view remedy = {});
void record_skip(std::uint32_t kernel, std::string_view reason, std::string_view remedy = {});

// Sums the shards of a counter buffer, which has `layout.bytes()` bytes, into a CountsRecord.
void record_counts(std::uint64_t call, std::uint64_t twin, const wire::CounterLayout& layout,
                   std::span<const std::uint64_t> buffer);

// Less is not worth an OverheadRecord: on the launch path, and for collecting what has finished.
inline constexpr std::uint64_t kShortestOverheadNs = 20'000;
inline constexpr std::uint64_t kShortestHarvestNs = 100'000;

// Records its own lifetime as time that the program spent waiting for us, unless it is too short
// or begins outside a window.
class OverheadSpan {
 public:
  explicit OverheadSpan(std::uint64_t shortest_ns = 0) : shortest_ns_(shortest_ns) {}
  OverheadSpan(const OverheadSpan&) = delete;
  OverheadSpan& operator=(const OverheadSpan&) = delete;
  ~OverheadSpan();

 private:
  std::uint64_t shortest_ns_;
  bool recorded_ = is_recording();
  std::uint64_t start_ns_ = base::now_ns();
};

}  // namespace warpglass::agent
