#include <algorithm>

#include "analysis/advice/rules.h"

namespace warpglass::analysis::rules {
namespace {

constexpr std::uint64_t kLargeBytes = 1'000'000;
constexpr std::uint64_t kFastBytesPerNanosecond = 25;  // Pinning has little to add to this.

// No pinned buffer is larger. Empty where the result cannot tell.
std::optional<std::uint64_t> pinned_bytes(const Summary& summary) {
  const auto has_windows = [](const RunSummary& run) { return run.windows.has_value(); };
  if (std::any_of(summary.runs.begin(), summary.runs.end(), has_windows)) return std::nullopt;
  std::uint64_t bytes = 0;
  for (const CallSummary& call : summary.calls) {
    const auto has = [&](auto... parts) {
      return ((call.name.find(parts) != std::string::npos) || ...);
    };
    if (has("HostRegister", "Managed")) return std::nullopt;
    if (!has("HostAlloc", "MallocHost", "AllocHost")) continue;
    if (call.bytes == 0) return std::nullopt;
    bytes += call.bytes;
  }
  return bytes;
}

}  // namespace

// A copy that is larger than all of the program's pinned memory cannot have used it.
Findings pageable_copies(const Facts& facts) {
  const std::optional<std::uint64_t> pinned = pinned_bytes(facts.summary);
  if (!pinned) return {};
  Copies pageable;
  for (const auto& [key, group] : facts.offload.copies) {
    const auto time =
        static_cast<std::uint64_t>(std::max(group.traffic.time_ns, group.cost.total_ns()));
    const bool is_slow = group.traffic.bytes / kFastBytesPerNanosecond < time;
    if (key.is_cuda && key.bytes >= kLargeBytes && key.bytes > *pinned && is_slow) {
      pageable.add(group);
    }
  }
  // Pinning a buffer costs about as much as one copy of it saves.
  if (pageable.traffic.count < kLoopTurns) return {};
  return {{.title = "Copies of pageable memory",
           .evidence = "Copies of {bytes} used host memory that was not pinned, and held the run "
                       "up for {cost_ns}.",
           .figures = pageable.figures(),
           .fix = "Allocate host buffers that you reuse with cudaMallocHost; in PyTorch, use "
                  "pin_memory=True.",
           .saving_ns = pageable.cost_ns / 2}};
}

}  // namespace warpglass::analysis::rules
