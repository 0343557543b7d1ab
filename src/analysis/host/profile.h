// What the host's threads did, above all while the device was idle. docs/host.md defines each part.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/statistics.h"
#include "store/host_rows.h"

namespace warpglass::analysis {

using store::ThreadState;

// Sums of the time that samples stand for.
struct SampledTime {
  Nanoseconds time_ns = 0;
  Nanoseconds idle_ns = 0;      // The device was idle in the steady state.
  Nanoseconds start_up_ns = 0;  // Start-up and compiling.

  SampledTime& operator+=(const SampledTime& other);
};

// Frames are indices into HostProfile::frames.
struct HostProfile {
  struct Stack {
    std::vector<std::size_t> frames;  // The outermost first.
    ThreadState state{};
    bool is_feeder = false;  // Its thread enqueues commands.
    bool is_inferred = false;
    SampledTime time;
  };
  // Of the feeders' idle time.
  struct Function {
    std::size_t frame = 0;
    ThreadState state{};  // That of most of `idle_ns`.
    Nanoseconds idle_ns = 0;
    Nanoseconds self_idle_ns = 0;
  };
  // The feeders' idle time, by the innermost frame of the program's own code.
  struct Cause {
    ThreadState state{};
    std::optional<std::size_t> frame;
    std::optional<std::size_t> callee;  // The library function that it was in.
    Nanoseconds idle_ns = 0;
  };

  std::vector<store::HostLimit> limits;
  std::uint64_t samples = 0;
  double rate_hz = 0;
  std::optional<double> cores;  // CPU time for each unit of time.
  std::optional<double> steady_cores;
  Nanoseconds idle_ns = 0;               // Of all causes.
  std::vector<store::HostFrame> frames;  // Demangled.
  // These have the most idle time first.
  std::vector<Stack> stacks;
  std::vector<Function> functions;
  std::vector<Cause> causes;
};

std::string_view name_of(ThreadState state);

}  // namespace warpglass::analysis
