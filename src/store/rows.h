// The rows of a result's tables. `fields` lists the columns in the schema's order, for writing and
// reading alike. Times are nanoseconds on the host's clock since the run began.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>

#include "wire/records.h"

namespace warpglass::store {

using Id = std::int64_t;
using Nanoseconds = std::int64_t;
using wire::CallKind;
using wire::CommandKind;
using wire::RangeKind;
using wire::SpanKind;

enum class CommandState : std::uint8_t {
  completed,
  incomplete,    // Never seen to end.
  failed,        // The driver reported an error, or gave no times.
  absurd,        // It ended, but its times cannot be right.
  untimed,       // It ended, where the API lets nobody time it.
  accompanying,  // An earlier stage of a draw, whose time is that of its last stage.
};
inline constexpr std::size_t kCommandStates =
    static_cast<std::size_t>(CommandState::accompanying) + 1;

std::string_view name_of(wire::Api api);
// As people write it, from the name that a result has for it.
std::string_view title_of_api(std::string_view api);
std::string_view name_of(CallKind kind);
std::string_view name_of(CommandKind kind);
std::string_view name_of(CommandState state);
std::string_view name_of(RangeKind kind);

struct Run {
  static constexpr const char* kTable = "run";
  std::string version;
  std::string command;  // Quoted for a shell.
  std::string directory;
  std::string host;
  std::string started;  // ISO 8601, UTC.
  std::string tools;
  std::string launches;
  bool counting = false;
  int passes = 1;
  std::optional<Nanoseconds> wall_ns;  // Of the first pass.
  std::optional<int> exit_status;      // Empty where Warpglass did not see the end.
  std::optional<int> signal;

  static auto fields(auto& r) {
    return std::tie(r.version, r.command, r.directory, r.host, r.started, r.tools, r.launches,
                    r.counting, r.passes, r.wall_ns, r.exit_status, r.signal);
  }
};

// One API's part of one process.
struct Process {
  static constexpr const char* kTable = "processes";
  Id id = 0;
  std::uint32_t pid = 0;
  std::uint32_t parent_pid = 0;
  std::string api;
  std::string command;
  int pass = 1;
  Nanoseconds start_ns = 0;
  std::optional<Nanoseconds> end_ns;  // Empty unless it ran its exit handlers.
  std::uint64_t dropped_records = 0;

  static auto fields(auto& r) {
    return std::tie(r.id, r.pid, r.parent_pid, r.api, r.command, r.pass, r.start_ns, r.end_ns,
                    r.dropped_records);
  }
};

struct Device {
  static constexpr const char* kTable = "devices";
  Id id = 0;
  std::string api;
  std::string name;
  std::string driver;
  std::optional<std::uint32_t> cores;

  static auto fields(auto& r) { return std::tie(r.id, r.api, r.name, r.driver, r.cores); }
};

struct Queue {
  static constexpr const char* kTable = "queues";
  Id id = 0;
  Id process = 0;
  std::optional<Id> device;
  bool out_of_order = false;

  static auto fields(auto& r) { return std::tie(r.id, r.process, r.device, r.out_of_order); }
};

struct KernelName {
  static constexpr const char* kTable = "kernels";
  Id id = 0;
  std::string api;
  std::string name;
  std::uint64_t code_hash = 0;

  static auto fields(auto& r) { return std::tie(r.id, r.api, r.name, r.code_hash); }
};

struct Shape {
  static constexpr const char* kTable = "shapes";
  Id id = 0;
  std::array<std::uint64_t, 3> lanes{};
  std::array<std::uint32_t, 3> group{};

  static auto fields(auto& r) {
    return std::tie(r.id, r.lanes[0], r.lanes[1], r.lanes[2], r.group[0], r.group[1], r.group[2]);
  }
};

struct CallName {
  static constexpr const char* kTable = "call_names";
  Id id = 0;
  std::string name;

  static auto fields(auto& r) { return std::tie(r.id, r.name); }
};

struct Call {
  static constexpr const char* kTable = "calls";
  static constexpr bool kHoldsOnlyIntegers = true;
  Id id = 0;
  Id process = 0;
  std::uint32_t thread = 0;
  Id name = 0;
  CallKind kind = CallKind::other;
  Nanoseconds start_ns = 0;
  Nanoseconds duration_ns = 0;
  Nanoseconds overhead_ns = 0;  // The part of the duration spent waiting for Warpglass.
  std::int32_t status = 0;
  std::uint64_t bytes = 0;

  static auto fields(auto& r) {
    return std::tie(r.id, r.process, r.thread, r.name, r.kind, r.start_ns, r.duration_ns,
                    r.overhead_ns, r.status, r.bytes);
  }
};

struct Command {
  static constexpr const char* kTable = "commands";
  static constexpr bool kHoldsOnlyIntegers = true;
  Id process = 0;
  std::optional<Id> call;
  std::optional<Id> queue;
  CommandKind kind = CommandKind::other;
  std::optional<Id> kernel;
  std::optional<Id> shape;
  bool instrumented = false;
  std::uint64_t bytes = 0;
  CommandState state = CommandState::incomplete;
  std::int64_t status = 0;
  std::optional<Nanoseconds> start_ns;  // Both are empty unless it completed.
  std::optional<Nanoseconds> duration_ns;
  std::optional<Id> origin;
  std::optional<Id> scope;
  // Of a copy: a host address, a device address, or a buffer's handle plus the offset in it.
  std::optional<std::uint64_t> source;
  std::optional<std::uint64_t> destination;

