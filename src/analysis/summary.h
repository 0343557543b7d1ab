// All that a report says about one or more results.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "analysis/attribution.h"
#include "analysis/frames.h"
#include "analysis/hot_spots.h"
#include "analysis/listing.h"
#include "analysis/occupancy.h"
#include "analysis/sensors.h"
#include "analysis/statistics.h"
#include "analysis/tool_use.h"
#include "store/reader.h"
#include "warpglass/launch.h"
#include "wire/shader.h"

namespace warpglass::analysis {

struct ResultFile {
  std::string name;  // As the user knows it.
  const store::Reader* reader = nullptr;
};

struct Remark {
  std::string text;
  std::string remedy;

  friend bool operator==(const Remark&, const Remark&) = default;
};

// A kernel's launches of one shape on one device.
struct ShapeSummary {
  std::optional<std::size_t> device;  // An index into Summary::devices.
  LaunchShape shape;
  std::uint64_t launches = 0;
  std::optional<Statistics> unmodified;
  std::optional<Statistics> instrumented;
  std::optional<ShapeOccupancy> occupancy;
};

struct KernelSummary {
  std::string name;  // Demangled.
  std::string mangled_name;
  std::string api;
  std::uint64_t code_hash = 0;
  std::uint64_t hash = 0;  // The one that filters take; 0 where it is not known.

  std::uint64_t launches = 0;
  std::uint64_t untimed_launches = 0;
  std::uint64_t accompanying_launches = 0;  // Those of them whose draw has the time.
  std::optional<Nanoseconds> time_ns;
  TimeBasis time_basis = TimeBasis::measured;
  std::optional<Statistics> unmodified;
  std::optional<Statistics> instrumented;
  std::vector<ShapeSummary> shapes;
  std::vector<Portion> origins;  // Of Summary::origins.
  std::optional<SampledActivity> activity;

  std::uint64_t counted_launches = 0;
  std::optional<Remark> skip;  // Set where it should have counts but has none.
  std::vector<Remark> notes;
  std::vector<store::DriverStatistic> statistics;
  std::vector<store::Twin> twins;
  std::map<std::string, Results> tools;
  std::map<std::string, ToolUse> tool_uses;    // One for each of `tools`.
  std::map<std::string, std::string> sources;  // Texts by path.
  std::optional<Counts> counts;
  std::vector<HotLine> lines;
  LoopsByBlock loops;  // Of the first twin.

  const Results* hotspots() const;
  // Empty unless it is a shader.
  std::optional<wire::Stage> stage() const { return wire::stage_of(mangled_name); }
};

struct DeviceSummary {
  store::Device device;
  std::string host;
  std::uint64_t commands = 0;
  Nanoseconds busy_ns = 0;
  std::size_t run = 0;               // An index into Summary::runs.
  std::optional<double> busy_share;  // Of the time that its run recorded.
};

// Copies, fills, maps and the like, of one kind.
struct TransferSummary {
  store::CommandKind kind{};
  std::uint64_t count = 0;
  std::uint64_t bytes = 0;
  std::uint64_t timed_bytes = 0;
  std::optional<Statistics> times;

  std::optional<double> gigabytes_per_second() const;
};

struct CallSummary {
  std::string name;
  std::uint64_t count = 0;
  std::uint64_t errors = 0;
  std::uint64_t bytes = 0;
  Nanoseconds time_ns = 0;  // Without the time spent waiting for Warpglass.
  Nanoseconds max_ns = 0;
};

struct ProcessSummary {
  std::size_t run = 0;  // An index into Summary::runs.
  store::Process process;
  std::uint64_t calls = 0;
  std::uint64_t commands = 0;
};

struct RunSummary {
  std::string file;
  store::Run run;
  std::optional<std::vector<Interval>> windows;  // No list where all of it was recorded.

  std::optional<Nanoseconds> recorded_ns() const;
};

// A way in which counting may have changed what the program did.
struct Caveat {
  std::string code;
  std::string text;
};

// How much of the kernels that were meant to be counted has counts.
struct CountedShare {
  std::size_t kernels = 0;
  std::size_t counted_kernels = 0;
  Nanoseconds time_ns = 0;
  Nanoseconds counted_time_ns = 0;
};

// Lists of things that take time have the longest first.
struct Summary {
  std::vector<RunSummary> runs;
  std::vector<DeviceSummary> devices;
  std::vector<EnergySummary> energy;
  std::vector<ProcessSummary> processes;
  std::vector<FrameSummary> frames;
  std::vector<KernelSummary> kernels;
  std::optional<CountedShare> coverage;  // Empty where none was meant to be.
  std::vector<Origin> origins;
  std::vector<LineSummary> python_lines;
  std::vector<RangeSummary> ranges;
  std::vector<TransferSummary> transfers;
  std::vector<CallSummary> calls;
  std::map<store::CommandState, std::uint64_t> commands;
  Nanoseconds overhead_ns = 0;
  std::vector<store::Notice> notices;
  std::vector<Caveat> caveats;
};

// Kernels of several files are one where API, name and code agree. Slices may be many, so only
// those of the kinds in `per` are read. Throws base::Error.
Summary summarize(const std::vector<ResultFile>& files, const SliceKinds& per = {});

}  // namespace warpglass::analysis
