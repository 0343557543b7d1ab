#include "analysis/lanes/walk.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace warpglass::analysis::lanes {
namespace {

using Mask = std::uint32_t;

// A guard that holds for fewer lanes than this marks a special case, such as an array's edge.
constexpr double kRareShare = 0.01;

struct Ways {
  const Kernel& kernel;
  const engine::ControlFlow& flow;
  std::span<const double> lanes;

  // The blocks that ran and lead here, by back edges or by the others.
  std::vector<BlockId> into(BlockId block, bool back) const {
    std::vector<BlockId> found;
    for (const EdgeId edge : flow.entering[block]) {
      const BlockId from = kernel.edges[edge].from;
      if (flow.is_back_edge[edge] == back && lanes[from] > 0) found.push_back(from);
    }
    return found;
  }

  std::optional<BlockId> busiest(const std::vector<BlockId>& blocks) const {
    const auto most = std::max_element(blocks.begin(), blocks.end(),
                                       [&](BlockId a, BlockId b) { return lanes[a] < lanes[b]; });
    return most == blocks.end() ? std::nullopt : std::optional(*most);
  }

  std::vector<BlockId> callers(FunctionId function) const {
    std::vector<BlockId> found;
    for (const Block& block : kernel.blocks) {
      if (block.callee == function && block.function < function) found.push_back(block.id);
    }
    return found;
  }
};

// The lanes that go on to `to`; all of them unless the code alone decides.
Mask lanes_towards(const std::optional<Choice>& choice, BlockId to) {
  if (!choice || !choice->condition.is_known()) return ~Mask{0};
  std::array<Mask, kWorlds> masks{};
  for (std::size_t i = 0; i < kWorlds * kWarp; ++i) {
    const bool is_true = choice->condition.at(i / kWarp, i % kWarp) != 0;
    masks[i / kWarp] |= static_cast<Mask>(is_true == (to == choice->if_true)) << i % kWarp;
  }
  return masks[0] == masks[1] && masks[0] != 0 ? masks[0] : ~Mask{0};
}

}  // namespace

Walk walk(Machine& machine, const Kernel& kernel, const engine::ControlFlow& flow,
          std::span<const double> lanes, std::span<const double> enabled) {
  const Ways ways{kernel, flow, lanes};
  Walk found;
  found.choices.resize(kernel.blocks.size());
  found.came_from.resize(kernel.blocks.size());
  for (const bool is_second_turn : {false, true}) {
    std::vector<LaneValue>& addresses = is_second_turn ? found.next_addresses : found.addresses;
    addresses.resize(kernel.instructions.size());
    for (const BlockId id : flow.order) {
      if (lanes[id] == 0) continue;
      const Block& block = kernel.blocks[id];
      const bool is_entry = kernel.functions[block.function].entry == id;
      found.came_from[id] =
          ways.busiest(is_entry ? ways.callers(block.function) : ways.into(id, false));
      const auto again = is_second_turn ? ways.busiest(ways.into(id, true)) : std::nullopt;
      machine.enter(id, again ? again : found.came_from[id]);
      for (const Instruction& instruction : kernel.instructions_of(block)) {
        if (enabled[instruction.id] < kRareShare * lanes[id]) continue;
        addresses[instruction.id] = machine.run(instruction);
      }
      const std::optional<Choice> choice = machine.leave(id);
      // Data often reaches a loop's test only in its second turn.
      if (!is_second_turn || (choice && !choice->condition.is_known())) found.choices[id] = choice;
    }
  }
  return found;
}

std::vector<double> lanes_per_warp(const Walk& walk, const Kernel& kernel,
                                   const engine::ControlFlow& flow, std::span<const double> lanes,
                                   double at_entry) {
  const Ways ways{kernel, flow, lanes};
  const auto whole = static_cast<Mask>((std::uint64_t{1} << std::lround(at_entry)) - 1);
  std::vector<Mask> masks(kernel.blocks.size(), whole);
  std::vector<double> filled(kernel.blocks.size(), at_entry);
  for (const BlockId id : flow.order) {
    const std::vector<BlockId> before = ways.into(id, false);
    if (lanes[id] == 0 || before.empty()) continue;
    Mask mask = 0;
    double warps = 0;
    for (const BlockId from : before) {
      // All that entered a loop leave it, though not in its first turn.
      const std::vector<BlockId>& loops = flow.loops[from];
      const bool leaves_loop =
          !loops.empty() && std::ranges::count(flow.loops[id], loops.back()) == 0;
      mask |=
          leaves_loop ? masks[loops.back()] : masks[from] & lanes_towards(walk.choices[from], id);
      warps += lanes[from] / filled[from];
    }
    masks[id] = mask != 0 ? mask : masks[before.front()];
    // Other warps may be fuller than the first, as no more of them can come than ran before.
    const double least = ways.into(id, true).empty()          ? lanes[id] / warps
                         : masks[id] == masks[before.front()] ? filled[before.front()]
                                                              : 1;
    filled[id] = std::min(at_entry, std::max<double>(std::popcount(masks[id]), least));
  }
  return filled;
}

}  // namespace warpglass::analysis::lanes
