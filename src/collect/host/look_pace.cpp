#include "collect/host/look_pace.h"

#include <algorithm>

#include "base/clock.h"

namespace warpglass::collect::host {
namespace {

constexpr std::uint64_t kRestPerLook = 200;
// A container's /proc/loadavg may not name the newest thread.
constexpr std::uint64_t kLongestRestNs = 200'000'000;

}  // namespace

bool LookPace::is_due() {
  const std::uint64_t now = base::now_ns();
  if (now < earliest_ns_) return false;
  const std::string_view load = load_.read();
  const std::string_view newest = load.substr(load.rfind(' ') + 1);
  if (newest == newest_pid_ && now < latest_ns_) return false;
  newest_pid_ = newest;
  return true;
}

void LookPace::note_cost(std::uint64_t cpu_ns) {
  const std::uint64_t now = base::now_ns();
  // The first look reads every stranger, which no later one does.
  earliest_ns_ = latest_ns_ == 0 ? now : now + std::min(kRestPerLook * cpu_ns, 5 * kLongestRestNs);
  latest_ns_ = now + kLongestRestNs;
}

}  // namespace warpglass::collect::host
