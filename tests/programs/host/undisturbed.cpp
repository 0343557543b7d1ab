// Computes and blocks in threads and in a child, and prints all that a sampler could have
// disturbed.

#include <poll.h>
#include <sys/epoll.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdio>
#include <ctime>
#include <fstream>
#include <string>
#include <thread>

namespace {

std::atomic<int> g_signals{0};
std::atomic<int> g_interruptions{0};

[[gnu::always_inline]] inline void compute(long milliseconds) {
  const auto used = [] {
    timespec time{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return time.tv_sec * 1000 + time.tv_nsec / 1'000'000;
  };
  volatile double value = 1;
  for (const long end = used() + milliseconds; used() < end;) {
    for (int i = 0; i < 100'000; ++i) value = value * 0.5 + 1;
  }
}

[[gnu::noinline]] void compute_in_thread() {
  compute(250);
}

// Long enough for the sampler to stop looking at it.
void sleep_and_compute() {
  const timespec pause{0, 400'000'000};
  if (nanosleep(&pause, nullptr) != 0) ++g_interruptions;
  compute_in_thread();
}

[[gnu::noinline]] void compute_in_child() {
  compute(260);
}

// None of these calls restarts after a signal, and epoll_wait not even after a tracer's stop.
[[gnu::noinline]] void block_in_turns() {
  const int events = epoll_create1(0);
  for (int i = 0; i < 30; ++i) {
    const timespec pause{0, 5'000'000};
    epoll_event event{};
    if (nanosleep(&pause, nullptr) != 0) ++g_interruptions;
    if (epoll_wait(events, &event, 1, 5) != 0) ++g_interruptions;
    if (poll(nullptr, 0, 5) != 0) ++g_interruptions;
    compute(2);
  }
}

void print_signal_state() {
  std::ifstream status("/proc/self/status");
  for (std::string line; std::getline(status, line);) {
    for (const char* field : {"TracerPid", "SigPnd", "ShdPnd", "SigBlk", "SigIgn", "SigCgt"}) {
      if (line.starts_with(field)) std::puts(line.c_str());
    }
  }
  itimerval timer{};
  getitimer(ITIMER_PROF, &timer);
  std::printf("profiling timer: %ld\n", timer.it_interval.tv_usec);
}

}  // namespace

int main() {
  print_signal_state();
  std::fflush(stdout);
  struct sigaction counting {};
  counting.sa_handler = [](int) { ++g_signals; };
  for (int signal = 1; signal <= SIGRTMAX; ++signal) {
    if (signal != SIGCHLD) sigaction(signal, &counting, nullptr);
  }
  const pid_t child = fork();
  if (child == 0) {
    compute_in_child();
    _exit(g_signals);
  }
  std::thread thread(sleep_and_compute);
  block_in_turns();
  thread.join();
  int status = 0;
  if (waitpid(child, &status, 0) != child) ++g_interruptions;
  print_signal_state();
  std::printf("signals: %d, interruptions: %d, child: %d\n", g_signals.load(),
              g_interruptions.load(), status);
}
