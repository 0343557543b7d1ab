#include "agent/names/repeats.h"

#include <algorithm>
#include <bit>

namespace warpglass::agent::names {
namespace {

constexpr std::size_t kLeastRounds = 3;

}  // namespace

bool Repeats::learn(const SeenLaunch& launch) {
  if (period_ != 0) {
    if (seen_[next_] == launch) return follow(launch.key) != nullptr;
    seen_.clear();
    period_ = 0;
  }
  if (least_run_ > kLongestRun) return false;
  if (seen_.size() >= 2 * kLongestRun) seen_.erase(seen_.begin(), seen_.end() - kLongestRun);
  seen_.push_back(launch);
  // A search takes as long as the list, so they grow rarer with it.
  const std::size_t interval = std::max(std::bit_floor(seen_.size()) / 4, std::size_t{1});
  if (seen_.size() >= least_run_ && seen_.size() % interval == 0) look_for_cycle();
  return false;
}

const SeenLaunch* Repeats::follow(std::uint64_t key) {
  if (period_ == 0) return nullptr;
  const SeenLaunch& expected = seen_[next_];
  next_ = (next_ + 1) % period_;
  if (expected.key == key) return &expected;
  seen_.clear();
  period_ = 0;
  least_run_ *= 2;
  return nullptr;
}

// The shortest period of a run is its length less that of its longest border. Knuth, Morris and
// Pratt's table gives the borders of all runs that end with the latest launch.
void Repeats::look_for_cycle() {
  const auto latest = seen_.rbegin();
  const auto size = static_cast<std::ptrdiff_t>(seen_.size());
  std::vector<std::ptrdiff_t> borders(seen_.size());
  for (std::ptrdiff_t length = 2, border = 0; length <= size; ++length) {
    while (border > 0 && latest[length - 1] != latest[border]) border = borders[border - 1];
    if (latest[length - 1] == latest[border]) ++border;
    borders[length - 1] = border;
    const auto period = static_cast<std::size_t>(length - border);
    const std::size_t needed = std::max(least_run_, kLeastRounds * period);
    if (static_cast<std::size_t>(length) >= needed) period_ = period;
  }
  if (period_ == 0) return;
  seen_.erase(seen_.begin(), seen_.end() - static_cast<std::ptrdiff_t>(period_));
  next_ = 0;
}

}  // namespace warpglass::agent::names
