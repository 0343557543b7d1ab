// All that can be said of a compiled kernel without running it. docs/analyze.md explains the model.
#pragma once

#include "analysis/offline/dependences.h"
#include "device/occupancy.h"

namespace warpglass::analysis::offline {

struct Settings {
  std::optional<device::Extent> group;
  std::optional<device::Extent> lanes;
  std::uint64_t dynamic_shared_bytes = 0;
  Trips trips;
  std::vector<double> runs;  // By block, from a real run; or empty.
  double filter_passes = 1;
  double cache_hits = 0;
};

enum class Bottleneck : std::uint8_t { compute, memory, latency };

std::string_view name_of(Bottleneck bottleneck);

// In a core's cycles for each warp.
struct UnitLoad {
  double shortest = 0;
  double typical = 0;
  double longest = 0;
};

struct Estimate {
  Rates rates;
  std::vector<Loop> loops;
  std::vector<double> runs;         // By block.
  std::vector<std::uint32_t> live;  // By instruction.
  std::array<std::uint32_t, isa::kCategories> instructions{};
  std::array<double, isa::kCategories> executed{};  // By one warp.
  std::uint32_t fetch_depth = 0;
  bool chases_pointers = false;
  std::optional<double> alu_fetch_ratio;
  std::array<UnitLoad, kUnits> units{};
  double lifetime = 0;  // The cycles of a warp that runs alone.
  double cycles = 0;    // Of a core, for each warp.
  Unit busiest{};       // Of the units that do work.
  Unit limit{};         // That, or a kind of wait.
  Bottleneck bottleneck{};
  double lanes_per_cycle = 0;  // Of the device.
  std::optional<double> time_ns;

  const UnitLoad& operator[](Unit unit) const { return units.at(static_cast<std::size_t>(unit)); }
  bool has_assumed_trips() const;
};

struct Study {
  isa::MachineKernel kernel;
  device::Device device;
  device::Launch launch;
  device::Occupancy occupancy;
  double warps_in_flight = 0;        // On a core.
  std::optional<Estimate> estimate;  // Empty if the code could not be decoded.
};

// A unit that is busy for less of the time than this is not the bottleneck, as in Nsight Compute.
inline constexpr double kBusyShare = 0.6;

// Throws base::Error if the launch cannot run.
Study study(isa::MachineKernel kernel, const device::Device& device, const Settings& settings);

}  // namespace warpglass::analysis::offline
