#include "engine/frequency.h"

#include <algorithm>

namespace warpglass::engine {
namespace {

constexpr double kLoopTrips = 16;
// The odds of skipping an `if` or leaving early: in kernels these are mostly bounds checks.
constexpr double kSkipOdds = 0.2;
constexpr double kRareOdds = 1e-4;

// The innermost loop that holds the edge's source, if the edge leaves it.
std::optional<BlockId> loop_left(const Edge& edge, const ControlFlow& flow) {
  if (flow.loops[edge.from].empty()) return std::nullopt;
  const BlockId head = flow.loops[edge.from].back();
  if (!edge.to) return head;
  const std::vector<BlockId>& loops = flow.loops[*edge.to];
  if (std::find(loops.begin(), loops.end(), head) != loops.end()) return std::nullopt;
  return head;
}

// True for a block that only ends the function, or where paths meet again.
bool follows_work(const Kernel& kernel, const Block& block, const ControlFlow& flow) {
  const auto paths = std::ranges::count_if(flow.entering[block.id],
                                           [&](EdgeId edge) { return !flow.is_back_edge[edge]; });
  const std::vector<EdgeId>& onward = flow.leaving[block.id];
  const bool only_returns = block.size == 1 && onward.size() == 1 && !kernel.edges[onward[0]].to;
  return paths > 1 || only_returns;
}

std::vector<double> edge_odds(const Kernel& kernel, const ControlFlow& flow) {
  std::vector<double> ways_out(kernel.blocks.size());
  for (const Edge& edge : kernel.edges) {
    if (const auto head = loop_left(edge, flow)) ++ways_out[*head];
  }
  std::vector<bool> is_after_work(kernel.blocks.size());
  for (const Block& block : kernel.blocks)
    is_after_work[block.id] = follows_work(kernel, block, flow);
  std::vector<double> odds;
  odds.reserve(kernel.edges.size());
  for (const Edge& edge : kernel.edges) {
    const bool in_loop = !flow.loops[edge.from].empty();
    const auto callee = edge.to ? kernel.blocks[*edge.to].callee : std::nullopt;
    if (callee && kernel.functions[*callee].is_rare && flow.entering[*edge.to].size() == 1) {
      odds.push_back(kRareOdds);
    } else if (const auto head = loop_left(edge, flow)) {
      odds.push_back(1 / (kLoopTrips * ways_out[*head]));
    } else {
      const bool skips_work = !edge.to || is_after_work[*edge.to];
      odds.push_back(!in_loop && skips_work ? kSkipOdds : 1);
    }
  }
  return odds;
}

}  // namespace

Frequencies guess_frequencies(const Kernel& kernel, const ControlFlow& flow) {
  const std::vector<double> odds = edge_odds(kernel, flow);
  Frequencies guess{std::vector<double>(kernel.blocks.size()),
                    std::vector<double>(kernel.edges.size())};
  for (const BlockId block : flow.order) {
    double& frequency = guess.blocks[block];
    // A function whose callers come later is taken to be called once.
    if (kernel.functions[kernel.blocks[block].function].entry == block && frequency == 0) {
      frequency = 1;
    }
    if (!flow.loops[block].empty() && flow.loops[block].back() == block) frequency *= kLoopTrips;
    if (const auto callee = kernel.blocks[block].callee; callee > kernel.blocks[block].function) {
      guess.blocks[kernel.functions[*callee].entry] += frequency;
    }
    double total = 0;
    for (const EdgeId edge : flow.leaving[block]) total += odds[edge];
    for (const EdgeId edge : flow.leaving[block]) {
      guess.edges[edge] = frequency * odds[edge] / total;
      const std::optional<BlockId> to = kernel.edges[edge].to;
      if (to && !flow.is_back_edge[edge]) guess.blocks[*to] += guess.edges[edge];
    }
  }
  return guess;
}

}  // namespace warpglass::engine
