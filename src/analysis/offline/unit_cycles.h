// What each instruction takes of each of a core's units.
#pragma once

#include <span>

#include "analysis/offline/rates.h"
#include "engine/control_flow.h"
#include "isa/machine_kernel.h"
#include "warpglass/launch.h"

namespace warpglass::analysis::offline {

enum class Unit : std::uint8_t {
  issue,
  alu,
  integer,
  f64,
  transcendental,
  matrix,
  scalar,
  // The rest move data.
  texture,
  shared,
  l1,
  l2,
  dram,
  // And these are waits, in which no unit is busy.
  atomics,
  dispatch,
  latency,
};
inline constexpr std::size_t kUnits = static_cast<std::size_t>(Unit::latency) + 1;

std::string_view name_of(Unit unit);

// The cycles for which one warp's instruction keeps the whole core's unit busy.
struct UnitCycles {
  std::array<double, kUnits> all{};
  double misses = 0;  // The share of a fetch's runs that wait for DRAM.

  double& operator[](Unit unit) { return all.at(static_cast<std::size_t>(unit)); }
  double operator[](Unit unit) const { return all.at(static_cast<std::size_t>(unit)); }
};

struct Conditions {
  Rates rates;
  double cores = 1;
  LaunchShape shape;
  double filter_passes = 1;  // Of the texture unit, for each sample.
  double cache_hits = 0;     // The share of what leaves a core that L2 serves.
};

// By instruction. `runs` tells how often a warp runs each block.
std::vector<UnitCycles> unit_cycles(const isa::MachineKernel& kernel,
                                    const engine::ControlFlow& flow, std::span<const double> runs,
                                    const Conditions& conditions);

}  // namespace warpglass::analysis::offline
