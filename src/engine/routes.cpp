#include "engine/routes.h"

#include <algorithm>
#include <map>
#include <set>

#include "engine/control_flow.h"

namespace warpglass::engine {
namespace {

using NodeId = Routes::NodeId;
// Where each loop around a node begins, outermost first, and then the node's own place.
using Position = std::vector<std::uint32_t>;
constexpr std::uint32_t kLast = UINT32_MAX;

// Returns the site at the start of each block.
std::vector<std::uint32_t> add_steps(const Kernel& kernel, std::span<const isa::RecordSite> sites,
                                     Routes& routes) {
  std::vector<std::uint32_t> block_sites(kernel.blocks.size(), Routes::kNoSite);
  std::vector<std::vector<std::uint32_t>> instruction_sites(kernel.instructions.size());
  for (std::uint32_t index = 0; index < sites.size(); ++index) {
    const isa::RecordSite& site = sites[index];
    if (site.place == Place::instruction) {
      instruction_sites[site.id].push_back(index);
    } else if (site.place == Place::block) {
      block_sites[site.id] = index;
    } else {
      routes.nodes[site.place == Place::entry ? routes.entry : routes.exit].steps.push_back(
          {index});
    }
  }
  for (const Block& block : kernel.blocks) {
    std::vector<Routes::Step>& steps = routes.nodes[block.id].steps;
    if (block_sites[block.id] != Routes::kNoSite) steps.push_back({block_sites[block.id]});
    for (const Instruction& instruction : kernel.instructions_of(block)) {
      for (const std::uint32_t index : instruction_sites[instruction.id]) {
        steps.push_back({index, instruction.guard || sites[index].test_mask != 0});
      }
      if (instruction.op_class == OpClass::barrier) steps.emplace_back();
    }
  }
  return block_sites;
}

// Returns the node at the end of each loop's body, by the loop's first block.
std::map<BlockId, NodeId> add_ways(const Kernel& kernel, const ControlFlow& flow,
                                   const std::vector<std::uint32_t>& block_sites, Routes& routes) {
  std::map<BlockId, NodeId> loop_ends;
  std::set<std::pair<NodeId, NodeId>> joined;
  for (EdgeId id = 0; id < kernel.edges.size(); ++id) {
    const Edge& edge = kernel.edges[id];
    Routes::Way way{edge.kind == EdgeKind::ret ? routes.ret : routes.exit};
    if (edge.to) way = {*edge.to, block_sites[*edge.to]};
    if (flow.is_back_edge[id]) {
      const auto [end, is_new] = loop_ends.try_emplace(way.to, routes.nodes.size());
      if (is_new) routes.nodes.push_back({.ways = {way}});
      way.to = end->second;
    }
    if (joined.emplace(edge.from, way.to).second) routes.nodes[edge.from].ways.push_back(way);
  }
  routes.nodes[routes.entry].ways = {{kernel.functions.at(0).entry}};
  return loop_ends;
}

void add_ranks(const ControlFlow& flow, const std::map<BlockId, NodeId>& loop_ends,
               Routes& routes) {
  std::vector<std::uint32_t> place(flow.loops.size());
  for (std::uint32_t index = 0; index < flow.order.size(); ++index)
    place[flow.order[index]] = index;
  const auto position = [&](BlockId block, std::uint32_t own) {
    Position whole;
    for (const BlockId head : flow.loops[block]) whole.push_back(place[head]);
    whole.push_back(own);
    return whole;
  };
  std::map<Position, NodeId> in_order{{{kLast, 0}, routes.ret}, {{kLast, 1}, routes.exit}};
  for (const BlockId block : flow.order) in_order[position(block, place[block])] = block;
  for (const auto& [head, end] : loop_ends) in_order[position(head, kLast)] = end;
  std::uint32_t rank = 0;
  for (const auto& [where, node] : in_order) routes.nodes[node].rank = ++rank;
}

}  // namespace

std::vector<isa::RecordSite> route_sites(const Kernel& kernel) {
  std::vector<isa::RecordSite> sites{{Place::entry}};
  std::vector<std::set<std::optional<BlockId>>> targets(kernel.blocks.size());
  for (const Edge& edge : kernel.edges) targets[edge.from].insert(edge.to);
  for (const Block& block : kernel.blocks) {
    // Without it, an optional record of a later call could be taken for this one's.
    if (block.callee) sites.push_back({Place::block, kernel.functions[*block.callee].entry});
    for (const std::optional<BlockId> target : targets[block.id]) {
      if (target && targets[block.id].size() > 1) sites.push_back({Place::block, *target});
    }
  }
  return sites;
}

Routes::Routes(const Kernel& kernel, std::span<const isa::RecordSite> sites)
    : nodes(kernel.blocks.size() + 3),
      entry(static_cast<NodeId>(kernel.blocks.size())),
      exit(entry + 1),
      ret(entry + 2) {
  const ControlFlow flow(kernel);
  add_ranks(flow, add_ways(kernel, flow, add_steps(kernel, sites, *this), *this), *this);
  for (const Block& block : kernel.blocks) {
    if (block.callee) nodes[block.id].callee = kernel.functions[*block.callee].entry;
  }
}

}  // namespace warpglass::engine
