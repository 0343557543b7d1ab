#include "engine/control_flow.h"

#include <algorithm>
#include <utility>

namespace warpglass::engine {
namespace {

// When a depth-first search entered and left a block; 0 until then.
struct Visit {
  std::size_t entered = 0;
  std::size_t left = 0;

  bool encloses(const Visit& other) const { return entered <= other.entered && other.left <= left; }
};

std::vector<Visit> search(const Kernel& kernel, ControlFlow& flow) {
  std::vector<Visit> visits(kernel.blocks.size());
  std::size_t clock = 0;
  std::vector<std::pair<BlockId, std::size_t>> path;  // Each block, and its next edge to follow.
  const auto enter = [&](BlockId block) {
    visits[block].entered = ++clock;
    path.emplace_back(block, 0);
  };
  for (const Function& function : kernel.functions) {
    const auto function_start = static_cast<std::ptrdiff_t>(flow.order.size());
    enter(function.entry);
    while (!path.empty()) {
      const BlockId block = path.back().first;
      if (path.back().second == flow.leaving[block].size()) {
        visits[block].left = ++clock;
        flow.order.push_back(block);
        path.pop_back();
        continue;
      }
      const EdgeId edge = flow.leaving[block][path.back().second++];
      const std::optional<BlockId> to = kernel.edges[edge].to;
      if (!to) continue;
      if (visits[*to].entered == 0) {
        enter(*to);
      } else if (visits[*to].left == 0) {
        flow.is_back_edge[edge] = true;
      }
    }
    std::reverse(flow.order.begin() + function_start, flow.order.end());
  }
  return visits;
}

void mark_loop(const Kernel& kernel, const std::vector<Visit>& visits, BlockId head,
               ControlFlow& flow) {
  std::vector<BlockId> pending;
  for (const EdgeId edge : flow.entering[head]) {
    if (flow.is_back_edge[edge]) pending.push_back(kernel.edges[edge].from);
  }
  if (pending.empty()) return;
  flow.loops[head].push_back(head);
  while (!pending.empty()) {
    const BlockId block = pending.back();
    pending.pop_back();
    const bool marked = !flow.loops[block].empty() && flow.loops[block].back() == head;
    if (marked || !visits[head].encloses(visits[block])) continue;
    flow.loops[block].push_back(head);
    for (const EdgeId edge : flow.entering[block]) pending.push_back(kernel.edges[edge].from);
  }
}

std::vector<std::vector<FunctionId>> callers_by_function(const Kernel& kernel) {
  std::vector<std::vector<FunctionId>> callers(kernel.functions.size());
  for (const Block& block : kernel.blocks) {
    if (block.callee) callers[*block.callee].push_back(block.function);
  }
  return callers;
}

// The functions in `pending`, and all that call them at any depth.
std::vector<bool> with_callers(const std::vector<std::vector<FunctionId>>& callers,
                               std::vector<FunctionId> pending) {
  std::vector<bool> reached(callers.size());
  while (!pending.empty()) {
    const FunctionId function = pending.back();
    pending.pop_back();
    if (reached[function]) continue;
    reached[function] = true;
    pending.insert(pending.end(), callers[function].begin(), callers[function].end());
  }
  return reached;
}

}  // namespace

ControlFlow::ControlFlow(const Kernel& kernel)
    : leaving(kernel.blocks.size()),
      entering(kernel.blocks.size()),
      is_back_edge(kernel.edges.size()),
      loops(kernel.blocks.size()) {
  for (EdgeId id = 0; id < kernel.edges.size(); ++id) {
    const Edge& edge = kernel.edges[id];
    leaving[edge.from].push_back(id);
    if (edge.to) entering[*edge.to].push_back(id);
  }
  const std::vector<Visit> visits = search(kernel, *this);
  for (const BlockId head : order) mark_loop(kernel, visits, head, *this);
}

std::vector<bool> recursive_functions(const Kernel& kernel) {
  const auto callers = callers_by_function(kernel);
  std::vector<bool> recursive(callers.size());
  for (FunctionId function = 0; function < callers.size(); ++function) {
    recursive[function] = with_callers(callers, callers[function])[function];
  }
  return recursive;
}

std::vector<bool> exiting_functions(const Kernel& kernel) {
  std::vector<FunctionId> exiting;
  for (const Edge& edge : kernel.edges) {
    if (!edge.to && edge.kind != EdgeKind::ret)
      exiting.push_back(kernel.blocks[edge.from].function);
  }
  for (const Block& block : kernel.blocks) {
    if (calls_unknown_code(block)) exiting.push_back(block.function);
  }
  return with_callers(callers_by_function(kernel), std::move(exiting));
}

}  // namespace warpglass::engine
