#include "analysis/cost/reuse.h"

#include <algorithm>
#include <cmath>

namespace warpglass::analysis::cost {
namespace {

using lanes::LaneValue;

// Each is compared with every other, so only the busiest are.
constexpr std::size_t kMostAccesses = 1000;

// The first lane's address in each world.
using First = std::array<lanes::Word, lanes::kWorlds>;

First first_of(const LaneValue& address) {
  return {address.at(0, 0), address.at(1, 0)};
}

// The addresses of one access in a whole group, taken to be evenly spaced in x and in y.
class Patch {
 public:
  Patch(const LaneValue& address, const LaunchShape& shape)
      : address_(address),
        first_(first_of(address)),
        columns_(shape.group[0]),
        rows_(shape.group[1]),
        reach_(std::abs(across(0)) * columns_ + std::abs(down(0)) * rows_) {}

  // The lanes that have each address.
  double sharers() const {
    const bool in_x = across(0) == 0 && (rows_ > 1 || offset(0, lanes::kLastLane) == 0);
    return static_cast<double>((in_x ? columns_ : 1) * (down(0) == 0 ? rows_ : 1));
  }

  bool holds(const First& other) const {
    const std::int64_t gap = distance(first_[0], other[0]);
    const auto lane = std::abs(gap) <= reach_ ? lane_at(0, gap) : std::nullopt;
    return lane && lane == lane_at(1, distance(first_[1], other[1]));
  }

  bool is_beside(const First& other) const {
    const std::int64_t gap = distance(first_[0], other[0]);
    return is_near(gap) && gap == distance(first_[1], other[1]);
  }

  bool has_near_rows() const { return is_near(down(0)); }

 private:
  static bool is_near(std::int64_t gap) {
    return gap != 0 && static_cast<double>(std::abs(gap)) < kSectorBytes;
  }

  std::int64_t offset(std::size_t world, std::size_t lane) const {
    return distance(address_.at(world, 0), address_.at(world, lane));
  }
  std::int64_t across(std::size_t world) const { return columns_ > 1 ? offset(world, 1) : 0; }
  std::int64_t down(std::size_t world) const {
    return rows_ > 1 ? offset(world, lanes::kNextRow) : 0;
  }

  // The column and row, either of which may be negative, that lie `gap` from the first lane.
  std::optional<std::pair<std::int64_t, std::int64_t>> lane_at(std::size_t world,
                                                               std::int64_t gap) const {
    const auto take = [&](std::int64_t stride) {
      const std::int64_t steps =
          stride == 0 ? 0 : std::llround(static_cast<double>(gap) / static_cast<double>(stride));
      gap -= steps * stride;
      return steps;
    };
    const bool rows_first = std::abs(down(world)) > std::abs(across(world));
    const std::int64_t early_row = rows_first ? take(down(world)) : 0;
    const std::int64_t column = take(across(world));
    const std::int64_t row = rows_first ? early_row : take(down(world));
    if (gap != 0 || std::abs(column) >= columns_ || std::abs(row) >= rows_) return std::nullopt;
    return std::pair(column, row);
  }

  const LaneValue& address_;
  First first_;
  std::int64_t columns_;
  std::int64_t rows_;
  std::int64_t reach_;  // No lane is farther from the first.
};

}  // namespace

void find_reuse(Workload& workload, const LaunchShape& shape, const lanes::Walk& walk) {
  std::vector<Step*> known;
  for (Step& step : workload.steps) {
    if (step.is(MemorySpace::global) && step.request->basis != Basis::unknown)
      known.push_back(&step);
  }
  std::ranges::stable_sort(known, std::greater(), &Step::lanes);
  known.resize(std::min(known.size(), kMostAccesses));
  std::vector<std::tuple<AccessKind, First, double>> others;
  others.reserve(known.size());
  for (const Step* step : known) {
    others.emplace_back(step->request->kind, first_of(walk.addresses[step->instruction->id]),
                        step->lanes);
  }
  for (Step* step : known) {
    Request& request = *step->request;
    const Patch patch(walk.addresses[step->instruction->id], shape);
    const First next = first_of(walk.next_addresses[step->instruction->id]);
    request.has_neighbours = patch.has_near_rows() || patch.is_beside(next);
    double overlaps = 0;
    for (const auto& [kind, address, lanes] : others) {
      if (kind != request.kind) continue;
      request.has_neighbours = request.has_neighbours || patch.is_beside(address);
      if (patch.holds(address)) overlaps += std::min(1.0, lanes / step->lanes);
    }
    if (request.kind != AccessKind::load) continue;
    // A window that slides within the patch meets it in every turn.
    const double turns = step->lanes / static_cast<double>(shape.total_lanes());
    if (turns > 1 && patch.holds(next)) overlaps *= turns;
    request.reuse = std::clamp(patch.sharers() * overlaps, 1.0, workload.group_lanes);
  }
}

}  // namespace warpglass::analysis::cost
