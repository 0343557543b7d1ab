// What results hold, gathered row by row. summary.cpp prices and ranks it.
#pragma once

#include "analysis/summary.h"

namespace warpglass::analysis {

using DeviceIndex = std::optional<std::size_t>;
using ShapeKey =
    std::tuple<DeviceIndex, decltype(LaunchShape::lanes), decltype(LaunchShape::group)>;

// Those of a shape's launches that are charged to the same names.
struct NamedLaunches {
  Share share;  // Its time leaves out the instrumented launches.
  std::int64_t instrumented = 0;
  Nanoseconds instrumented_ns = 0;
};

struct ShapeTimes {
  std::uint64_t launches = 0;
  std::vector<Nanoseconds> unmodified;
  std::vector<Nanoseconds> instrumented;
  std::vector<Nanoseconds> instrumented_starts;
  std::map<Attribution::Key, NamedLaunches> named;
  ResourceTally resources;
};

struct KernelFacts {
  KernelSummary summary;
  std::map<ShapeKey, ShapeTimes> shapes;
  Attribution::Shares shares;
  std::optional<store::Run> counting_run;
  bool missed_second_pass = false;
};

struct TransferFacts {
  TransferSummary summary;
  std::vector<Nanoseconds> times;
};

// What the files hold, merged.
struct SummaryFacts {
  Summary summary;
  std::map<std::tuple<std::string, std::string, std::uint64_t>, KernelFacts> kernels;
  std::map<store::CommandKind, TransferFacts> transfers;
  std::map<std::string, CallSummary> calls;
  Attribution attribution;
  std::vector<std::vector<Interval>> busy;  // By device.
};

// Throws base::Error.
void add_facts(const ResultFile& file, const SliceKinds& per, SummaryFacts& facts);

}  // namespace warpglass::analysis
