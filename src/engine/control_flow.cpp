#include "engine/control_flow.h"

#include <algorithm>
#include <utility>

#include "isa/limits.h"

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
  isa::kLoopLimit.check(flow.loops[head].size());
  while (!pending.empty()) {
    const BlockId block = pending.back();
    pending.pop_back();
    const bool marked = !flow.loops[block].empty() && flow.loops[block].back() == head;
    if (marked || !visits[head].encloses(visits[block])) continue;
    flow.loops[block].push_back(head);
    isa::kLoopLimit.check(flow.loops[block].size());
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

// Each function comes after all that call it, but for those on a cycle with it.
std::vector<FunctionId> callers_first(const std::vector<std::vector<FunctionId>>& callers) {
  std::vector<FunctionId> order;
  std::vector<bool> seen(callers.size());
  std::vector<std::pair<FunctionId, std::size_t>> path;  // Each function, and its next caller.
  const auto enter = [&](FunctionId function) {
    if (!seen[function]) path.emplace_back(function, 0);
    seen[function] = true;
  };
  for (FunctionId first = 0; first < callers.size(); ++first) {
    for (enter(first); !path.empty();) {
      const auto [function, next] = path.back();
      if (next < callers[function].size()) {
        ++path.back().second;
        enter(callers[function][next]);
      } else {
        order.push_back(function);
        path.pop_back();
      }
    }
  }
  return order;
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
  std::vector<std::vector<FunctionId>> callees(callers.size());
  for (const Block& block : kernel.blocks) {
    if (block.callee) callees[block.function].push_back(*block.callee);
  }
  // Kosaraju's algorithm: from the back of that order, calls reach no open function but those on a
  // cycle with the one where they start.
  std::vector<bool> recursive(callers.size());
  std::vector<bool> is_done(callers.size());
  for (std::vector<FunctionId> order = callers_first(callers); !order.empty(); order.pop_back()) {
    if (is_done[order.back()]) continue;
    for (std::vector<FunctionId> pending = callees[order.back()]; !pending.empty();) {
      const FunctionId function = pending.back();
      pending.pop_back();
      if (is_done[function]) continue;
      is_done[function] = recursive[function] = true;
      pending.insert(pending.end(), callees[function].begin(), callees[function].end());
    }
    is_done[order.back()] = true;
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