  static auto fields(auto& r) {
    return std::tie(r.process, r.call, r.queue, r.kind, r.kernel, r.shape, r.instrumented, r.bytes,
                    r.state, r.status, r.start_ns, r.duration_ns, r.origin, r.scope, r.source,
                    r.destination);
  }
};

struct Overhead {
  static constexpr const char* kTable = "overheads";
  Id process = 0;
  std::uint64_t thread = 0;
  Nanoseconds start_ns = 0;
  Nanoseconds duration_ns = 0;

  static auto fields(auto& r) { return std::tie(r.process, r.thread, r.start_ns, r.duration_ns); }
};

// A range's name at one place in the nesting. Its parent has a lower id.
struct RangeName {
  static constexpr const char* kTable = "range_names";
  static constexpr bool kOlderFilesLackIt = true;
  Id id = 0;
  std::optional<Id> parent;
  std::string domain;
  std::string name;

  static auto fields(auto& r) { return std::tie(r.id, r.parent, r.domain, r.name); }
};

struct Range {
  static constexpr const char* kTable = "ranges";
  static constexpr bool kHoldsOnlyIntegers = true;
  static constexpr bool kOlderFilesLackIt = true;
  Id process = 0;
  std::uint32_t thread = 0;  // The one that began it.
  Id name = 0;
  RangeKind kind = RangeKind::thread;
  Nanoseconds start_ns = 0;
  Nanoseconds duration_ns = 0;
  bool closed = true;           // Otherwise it lasts as long as its process.
  Nanoseconds overhead_ns = 0;  // As in a call.

  static auto fields(auto& r) {
    return std::tie(r.process, r.thread, r.name, r.kind, r.start_ns, r.duration_ns, r.closed,
                    r.overhead_ns);
  }
};

// One of the innermost ranges that were open when a command was enqueued. A scope has several rows
// only where ranges overlap without nesting.
struct ScopeMember {
  static constexpr const char* kTable = "scopes";
  static constexpr bool kOlderFilesLackIt = true;
  Id id = 0;
  Id range_name = 0;

  static auto fields(auto& r) { return std::tie(r.id, r.range_name); }
};

struct PythonLine {
  static constexpr const char* kTable = "python_lines";
  static constexpr bool kOlderFilesLackIt = true;
  Id id = 0;
  std::string file;
  std::uint32_t line = 0;
  std::string function;
  std::optional<std::string> text;

  static auto fields(auto& r) { return std::tie(r.id, r.file, r.line, r.function, r.text); }
};

// What made a launch.
struct Origin {
  static constexpr const char* kTable = "origins";
  static constexpr bool kOlderFilesLackIt = true;
  Id id = 0;
  std::string operators;  // Outermost first, one a line.
  bool backward = false;
  std::optional<Id> own_line;
  std::optional<Id> library_line;

  static auto fields(auto& r) {
    return std::tie(r.id, r.operators, r.backward, r.own_line, r.library_line);
  }
};

struct Span {
  static constexpr const char* kTable = "spans";
  SpanKind kind{};
  std::optional<Id> process;
  std::optional<std::uint64_t> thread;
  Nanoseconds start_ns = 0;
  std::optional<Nanoseconds> end_ns;

  static auto fields(auto& r) {
    return std::tie(r.kind, r.process, r.thread, r.start_ns, r.end_ns);
  }
};

struct Notice {
  static constexpr const char* kTable = "notices";
  std::string code;
  std::string text;
  std::string remedy;
  std::uint64_t count = 1;  // Of the things that the code names.

  static auto fields(auto& r) { return std::tie(r.code, r.text, r.remedy, r.count); }
};

// Why some or all of a kernel's chosen launches have no counts.
struct Skip {
  static constexpr const char* kTable = "skips";
  Id kernel = 0;
  std::string reason;
  std::string remedy;

  static auto fields(auto& r) { return std::tie(r.kernel, r.reason, r.remedy); }
};

// What the driver says of its machine code for a kernel. One executable may hold several stages.
struct DriverStatistic {
  static constexpr const char* kTable = "driver_statistics";
  static constexpr bool kOlderFilesLackIt = true;
  Id kernel = 0;
  std::string executable;
  std::string name;
  std::string description;
  std::string value;

  static auto fields(auto& r) {
    return std::tie(r.kernel, r.executable, r.name, r.description, r.value);
  }
};

struct Twin {
  static constexpr const char* kTable = "twins";
  Id id = 0;
  Id kernel = 0;
  Id code = 0;
  std::string isa;
  std::string level;
  std::optional<std::uint32_t> warp_size;
  std::uint64_t launches = 0;  // Those that the tools saw.

  static auto fields(auto& r) {
    return std::tie(r.id, r.kernel, r.code, r.isa, r.level, r.warp_size, r.launches);
  }
};

}  // namespace warpglass::store
