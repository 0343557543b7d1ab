#include "collect/host/sampler.h"

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <random>

#include "base/clock.h"
#include "collect/host/look_pace.h"
#include "collect/host/process_tree.h"
#include "collect/host/sampled_process.h"
#include "collect/host/shrinking_files.h"
#include "wire/window_file.h"

namespace warpglass::collect::host {
namespace {

using store::Id;

// At 1 Hz. Uneven ticks cannot fall into step with a loop of the program, and their mean leaves
// room for late ones.
constexpr std::uint64_t kShortestTickNs = 700'000'000;
constexpr std::uint64_t kLongestTickNs = 1'100'000'000;
// Of a thread's CPU time: each tick finds a new sample of a busy one, and its ring holds them all.
constexpr std::uint64_t kPerfPeriodNs = 530'000'000;
constexpr std::uint64_t kMostDebtNs = 200'000'000;
constexpr std::uint64_t kFlushNs = 100'000'000;
// Beyond this, busy threads take turns, so that a tick costs the same on a large machine.
constexpr std::size_t kMostStacksInTick = 8;

class Ticker {
 public:
  Ticker(pid_t program, const std::filesystem::path& folder, std::uint64_t zero_ns, int rate_hz)
      : sampling_{SampleLog(folder), zero_ns, kPerfPeriodNs / rate_hz},
        lengths_(kShortestTickNs / rate_hz, kLongestTickNs / rate_hz),
        tree_(program, folder.string()),
        windows_(folder),
        last_ns_(zero_ns) {}

  void run(const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any alarm;
    std::minstd_rand random;
    std::uint64_t flushed = last_ns_;
    for (std::uint64_t start = base::now_ns(), due = start;;) {
      // On a busy machine ticks are late, and the next ones make up for that.
      due = std::max(due, start - std::min(start, kMostDebtNs)) + lengths_(random);
      const std::chrono::nanoseconds next(std::max(due, start + lengths_.min() / 2));
      alarm.wait_until(lock, stop, std::chrono::steady_clock::time_point(next),
                       [] { return false; });
      if (stop.stop_requested()) break;
      start = base::now_ns();
      wire::is_open(windows_.turn()) ? tick() : rest();
      if (last_ns_ >= flushed + kFlushNs) {
        if (!sampling_.log.flush()) return;
        flushed = last_ns_;
      }
    }
    sampling_.log.flush();
  }

 private:
  struct Entry {
    SampledProcess* process = nullptr;
    SampledProcess::Thread* thread = nullptr;
    bool is_first = false;  // Of its process.
  };

  // Every process is followed while no window is open, since an orphan forgets its parent.
  void rest() {
    find_threads();
    for (auto& [pid, process] : processes_) process.rest();
    last_ns_ = base::now_ns();
  }

  // Listing a known process's threads is cheap, and must not wait on a machine of many processes.
  void find_threads() {
    process_pace_.look_if_due([&] { find_processes(); });
    thread_pace_.look_if_due([&] {
      for (auto& [pid, process] : processes_) process.find_threads();
    });
  }

  void find_processes() {
    const std::vector<pid_t>& alive = tree_.processes();
    for (auto each = processes_.begin(); each != processes_.end();) {
      const bool is_alive = std::ranges::count(alive, each->first) > 0;
      if (!is_alive) each->second.drop_threads(tick_ + 1, true);
      each = is_alive ? std::next(each) : processes_.erase(each);
    }
    for (const pid_t pid : alive) {
      const auto [process, is_new] = processes_.try_emplace(pid, pid, sampling_);
      if (is_new) process->second.find_threads();
    }
  }

  void list_threads_that_ran() {
    entries_.clear();
    for (auto& [pid, process] : processes_) {
      for (auto& [tid, thread] : process.threads()) {
        if (thread.seen.has_run) entries_.push_back({&process, &thread, tid == pid});
      }
    }
  }

  void tick() {
    find_threads();
    const std::uint64_t now = base::now_ns();
    std::optional<store::Nanoseconds> cpu_ns;
    for (auto& [pid, process] : processes_) {
      process.observe();
      if (const auto used = process.take_cpu_ns()) cpu_ns = cpu_ns.value_or(0) + *used;
    }
    tick_ = sampling_.log.add(store::HostTick{
        .time_ns = static_cast<store::Nanoseconds>(now - sampling_.zero_ns),
        .length_ns = static_cast<store::Nanoseconds>(now - std::exchange(last_ns_, now)),
        .cpu_ns = cpu_ns});

    list_threads_that_ran();
    std::ranges::sort(entries_, {}, [](const Entry& each) {
      return std::pair(!each.is_first, each.thread->stack_tick);
    });
    for (std::size_t i = 0; i < entries_.size(); ++i) {
      const auto& [process, thread, is_first] = entries_[i];
      // A thread that has just blocked may stay so, and is not read again then.
      const bool is_blocked = thread->seen.state != store::ThreadState::computing;
      process->record(*thread, tick_, is_blocked || i < kMostStacksInTick || is_overdue(*thread));
    }
    for (auto& [pid, process] : processes_) process.drop_threads(tick_, false);
  }

  // Many busy processes could otherwise keep all other threads from their turn.
  bool is_overdue(const SampledProcess::Thread& thread) const {
    return tick_ - thread.stack_tick > std::ssize(entries_) / Id{kMostStacksInTick} + 1;
  }

  Sampling sampling_;
  std::uniform_int_distribution<std::uint64_t> lengths_;
  ProcessTree tree_;
  LookPace process_pace_;
  LookPace thread_pace_;
  wire::WindowFile windows_;
  std::map<pid_t, SampledProcess> processes_;
  std::vector<Entry> entries_;
  std::uint64_t last_ns_;
  Id tick_ = 0;
};

}  // namespace

Sampler::Sampler(pid_t program, const std::filesystem::path& pass_folder, std::uint64_t zero_ns,
                 int rate_hz) {
  if (rate_hz == 0) return;
  const auto sample = [=](const std::stop_token& stop) {
    tolerate_shrinking_files();
    try {
      Ticker(program, pass_folder, zero_ns, rate_hz).run(stop);
    } catch (const std::exception&) {
      return;  // The result keeps the samples so far.
    }
  };
  try {
    thread_ = std::jthread(sample);
  } catch (const std::system_error&) {
    return;  // No more threads are allowed.
  }
}

}  // namespace warpglass::collect::host
