#include "agent/common/flusher.h"

#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdlib>
#include <mutex>
#include <utility>

#include "agent/common/errno_keeper.h"
#include "agent/common/per_process.h"
#include "agent/common/quiet_thread.h"
#include "agent/common/recorder.h"
#include "agent/common/spool.h"
#include "agent/common/window.h"
#include "base/clock.h"

namespace warpglass::agent {
namespace {

constexpr std::chrono::milliseconds kPeriod{100};
// A flush that is stuck in the driver must not keep the program from ending.
constexpr std::chrono::seconds kLongestExit{5};

wire::Turn current_turn() {
  return g_windows != nullptr ? g_windows->turn() : 0;
}

struct Flusher {
  std::atomic<void (*)()> flush{nullptr};
  const pid_t pid = getpid();
  std::atomic<bool> has_thread{false};
  const wire::Turn first_turn = current_turn();

  std::mutex mutex;
  std::condition_variable changed;
  bool exiting = false;
  bool done = false;

  void flush_once() const {
    const std::uint64_t start_ns = base::now_ns();
    try {
      flush.load()();
      mark_flushed(start_ns);
    } catch (const std::exception&) {
      return;  // Out of memory: the next flush tries again.
    }
  }
};

// Returns early when a window opens or closes, or the process is exiting.
void rest(Flusher& flusher, wire::Turn seen) {
  std::unique_lock lock(flusher.mutex);
  if (g_windows == nullptr) {
    flusher.changed.wait_for(lock, kPeriod, [&] { return flusher.exiting; });
  } else if (!flusher.exiting) {
    lock.unlock();
    g_windows->await_change(seen, kPeriod);
  }
}

void* flush_until_exit(void* /*unused*/) {
  pthread_setname_np(pthread_self(), "warpglass");
  auto& flusher = per_process<Flusher>();
  wire::Turn seen = flusher.first_turn;
  std::unique_lock lock(flusher.mutex, std::defer_lock);
  for (bool last = false; !last;) {
    rest(flusher, seen);
    seen = current_turn();
    lock.lock();
    last = flusher.exiting;
    lock.unlock();
    flusher.flush_once();
  }
  lock.lock();
  flusher.done = true;
  flusher.changed.notify_all();
  return nullptr;
}

// The exiting thread may be in a signal handler, holding the driver's locks, so it only waits.
void flush_at_exit() {
  const ErrnoKeeper keeper;
  auto& flusher = per_process<Flusher>();
  if (flusher.flush.load() == nullptr || flusher.pid != getpid()) return;
  if (!flusher.has_thread) {
    flusher.flush_once();
    return;
  }
  std::unique_lock lock(flusher.mutex);
  if (std::exchange(flusher.exiting, true)) return;
  flusher.changed.notify_all();
  // A wake can be missed, which costs one period.
  if (g_windows != nullptr) g_windows->wake();
  flusher.changed.wait_for(lock, kLongestExit, [&] { return flusher.done; });
}

}  // namespace

void renew_last_flush() {
  const ErrnoKeeper keeper;
  std::atexit(flush_at_exit);
}

void start_flusher(void (*flush)()) {
  const ErrnoKeeper keeper;
  void (*none)() = nullptr;
  auto& flusher = per_process<Flusher>();
  if (!flusher.flush.compare_exchange_strong(none, flush)) return;
  std::atexit(flush_at_exit);
  flusher.has_thread = start_quiet_thread(flush_until_exit);
  if (!flusher.has_thread) {
    record_notice("no thread could be started, so a program that is killed loses its last times",
                  "raise the limit on processes (`ulimit -u`)");
  }
}

}  // namespace warpglass::agent
