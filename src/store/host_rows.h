// What the program's threads were doing, sampled at each tick of a clock.
#pragma once

#include <string>
#include <tuple>

#include "store/rows.h"

namespace warpglass::store {

enum class ThreadState : std::uint8_t {
  computing,  // On a core, or ready for one.
  sleeping,
  waiting,  // For another thread or process.
  io,
  blocked,  // In a driver, or for a cause that the system does not tell.
};
inline constexpr std::size_t kThreadStates = static_cast<std::size_t>(ThreadState::blocked) + 1;

struct HostTick {
  static constexpr const char* kTable = "host_ticks";
  static constexpr bool kOlderFilesLackIt = true;
  static constexpr bool kHoldsOnlyIntegers = true;
  Id id = 0;
  Nanoseconds time_ns = 0;
  Nanoseconds length_ns = 0;          // The time that it stands for.
  std::optional<Nanoseconds> cpu_ns;  // Used in that time by all of the program's processes.

  static auto fields(auto& r) { return std::tie(r.id, r.time_ns, r.length_ns, r.cpu_ns); }
};

struct HostThread {
  static constexpr const char* kTable = "host_threads";
  static constexpr bool kOlderFilesLackIt = true;
  Id id = 0;
  std::uint32_t pid = 0;
  std::uint32_t tid = 0;
  std::string name;

  static auto fields(auto& r) { return std::tie(r.id, r.pid, r.tid, r.name); }
};

// A native function, which has a module, or a line of a Python function.
struct HostFrame {
  static constexpr const char* kTable = "host_frames";
  static constexpr bool kOlderFilesLackIt = true;
  Id id = 0;
  std::string name;  // Mangled.
  std::optional<std::string> module;
  std::optional<std::string> file;
  std::optional<std::uint32_t> line;

  static auto fields(auto& r) { return std::tie(r.id, r.name, r.module, r.file, r.line); }
};

// An innermost frame, and the rest of the stack, which has a lower id.
struct HostStack {
  static constexpr const char* kTable = "host_stacks";
  static constexpr bool kOlderFilesLackIt = true;
  static constexpr bool kHoldsOnlyIntegers = true;
  Id id = 0;
  std::optional<Id> caller;
  Id frame = 0;

  static auto fields(auto& r) { return std::tie(r.id, r.caller, r.frame); }
};

// Neighbouring ticks at which a thread was alike. Each thread's rows are in the order of time.
struct HostSample {
  static constexpr const char* kTable = "host_samples";
  static constexpr bool kOlderFilesLackIt = true;
  static constexpr bool kHoldsOnlyIntegers = true;
  Id thread = 0;
  Id first_tick = 0;
  Id ticks = 0;
  ThreadState state{};
  std::optional<Id> stack;
  bool inferred = false;                // Its innermost frames may be calls that had returned.
  std::optional<Nanoseconds> taken_ns;  // When the stack was copied, if not at the first tick.

  static auto fields(auto& r) {
    return std::tie(r.thread, r.first_tick, r.ticks, r.state, r.stack, r.inferred, r.taken_ns);
  }
};

// Something that the system kept the sampler from seeing.
struct HostLimit {
  static constexpr const char* kTable = "host_limits";
  static constexpr bool kOlderFilesLackIt = true;
  static constexpr const char* kNoPerf = "no_perf_events";
  std::string code;
  std::string text;
  std::string remedy;

  static auto fields(auto& r) { return std::tie(r.code, r.text, r.remedy); }
};

}  // namespace warpglass::store
