#include <algorithm>
#include <map>
#include <span>
#include <tuple>

#include "tools/builtin.h"

namespace warpglass::tools {
namespace {

using Counts = std::span<const InstructionCount>;

Value path_of(const Kernel& kernel, const std::optional<SourceLine>& line) {
  return line ? Value(kernel.files.at(line->file).path) : Value();
}

Value number_of(const std::optional<SourceLine>& line) {
  return line ? Value(line->line) : Value();
}

Value bytes_of(const MemoryAccess& access, const Count& count) {
  return access.bytes ? Value(*access.bytes * count.enabled_lanes) : Value();
}

Value flops_of(const Instruction& instruction, const Count& count) {
  if (!instruction.flops_are_known && count.enabled_lanes > 0) return {};
  return instruction.flops * count.enabled_lanes;
}

Value global_bytes(Counts counts, AccessKind kind) {
  Value total = 0;
  for (const auto& [instruction, count] : counts) {
    for (const MemoryAccess& access : instruction->accesses) {
      if (access.kind != kind || count.enabled_lanes == 0) continue;
      if (access.space == MemorySpace::global) total += bytes_of(access, count);
      // Some of these may have gone to global memory.
      if (access.space == MemorySpace::generic) return {};
    }
  }
  return total;
}

void report_totals(const Kernel& kernel, Counts counts, Results& results) {
  Table& totals = results.table(
      "totals", {},
      {"lane_instructions", "enabled_lane_instructions", "warp_instructions", "lane_slots", "flops",
       "global_load_bytes", "global_store_bytes", "global_atomic_bytes"});
  Value lanes = 0;
  Value enabled = 0;
  Value warps = 0;
  Value slots = 0;
  Value flops = 0;
  for (const auto& [instruction, count] : counts) {
    lanes += count.lanes;
    enabled += count.enabled_lanes;
    warps += count.warps;
    slots += count.warps && kernel.warp_size ? Value(*count.warps * *kernel.warp_size) : Value();
    flops += flops_of(*instruction, count);
  }
  totals.add({},
             {lanes, enabled, warps, slots, flops, global_bytes(counts, AccessKind::load),
              global_bytes(counts, AccessKind::store), global_bytes(counts, AccessKind::atomic)});
}

void report_instructions(const Kernel& kernel, Counts counts, Results& results) {
  Table& table = results.table(
      "instructions", {"id", "address", "function", "block", "opcode", "text", "file", "line"},
      {"warps", "lanes", "enabled_lanes"});
  for (const auto& [instruction, count] : counts) {
    const std::optional<SourceLine> line = kernel.source_line(*instruction);
    table.add({instruction->id, instruction->address, kernel.blocks[instruction->block].function,
               instruction->block, instruction->opcode, instruction->text, path_of(kernel, line),
               number_of(line)},
              {count.warps, count.lanes, count.enabled_lanes});
  }
}

void report_blocks(const Kernel& kernel, Counts counts, Results& results) {
  Table& table =
      results.table("blocks", {"id", "address", "function", "instructions"},
                    {"warps", "lanes", "lane_instructions", "enabled_lane_instructions"});
  for (const Block& block : kernel.blocks) {
    if (block.size == 0) continue;
    const Counts own = counts.subspan(block.first, block.size);
    std::uint64_t enabled = 0;
    for (const InstructionCount& each : own) enabled += each.count.enabled_lanes;
    const auto& [first, count] = own.front();
    table.add({block.id, first->address, block.function, block.size},
              {count.warps, count.lanes, count.lanes * block.size, enabled});
  }
}

// A line ran as often as its busiest instruction, in each place where it was compiled or inlined.
std::map<SourceLine, std::uint64_t> line_executions(const Kernel& kernel, Counts counts) {
  using Copy = std::tuple<SourceLine, FunctionId, std::vector<SourceLine>>;
  std::map<Copy, std::uint64_t> copies;
  for (const auto& [instruction, count] : counts) {
    const std::optional<SourceLine> line = kernel.source_line(*instruction);
    if (!line) continue;
    const std::vector<SourceLine>& stack = instruction->inline_stack;
    const std::vector<SourceLine> callers(std::find(stack.begin(), stack.end(), *line) + 1,
                                          stack.end());
    std::uint64_t& most = copies[{*line, kernel.blocks[instruction->block].function, callers}];
    // A branch that is not taken has still been decided.
    const bool decides = instruction->op_class == OpClass::control;
    most = std::max(most, decides ? count.lanes : count.enabled_lanes);
  }
  std::map<SourceLine, std::uint64_t> executions;
  for (const auto& [copy, most] : copies) executions[std::get<SourceLine>(copy)] += most;
  return executions;
}

void report_lines(const Kernel& kernel, Counts counts, Results& results) {
  Table& table = results.table(
      "lines", {"file", "line"},
      {"executions", "warp_instructions", "lane_instructions", "enabled_lane_instructions"});
  for (const auto& [line, executions] : line_executions(kernel, counts)) {
    table.add({path_of(kernel, line), line.line}, {executions, 0, 0, 0});
  }
  for (const auto& [instruction, count] : counts) {
    const std::optional<SourceLine> line = kernel.source_line(*instruction);
    if (!line) continue;
    table.add({path_of(kernel, line), line->line},
              {0, count.warps, count.lanes, count.enabled_lanes});
  }
}

void report_work(Counts counts, Results& results) {
  Table& mix =
      results.table("mix", {"class", "opcode"},
                    {"warp_instructions", "lane_instructions", "enabled_lane_instructions"});
  Table& memory = results.table("memory", {"space", "kind"}, {"accesses", "bytes"});
  Table& flops = results.table("flops", {"precision"}, {"flops"});
  for (const auto& [instruction, count] : counts) {
    if (count.lanes == 0) continue;
    mix.add({name_of(instruction->op_class), instruction->opcode},
            {count.warps, count.lanes, count.enabled_lanes});
    if (count.enabled_lanes == 0) continue;
    for (const MemoryAccess& access : instruction->accesses) {
      memory.add({name_of(access.space), name_of(access.kind)},
                 {count.enabled_lanes, bytes_of(access, count)});
    }
    if (instruction->flops > 0 || !instruction->flops_are_known) {
      flops.add({name_of(instruction->type)}, {flops_of(*instruction, count)});
      if (instruction->op_class != OpClass::tensor) continue;
      results.table("tensor_flops", {"precision"}, {"flops"})
          .add({name_of(instruction->type)}, {flops_of(*instruction, count)});
    }
  }
}

// Only launches of one shape can be compared between two runs.
Table shapes_table() {
  return {"shapes",
          {"lanes_x", "lanes_y", "lanes_z", "group_x", "group_y", "group_z"},
          {"launches", "lane_instructions", "warp_instructions", "bytes"}};
}

void add_shape(const Launch& launch, Table& shapes) {
  std::uint64_t lanes = 0;
  Value warps = 0;
  Value bytes = 0;
  for (const auto& [instruction, count] : launch.counts) {
    lanes += count.lanes;
    warps += count.warps;
    for (const MemoryAccess& access : instruction->accesses) {
      const bool is_global =
          access.space == MemorySpace::global || access.space == MemorySpace::generic;
      if (is_global && count.enabled_lanes > 0) bytes += bytes_of(access, count);
    }
  }
  const auto& [size, group] = launch.shape;
  shapes.add({size[0], size[1], size[2], group[0], group[1], group[2]}, {1, lanes, warps, bytes});
}

class Hotspots : public Tool {
 public:
  void instrument(const Kernel& kernel, Probes& probes) override {
    sums_.clear();
    shapes_ = shapes_table();
    for (const Instruction& instruction : kernel.instructions) {
      probes.count(instruction);
      sums_.push_back({&instruction, {}});
    }
  }

  void collect(const Launch& launch, Results& /*results*/) override {
    add_shape(launch, shapes_);
    for (const auto& [instruction, count] : launch.counts) {
      Count& sum = sums_.at(instruction->id).count;
      sum.lanes += count.lanes;
      sum.enabled_lanes += count.enabled_lanes;
      if (count.warps) sum.warps = sum.warps.value_or(0) + *count.warps;
    }
  }

  void finish(const Kernel& kernel, Results& results) override {
    report_totals(kernel, sums_, results);
    report_work(sums_, results);
    report_lines(kernel, sums_, results);
    report_blocks(kernel, sums_, results);
    report_instructions(kernel, sums_, results);
    results.merge(shapes_);
  }

 private:
  std::vector<InstructionCount> sums_;  // By instruction.
  Table shapes_ = shapes_table();
};

}  // namespace

Description describe_hotspots() {
  return {"hotspots", "the timeline, plus exact counts for each instruction and source line",
          make_tool<Hotspots>};
}

}  // namespace warpglass::tools
