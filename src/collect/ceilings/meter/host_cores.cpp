#include "collect/ceilings/meter/host_cores.h"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <ctime>
#include <fstream>
#include <thread>
#include <vector>

#include "base/clock.h"

namespace warpglass::collect::meter {
namespace {

constexpr std::uint64_t kWatchNs = 40'000'000;  // Several of the scheduler's time slices.

// In cores, from either version of control groups.
double quota() {
  double allowed = 0;
  double period = 0;
  if (!(std::ifstream("/sys/fs/cgroup/cpu.max") >> allowed >> period)) {
    std::ifstream("/sys/fs/cgroup/cpu/cpu.cfs_quota_us") >> allowed;
    std::ifstream("/sys/fs/cgroup/cpu/cpu.cfs_period_us") >> period;
  }
  return allowed > 0 && period > 0 ? allowed / period : CPU_SETSIZE;
}

std::uint64_t thread_time_ns() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return static_cast<std::uint64_t>(time.tv_sec) * 1'000'000'000 + time.tv_nsec;
}

}  // namespace

double free_share_of_host(std::uint32_t cores) {
  if (cpu_set_t allowed; sched_getaffinity(0, sizeof allowed, &allowed) == 0) {
    cores = std::min<std::uint32_t>(cores, CPU_COUNT(&allowed));
  }
  cores = std::max(cores, 1U);
  std::atomic<std::uint64_t> got_ns{0};
  std::vector<std::jthread> threads;
  threads.reserve(cores);
  // The threads sleep until all exist, so that each is woken on a core of its own if there is one.
  const std::uint64_t start = base::now_ns() + 2'000'000 + std::uint64_t{cores} * 100'000;
  for (std::uint32_t i = 0; i < cores; ++i) {
    threads.emplace_back([&] {
      const auto wait = static_cast<std::int64_t>(start - base::now_ns());
      std::this_thread::sleep_for(std::chrono::nanoseconds(wait));
      while (base::now_ns() < start + kWatchNs) continue;
      got_ns += thread_time_ns();
    });
  }
  threads.clear();
  const double due_ns = std::min<double>(cores, quota()) * kWatchNs;
  return std::min(1.0, static_cast<double>(got_ns) / due_ns);
}

}  // namespace warpglass::collect::meter
