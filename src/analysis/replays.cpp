#include "analysis/replays.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace warpglass::analysis {
namespace {

using ReplayTimes = std::vector<std::uint64_t>;

// Mann and Whitney's test, two-sided at 1%. Times have long tails, which ranks do not mind.
bool differ_clearly(const ReplayTimes& first, const ReplayTimes& second) {
  constexpr double kCriticalScore = 2.576;
  double lead = 0;
  for (const std::uint64_t a : first) {
    for (const std::uint64_t b : second) lead += a > b ? 0.5 : a < b ? -0.5 : 0;
  }
  const auto n = static_cast<double>(first.size());
  const auto m = static_cast<double>(second.size());
  return std::abs(lead) > kCriticalScore * std::sqrt(n * m * (n + m + 1) / 12);
}

}  // namespace

std::string_view name_of(Match match) {
  constexpr std::array kNames{"exact", "within_tolerance", "unchecked", "different", "failed"};
  return kNames.at(static_cast<std::size_t>(match));
}

Match match_of(const std::vector<collect::Difference>& differences) {
  if (differences.empty()) return Match::exact;
  return are_within_tolerance(differences) ? Match::within_tolerance : Match::different;
}

Match match_of(const collect::Trial& trial, const wire::CapturedLaunch& launch) {
  if (trial.failure) return Match::failed;
  return launch.finished ? match_of(trial.differences) : Match::unchecked;
}

Match match_of(const collect::ReplayedLaunch& launch, const collect::Capture& capture) {
  const std::optional<collect::Trial>& trial = launch.trials[launch.form()];
  return trial ? match_of(*trial, capture.launches[launch.index]) : Match::failed;
}

Match worst_match(const collect::ReplayResult& result, const collect::Capture& capture) {
  Match worst = Match::exact;
  for (const collect::ReplayedLaunch& launch : result.launches) {
    worst = std::max(worst, match_of(launch, capture));
  }
  return worst;
}

std::optional<TimeSpread> spread_of(const std::optional<collect::Trial>& trial) {
  if (!trial || trial->times_ns.empty()) return std::nullopt;
  ReplayTimes times = trial->times_ns;
  std::sort(times.begin(), times.end());
  const auto quartile = [&](std::size_t which) {
    const std::size_t quarters = which * (times.size() - 1);
    const std::uint64_t below = times[quarters / 4];
    return below + (times[(quarters + 3) / 4] - below) * (quarters % 4) / 4;
  };
  return TimeSpread{quartile(0), quartile(1), quartile(2), quartile(3), quartile(4)};
}

std::optional<TimeChange> change_of(const collect::ByForm<collect::Trial>& trials) {
  const std::optional<TimeSpread> before = spread_of(trials.original);
  const std::optional<TimeSpread> after = spread_of(trials.edited);
  if (!before || !after) return std::nullopt;
  return TimeChange{static_cast<double>(before->median_ns) / static_cast<double>(after->median_ns),
                    differ_clearly(trials.original->times_ns, trials.edited->times_ns)};
}

}  // namespace warpglass::analysis
