#include "analysis/cost/counted_kernel.h"

#include <algorithm>
#include <cmath>

#include "analysis/cost/instruction_costs.h"
#include "analysis/cost/requests.h"
#include "analysis/table_rows.h"
#include "base/error.h"
#include "store/kernel_reader.h"

namespace warpglass::analysis::cost {
namespace {

// Calls `visit` for the rows that describe this code, and not that of another device's twin.
void for_each_instruction(const Results& results, const Kernel& code, const auto& visit) {
  for (const TableRow& row : rows_of(results, "instructions")) {
    const auto id = static_cast<std::size_t>(row.number("id").value_or(-1));
    if (id < code.instructions.size() && code.instructions[id].text == row.text("text")) {
      visit(code.instructions[id], [&](const char* column) {
        return static_cast<double>(std::max<std::int64_t>(row.number(column).value_or(0), 0));
      });
    }
  }
}

const Results* tables_of(const KernelSummary& kernel, const char* tool) {
  const auto found = kernel.tools.find(tool);
  return found == kernel.tools.end() || found->second.tables().empty() ? nullptr : &found->second;
}

std::vector<double> fill_of(const CountedKernel& kernel, const lanes::Walk& walk, double at_entry) {
  const Kernel& code = kernel.code;
  std::vector<double> fill = lanes::lanes_per_warp(walk, code, kernel.flow, kernel.lanes, at_entry);
  for (const Block& block : code.blocks) {
    if (!kernel.warps.empty() && kernel.warps[block.first] > 0) {
      fill[block.id] = kernel.lanes[block.id] / kernel.warps[block.first];
    } else if (!kernel.modelled_fill.empty() && kernel.modelled_fill[block.id] > 0) {
      fill[block.id] = kernel.modelled_fill[block.id];
    }
  }
  return fill;
}

}  // namespace

CountedKernel::CountedKernel(const KernelSummary& kernel, Kernel model, std::string portable_module)
    : summary(kernel),
      code(std::move(model)),
      module(std::move(portable_module)),
      flow(code),
      lanes(code.blocks.size()),
      enabled(code.instructions.size()),
      warps(code.warp_size ? code.instructions.size() : 0) {
  code.name = kernel.mangled_name;
  for_each_instruction(*kernel.hotspots(), code,
                       [this](const Instruction& each, const auto& figure) {
                         lanes[each.block] = figure("lanes");
                         enabled[each.id] = figure("enabled_lanes");
                         if (!warps.empty()) warps[each.id] = figure("warps");
                       });
  const Results* simdprof = tables_of(kernel, "simdprof");
  if (simdprof == nullptr || !warps.empty()) return;
  modelled_fill.resize(code.blocks.size());
  for_each_instruction(*simdprof, code, [this](const Instruction& each, const auto& figure) {
    if (figure("lane_slots") == 0) return;
    modelled_fill[each.block] = kWarpLanes * figure("lane_instructions") / figure("lane_slots");
  });
}

std::shared_ptr<const CountedKernel> read_counted(const std::vector<ResultFile>& files,
                                                  const KernelSummary& kernel) {
  const store::Twin& first = kernel.twins.front();
  for (const ResultFile& file : files) {
    const auto twins = file.reader->by_id<store::Twin>();
    const auto twin = twins.find(first.id);
    if (twin == twins.end() || store::Twin::fields(twin->second) != store::Twin::fields(first))
      continue;
    const store::KernelName name = file.reader->by_id<store::KernelName>().at(first.kernel);
    if (name.name != kernel.mangled_name) continue;
    Kernel code = store::read_kernel(*file.reader, first);
    std::string module = code.level == Level::portable ? store::read_code(*file.reader, first) : "";
    return std::make_shared<const CountedKernel>(kernel, std::move(code), std::move(module));
  }
  return nullptr;
}

double lanes_at_entry(double group_lanes) {
  return group_lanes / std::ceil(group_lanes / kWarpLanes);
}

ModelledLaunch model_launch(const CountedKernel& kernel, const LaunchShape& shape, double share) {
  const Kernel& code = kernel.code;
  const bool is_native = code.level == Level::native;
  const auto machine = is_native ? lanes::sass_machine(code, shape)
                                 : lanes::spirv_machine(code, shape, kernel.module);
  ModelledLaunch launch{lanes::walk(*machine, code, kernel.flow, kernel.lanes, kernel.enabled)};
  Workload& workload = launch.workload;
  workload.group_lanes = static_cast<double>(shape.group[0]) * shape.group[1] * shape.group[2];
  workload.groups = std::ceil(static_cast<double>(shape.total_lanes()) / workload.group_lanes);
  launch.fill = fill_of(kernel, launch.walk, lanes_at_entry(workload.group_lanes));
  for (const Instruction& instruction : code.instructions) {
    const BlockId block = instruction.block;
    if (kernel.lanes[block] == 0) continue;
    Step& step = workload.steps.emplace_back(step_of(instruction, code.level));
    if (kernel.summary.stage()) price_for_shader(step);
    step.warps = share * kernel.lanes[block] / launch.fill[block];
    if (!std::isfinite(step.warps) || step.warps <= 0)
      throw base::Error("its counts contradict each other");
    step.lanes = share * kernel.enabled[instruction.id];
    step.is_unrolled = is_native || kernel.flow.loops[block].empty();
  }
  derive_requests(workload, code, shape, launch.walk);
  if (const Results* recorded = tables_of(kernel.summary, "cachelineprof")) {
    apply_recorded(workload, *recorded);
  }
  return launch;
}

}  // namespace warpglass::analysis::cost
