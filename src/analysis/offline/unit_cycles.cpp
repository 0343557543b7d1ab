#include "analysis/offline/unit_cycles.h"

#include <algorithm>

#include "analysis/cost/requests.h"
#include "analysis/cost/time_model.h"

namespace warpglass::analysis::offline {
namespace {

using isa::Category;

constexpr double kBarrierLanes = 16;

double over(double amount, double rate) {
  return rate > 0 ? amount / rate : 0;
}

void add_memory(const isa::Operation& operation, const Conditions& conditions, UnitCycles& cycles) {
  const Rates& rates = conditions.rates;
  const double bytes = operation.bytes;
  if (operation.category == Category::shared && rates.shared_bytes > 0) {
    cycles[Unit::shared] = std::max(bytes / rates.shared_bytes, 1.0);
    return;
  }
  if (operation.category == Category::texture) {
    cycles[Unit::texture] =
        operation.lanes / rates.texels * (operation.filters ? conditions.filter_passes : 1);
  } else {
    cycles[Unit::l1] = std::max(bytes / rates.l1_bytes, 1.0);
  }
  if (operation.category == Category::shared || operation.category == Category::scratch) return;
  cycles[Unit::l2] = bytes / rates.l2_bytes;
  cycles[Unit::dram] = bytes / rates.dram_bytes;
  cycles.misses = 1;
}

UnitCycles cycles_of(const Instruction& instruction, const isa::Operation& operation,
                     const Conditions& conditions, double warp_size) {
  const Rates& rates = conditions.rates;
  UnitCycles cycles;
  cycles[Unit::issue] = over(1, rates.issued_warps);
  // An instruction takes a scheduler's whole cycle, however few its lanes.
  const double lanes = std::max<double>(operation.lanes, std::min(warp_size, 8.0));
  const bool is_f64 = instruction.type == DataType::f64 && instruction.op_class != OpClass::move &&
                      rates.f64_lanes > 0;
  switch (operation.category) {
    case Category::alu:
    case Category::interpolation:
      cycles[is_f64 ? Unit::f64 : Unit::alu] = lanes / (is_f64 ? rates.f64_lanes : rates.alu_lanes);
      if (operation.needs_integer_unit && !is_f64)
        cycles[Unit::integer] = over(lanes, rates.integer_lanes);
      break;
    case Category::transcendental:
      cycles[Unit::transcendental] = lanes / rates.transcendental_lanes;
      break;
    case Category::matrix:
      cycles[Unit::matrix] =
          over(lanes * instruction.flops * ValueShape{instruction.type}.bytes() / 2,
               is_f64 ? 16 * rates.f64_lanes : rates.matrix_flops);
      break;
    case Category::scalar:
      cycles[Unit::scalar] = over(1, rates.scalar_warps);
      break;
    case Category::control:
      if (instruction.opcode == "BAR") cycles[Unit::l1] = lanes / kBarrierLanes;
      break;
    default:
      add_memory(operation, conditions, cycles);
  }
  return cycles;
}

// NVIDIA's code can be followed, which tells how a warp's addresses lie.
void follow_addresses(const Kernel& code, const engine::ControlFlow& flow,
                      std::span<const double> runs, const Conditions& conditions,
                      std::vector<UnitCycles>& all) {
  std::vector<double> lanes;
  for (const double each : runs) lanes.push_back(cost::kWarpLanes * each);
  std::vector<double> enabled;
  cost::Workload workload;
  for (const Instruction& instruction : code.instructions) {
    enabled.push_back(lanes[instruction.block]);
    if (runs[instruction.block] == 0) continue;
    workload.steps.push_back({&instruction, runs[instruction.block], lanes[instruction.block]});
  }
  const auto [x, y, z] = conditions.shape.group;
  workload.group_lanes = static_cast<double>(x) * y * z;
  for (cost::Step& step : workload.steps)
    step.lanes *= std::min(workload.group_lanes / cost::kWarpLanes, 1.0);
  for (cost::Step& step : workload.steps) {
    // Compilers have one lane make a warp's update.
    if (step.instruction->guard && step.instruction->op_class == OpClass::atomic)
      step.lanes = step.warps;
  }
  const auto machine = lanes::sass_machine(code, conditions.shape);
  cost::derive_requests(workload, code, conditions.shape,
                        lanes::walk(*machine, code, flow, lanes, enabled));
  for (const cost::Step& step : workload.steps) {
    if (!step.request) continue;
    UnitCycles& cycles = all[step.instruction->id];
    cycles[Unit::l1] = step.request->passes;
    cycles[Unit::l2] = cost::l2_bytes_of(step) / step.warps / conditions.rates.l2_bytes;
    cycles[Unit::dram] = cost::dram_bytes_of(step) / step.warps / conditions.rates.dram_bytes;
    cycles[Unit::atomics] = step.request->turns * conditions.cores;
    cycles.misses /= step.request->reuse;
  }
}

}  // namespace

std::string_view name_of(Unit unit) {
  constexpr std::array<std::string_view, kUnits> kNames{
      "issue",  "alu", "integer", "f64",  "transcendental", "matrix",   "scalar", "texture",
      "shared", "l1",  "l2",      "dram", "atomics",        "dispatch", "latency"};
  return kNames.at(static_cast<std::size_t>(unit));
}

std::vector<UnitCycles> unit_cycles(const isa::MachineKernel& kernel,
                                    const engine::ControlFlow& flow, std::span<const double> runs,
                                    const Conditions& conditions) {
  std::vector<UnitCycles> all;
  all.reserve(kernel.operations.size());
  for (const Instruction& each : kernel.code.instructions) {
    all.push_back(
        cycles_of(each, kernel.operations[each.id], conditions, kernel.allocation.warp_size));
  }
  if (kernel.code.isa.starts_with("sm_"))
    follow_addresses(kernel.code, flow, runs, conditions, all);
  for (UnitCycles& cycles : all) cycles[Unit::dram] *= 1 - conditions.cache_hits;
  return all;
}

}  // namespace warpglass::analysis::offline
