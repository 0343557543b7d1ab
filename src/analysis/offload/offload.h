// How well a program keeps its devices at work.
#pragma once

#include <map>
#include <vector>

#include "analysis/host/profile.h"
#include "analysis/offload/sweep.h"
#include "analysis/summary.h"

namespace warpglass::analysis {

// Below this size, a copy's time is mostly the cost of starting it.
inline constexpr std::uint64_t kSmallCopyBytes = 64'000;
// From this many turns on, something counts as done in a loop.
inline constexpr std::uint64_t kLoopTurns = 10;

struct Traffic {
  std::uint64_t count = 0;
  std::uint64_t bytes = 0;
  Nanoseconds time_ns = 0;

  Traffic& operator+=(const Traffic& other);
};

struct KernelOffload {
  Traffic to_device;                   // The copies just before its launches.
  Traffic to_host;                     // Those just after.
  std::uint64_t delayed_launches = 0;  // The unmodified, timed ones.
  Nanoseconds queue_delay_ns = 0;      // Summed over them.
  std::uint64_t tiny_launches = 0;
  Cost tiny_cost;
};

// Copies between the host and a device that are alike.
struct CopyKey {
  store::CommandKind kind{};
  bool is_cuda = false;
  bool is_small = false;
  std::uint64_t bytes = 0;   // 0 for all small ones, and for the rest where groups are too many.
  std::uint64_t source = 0;  // 0 with `bytes`, and where it was not recorded.

  auto operator<=>(const CopyKey&) const = default;
};

struct CopyGroup {
  Traffic traffic;
  Cost cost;
};

// Calls that come again and again between launches.
struct Habit {
  std::uint64_t turns = 0;
  Nanoseconds idle_ns = 0;  // What they cost the device.
};

struct DeviceOffload {
  std::size_t device = 0;  // An index into Summary::devices.
  Times times;
};

// Several runs are added up.
struct Offload {
  Times times;                         // A device is busy if any is.
  std::vector<DeviceOffload> devices;  // Those that did work.
  std::vector<KernelOffload> kernels;  // One for each of Summary::kernels.
  std::map<CopyKey, CopyGroup> copies;
  std::uint64_t waits = 0;
  Habit waits_between_launches;  // With no copy on either side.
  Habit allocations;             // Of sizes that were allocated before, and releases.
  Habit compilations;            // That led to no new kernel.
  std::optional<HostProfile> host;
};

// `summary` is that of `files`. Throws base::Error.
Offload analyze_offload(const std::vector<ResultFile>& files, const Summary& summary);

}  // namespace warpglass::analysis
