#include "analysis/offline/paths.h"

#include <algorithm>
#include <numeric>

namespace warpglass::analysis::offline {
namespace {

// A side that is this many times shorter than another only skips it.
constexpr double kSkipRatio = 8;
constexpr double kLeastFallback = 40;  // In instructions.

}  // namespace

Paths::Paths(const isa::MachineKernel& kernel, const engine::ControlFlow& flow,
             const std::vector<Loop>& loops)
    : kernel_(kernel),
      code_(kernel.code),
      flow_(flow),
      sink_(code_.blocks.size() + loops.size()),
      turns_(sink_ + 1, 1),
      ways_(sink_ + 1),
      orders_(code_.functions.size()),
      joins_(sink_ + 1, sink_) {
  for (std::size_t index = 0; index < loops.size(); ++index) {
    ends_[loops[index].head] = code_.blocks.size() + index;
    for (const BlockId block : loops[index].blocks) turns_[block] *= loops[index].turns;
  }
  for (EdgeId edge = 0; edge < code_.edges.size(); ++edge) add_ways(edge);
  std::vector<bool> is_seen(sink_ + 1);
  is_seen[sink_] = true;
  sort(0, is_seen);
  find_joins();
}

// An edge passes the end of each loop that it leaves or starts again.
void Paths::add_ways(EdgeId id) {
  const Edge& edge = code_.edges[id];
  std::size_t from = edge.from;
  const auto add = [&](std::size_t to, bool leaves_early) {
    const auto known = std::ranges::find(ways_[from], to, &Way::to);
    if (known == ways_[from].end())
      ways_[from].push_back({to, leaves_early});
    else
      known->leaves_early = known->leaves_early && leaves_early;
    from = to;
  };
  const std::vector<BlockId>& around = flow_.loops[edge.from];
  for (std::size_t depth = around.size(); depth-- > 0;) {
    const BlockId head = around[depth];
    if (edge.to == head) return add(ends_.at(head), false);
    if (edge.to && std::ranges::count(flow_.loops[*edge.to], head) > 0) break;
    add(ends_.at(head), true);
  }
  add(edge.to ? *edge.to : sink_, !edge.to);
}

void Paths::sort(FunctionId function, std::vector<bool>& is_seen) {
  const BlockId entry = code_.functions[function].entry;
  if (is_seen[entry]) return;
  is_seen[entry] = true;
  std::vector<std::size_t>& order = orders_[function];
  for (std::vector<std::pair<std::size_t, std::size_t>> path{{entry, 0}}; !path.empty();) {
    const auto [node, way] = path.back();
    ++path.back().second;
    if (way == ways_[node].size()) {
      order.push_back(node);
      path.pop_back();
    } else if (const std::size_t to = ways_[node][way].to; !is_seen[to]) {
      is_seen[to] = true;
      path.emplace_back(to, 0);
    }
  }
  std::ranges::reverse(order);
  for (const std::size_t node : order) {
    if (const auto callee = node < code_.blocks.size() ? code_.blocks[node].callee : std::nullopt)
      sort(*callee, is_seen);
  }
  callees_first_.push_back(function);
}

void Paths::find_joins() {
  std::vector<std::size_t> places(sink_ + 1, sink_);
  for (const std::vector<std::size_t>& order : orders_) {
    for (std::size_t place = order.size(); place-- > 0;) {
      const std::size_t node = order[place];
      places[node] = place;
      std::size_t join = ways_[node].empty() ? sink_ : ways_[node][0].to;
      for (const Way& way : ways_[node]) {
        for (std::size_t other = way.to; other != join;) {
          std::size_t& earlier = places[other] < places[join] || join == sink_ ? other : join;
          earlier = joins_[earlier];
        }
      }
      joins_[node] = join == node ? sink_ : join;
    }
  }
}

std::vector<Paths::Extremes> Paths::distances(std::span<const double> costs) const {
  std::vector<Extremes> all(sink_ + 1);
  for (const FunctionId function : callees_first_) {
    for (std::size_t place = orders_[function].size(); place-- > 0;) {
      const std::size_t node = orders_[function][place];
      Extremes rest = ways_[node].empty() ? Extremes() : all[ways_[node][0].to];
      for (const Way& way : ways_[node]) {
        rest = {std::min(rest.shortest, all[way.to].shortest),
                std::max(rest.longest, all[way.to].longest)};
      }
      if (node < code_.blocks.size()) {
        const std::optional<FunctionId> callee = code_.blocks[node].callee;
        const Extremes called = callee ? all[code_.functions[*callee].entry] : Extremes();
        rest.shortest += turns_[node] * (costs[node] + called.shortest);
        rest.longest += turns_[node] * (costs[node] + called.longest);
      }
      all[node] = rest;
    }
  }
  return all;
}

Paths::Extremes Paths::extremes(std::span<const double> costs) const {
  return distances(costs)[code_.functions[0].entry];
}

// Code for unusual operands: a call that is marked so, or a long stretch within one line that
// follows a test of floats and touches no data, as in sin().
bool Paths::is_fallback(std::size_t branch, std::size_t side) const {
  if (std::max(branch, side) >= code_.blocks.size()) return false;
  if (const auto callee = code_.blocks[side].callee) return code_.functions[*callee].is_rare;
  const auto tests = code_.instructions_of(code_.blocks[branch]);
  const auto line = code_.source_line(tests.back());
  const auto tests_floats = [&](const Instruction& each) {
    return each.op_class == OpClass::compare &&
           (each.type == DataType::f32 || each.type == DataType::f64) &&
           code_.source_line(each) == line;
  };
  if (!line || std::ranges::none_of(tests, tests_floats)) return false;
  double size = 0;
  for (std::size_t block = side;
       block < code_.blocks.size() && block != joins_[branch] && size < kLeastFallback; ++block) {
    for (const Instruction& each : code_.instructions_of(code_.blocks[block])) {
      const isa::Category category = kernel_.operations[each.id].category;
      if (code_.source_line(each).value_or(*line) != *line ||
          category == isa::Category::global_write || category == isa::Category::shared)
        return false;
      ++size;
    }
  }
  return size >= kLeastFallback;
}

std::vector<double> Paths::shares_of(std::size_t node, const std::vector<double>& lengths) const {
  const std::vector<Way>& ways = ways_[node];
  std::vector<double> shares(ways.size(), 1);
  if (ways.size() < 2) return shares;
  const auto rule_out = [&](const auto& is_unlikely) {
    std::vector<double> left = shares;
    for (std::size_t index = 0; index < ways.size(); ++index) {
      if (is_unlikely(ways[index])) left[index] = 0;
    }
    if (std::ranges::max(left) > 0) shares = left;
  };
  const auto length_of = [&](const Way& way) { return lengths[way.to] - lengths[joins_[node]]; };
  rule_out([](const Way& way) { return way.leaves_early; });
  const double shortest = length_of(std::ranges::min(ways, {}, length_of));
  rule_out([&](const Way& way) { return length_of(way) > shortest && is_fallback(node, way.to); });
  double longest = 0;
  for (std::size_t index = 0; index < ways.size(); ++index)
    longest = std::max(longest, shares[index] * length_of(ways[index]));
  rule_out([&](const Way& way) { return length_of(way) * kSkipRatio < longest; });
  const double sum = std::reduce(shares.begin(), shares.end());
  for (double& share : shares) share /= sum;
  return shares;
}

std::vector<double> Paths::typical() const {
  std::vector<double> lengths;
  lengths.reserve(sink_ + 1);
  for (const Block& block : code_.blocks) lengths.push_back(block.size);
  const std::vector<Extremes> to_end = distances(lengths);
  lengths.clear();
  for (const Extremes& each : to_end) lengths.push_back(each.longest);
  std::vector<double> flow(sink_ + 1);
  std::vector<double> runs(code_.blocks.size());
  flow[code_.functions[0].entry] = 1;
  for (std::size_t place = callees_first_.size(); place-- > 0;) {
    for (const std::size_t node : orders_[callees_first_[place]]) {
      const std::vector<double> shares = shares_of(node, lengths);
      for (std::size_t index = 0; index < shares.size(); ++index)
        flow[ways_[node][index].to] += flow[node] * shares[index];
      if (node >= runs.size()) continue;
      runs[node] = flow[node] * turns_[node];
      if (const auto callee = code_.blocks[node].callee)
        flow[code_.functions[*callee].entry] += runs[node];
    }
  }
  return runs;
}

}  // namespace warpglass::analysis::offline
