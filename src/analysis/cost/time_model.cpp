#include "analysis/cost/time_model.h"

#include <algorithm>
#include <cmath>

namespace warpglass::analysis::cost {
namespace {

// For each core and cycle.
constexpr double kIssuedWarps = 4;
constexpr double kSpecialLanes = 16;
constexpr double kBarrierLanes = 16;

// Cycles that a warp waits.
constexpr double kStartCycles = 200;  // From the end of one group to the first load of the next.
constexpr double kInstructionCycles = 3;
constexpr double kL1Cycles = 30;
constexpr double kBarrierCycles = 30;
constexpr double kMemoryCycles = 600;
constexpr double kUnrolling = 4;  // Turns of a loop whose loads a compiler makes at once.

double dram_bytes_of(const Workload& workload) {
  double read = 0;
  double written = 0;
  for (const Step& step : workload.steps) {
    (step.is(MemorySpace::global, AccessKind::load) ? read : written) += dram_bytes_of(step);
  }
  return std::min(read, workload.dram_bytes_at_most) +
         std::min(written, workload.dram_bytes_at_most);
}

// Summed over warps. The loads of one block are under way together.
double waiting_cycles(const Workload& workload) {
  double cycles = workload.groups * workload.warps_per_group() * kStartCycles;
  for (auto step = workload.steps.begin(); step != workload.steps.end();) {
    const BlockId block = step->instruction->block;
    double loading = 0;
    double missing = 0;
    for (; step != workload.steps.end() && step->instruction->block == block; ++step) {
      cycles += step->issued() * kInstructionCycles;
      if (step->is_barrier) cycles += step->warps * kBarrierCycles;
      if (!step->request || step->request->kind != AccessKind::load) continue;
      const double batches = step->warps / (step->is_unrolled ? 1 : kUnrolling);
      loading = std::max(loading, batches);
      if (step->is(MemorySpace::global)) missing += step->warps / step->request->reuse;
    }
    cycles += loading * kL1Cycles + std::min(loading, missing) * kMemoryCycles;
  }
  return cycles;
}

}  // namespace

double Workload::warps_per_group() const {
  return std::ceil(group_lanes / kWarpLanes);
}

double Demands::total() const {
  double cubes = 0;
  for (const double each :
       {issue, f64, special, tensor, l1, l2, dram, atomics, barriers, dispatch, latency}) {
    cubes += each * each * each;
  }
  return std::cbrt(cubes);
}

double l2_bytes_of(const Step& step) {
  if (step.is(MemorySpace::lane_private, AccessKind::store)) {
    return step.lanes * step.request->lane_bytes;
  }
  if (!step.is(MemorySpace::global)) return 0;
  const Request& request = *step.request;
  if (request.kind != AccessKind::load) return step.warps * request.sectors * kSectorBytes;
  const double wanted = std::min(step.lanes * request.lane_bytes / request.reuse,
                                 step.warps * request.ideal_sectors * kSectorBytes);
  return request.has_neighbours ? wanted : wanted * request.sectors / request.ideal_sectors;
}

double dram_bytes_of(const Step& step) {
  if (step.is(MemorySpace::global, AccessKind::load)) return l2_bytes_of(step);
  if (!step.is(MemorySpace::global, AccessKind::store)) return 0;
  // L2 puts neighbours' parts of a sector together.
  const Request& request = *step.request;
  return step.warps * kSectorBytes *
         (request.has_neighbours ? request.ideal_sectors : request.sectors);
}

double l2_bytes_of(const Workload& workload) {
  double bytes = 0;
  for (const Step& step : workload.steps) bytes += l2_bytes_of(step);
  return bytes;
}

Demands demands_of(const Workload& workload, const GpuRates& gpu) {
  const double cores = gpu.device.units;
  const auto whole = [&](double parts) { return workload.is_spread ? parts : std::ceil(parts); };
  // From the cycles of all cores to the time of the busiest.
  const double on_a_core = whole(workload.groups / cores) / workload.groups / gpu.cycles_per_ns;
  Demands demands;
  for (const Step& step : workload.steps) {
    const Instruction& instruction = *step.instruction;
    const double time = step.warps * on_a_core;
    const bool is_f32 = instruction.op_class == OpClass::floating && step.f64_slots == 0;
    demands.issue += time * step.slots * (is_f32 ? kWarpLanes / gpu.f32_lanes : 1 / kIssuedWarps);
    demands.f64 += time * step.f64_slots * kWarpLanes / gpu.f64_lanes;
    demands.special += time * step.special_slots * kWarpLanes / kSpecialLanes;
    if (step.is_barrier) demands.barriers += time * kWarpLanes / kBarrierLanes;
    demands.tensor += time * step.tensor_flops * kWarpLanes / gpu.tensor_flops;
    if (!step.request) continue;
    demands.l1 += time * step.request->passes;
    demands.atomics += step.warps * step.request->turns / gpu.cycles_per_ns;
  }
  demands.l2 = l2_bytes_of(workload) / gpu.l2_bytes_per_ns;
  demands.dram = dram_bytes_of(workload) / gpu.dram_bytes_per_ns;
  demands.dispatch = workload.groups / gpu.cycles_per_ns;
  const double lifetime = waiting_cycles(workload) / (workload.groups * workload.warps_per_group());
  const double waves = whole(workload.groups / (cores * workload.groups_per_core));
  demands.latency = waves * lifetime / gpu.cycles_per_ns;
  return demands;
}

}  // namespace warpglass::analysis::cost
