#include "collect/host/proc_files.h"

#include <dirent.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <ctime>
#include <memory>

#include "base/clock.h"
#include "base/text.h"

namespace warpglass::collect::host {
namespace {

using store::ThreadState;

constexpr std::uint64_t kShortestUsualTurnNs = 500'000;

std::atomic<std::size_t> g_kept_files{0};

// `numbers` are the system call and its arguments. Polling no descriptor is a way to sleep.
ThreadState state_in_call(const std::array<std::uint64_t, 9>& numbers) {
  switch (numbers[0]) {
    case SYS_nanosleep:
    case SYS_clock_nanosleep:
    case SYS_rt_sigsuspend:
    case SYS_rt_sigtimedwait:
#ifdef SYS_pause
    case SYS_pause:
#endif
      return ThreadState::sleeping;
    case SYS_pselect6:
#ifdef SYS_select
    case SYS_select:
#endif
      return static_cast<std::uint32_t>(numbers[1]) == 0 ? ThreadState::sleeping : ThreadState::io;
    case SYS_ppoll:
#ifdef SYS_poll
    case SYS_poll:
#endif
      return static_cast<std::uint32_t>(numbers[2]) == 0 ? ThreadState::sleeping : ThreadState::io;
    case SYS_futex:
    case SYS_wait4:
    case SYS_waitid:
    case SYS_semop:
    case SYS_semtimedop:
    case SYS_flock:
      return ThreadState::waiting;
    case SYS_ioctl:
    case SYS_mmap:
    case SYS_munmap:
    case SYS_mprotect:
    case SYS_clone:
#ifdef SYS_vfork
    case SYS_vfork:
#endif
#ifdef SYS_clone3
    case SYS_clone3:
#endif
      return ThreadState::blocked;
    default:
      return ThreadState::io;
  }
}

}  // namespace

std::string proc_path(pid_t pid, std::string_view name) {
  return fmt::format("/proc/{}/{}", pid, name);
}

std::string read_whole(const std::string& path) {
  const base::Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::string text;
  std::array<char, 16384> part;
  for (ssize_t size = 0; (size = read(file.get(), part.data(), part.size())) > 0;) {
    text.append(part.data(), static_cast<std::size_t>(size));
  }
  return text;
}

std::vector<pid_t> numbered_entries(const std::string& folder) {
  std::vector<pid_t> numbers;
  const std::unique_ptr<DIR, void (*)(DIR*)> list(opendir(folder.c_str()),
                                                  [](DIR* each) { closedir(each); });
  while (const dirent* entry = list ? readdir(list.get()) : nullptr) {
    if (const pid_t number = std::atoi(entry->d_name); number > 0) numbers.push_back(number);
  }
  std::ranges::sort(numbers);
  return numbers;
}

std::size_t descriptor_limit() {
  static const std::size_t known = [] {
    rlimit limit{};
    return getrlimit(RLIMIT_NOFILE, &limit) == 0 ? limit.rlim_cur : 0;
  }();
  return known;
}

std::uint64_t own_cpu_ns() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return static_cast<std::uint64_t>(time.tv_sec * 1'000'000'000 + time.tv_nsec);
}

ProcFile::~ProcFile() {
  if (kept_) --g_kept_files;
}

std::string_view ProcFile::read() {
  base::Descriptor once;
  if (!kept_) {
    once = base::Descriptor(open(path_.c_str(), O_RDONLY | O_CLOEXEC));
    if (!once) return {};
  }
  const ssize_t size = pread((kept_ ? kept_ : once).get(), text_.data(), text_.size() - 1, 0);
  if (size <= 0) return {};
  // The collector needs its share, and each of its workers has to close what we keep.
  if (once && g_kept_files < std::min<std::size_t>(descriptor_limit(), 2048) / 4) {
    ++g_kept_files;
    kept_ = std::move(once);
  }
  text_[size] = '\0';
  return {text_.data(), static_cast<std::size_t>(size)};
}

ThreadWatch::ThreadWatch(pid_t pid, pid_t tid)
    : folder_(fmt::format("/proc/{}/task/{}/", pid, tid)),
      schedule_(folder_ + "schedstat"),
      call_(folder_ + "syscall"),
      status_(folder_ + "stat") {}

std::string ThreadWatch::name() const {
  return std::string(base::trim(read_whole(folder_ + "comm")));
}

// The file reads "TID (NAME) STATE ...", and the name may hold anything.
std::optional<ThreadState> ThreadWatch::state_by_letter() {
  const std::string_view line = status_.read();
  const std::size_t close = line.rfind(')');
  if (close == std::string_view::npos || close + 2 >= line.size()) return std::nullopt;
  const char letter = line[close + 2];
  if (letter == 'Z' || letter == 'X') return std::nullopt;
  if (letter == 'R') return ThreadState::computing;
  return letter == 'D' ? ThreadState::io : ThreadState::blocked;
}

// "CPU_TIME TIME_IN_QUEUE TURNS"
void ThreadWatch::note_schedule(std::string_view schedule) {
  constexpr std::uint64_t kWindowNs = 25'000'000;
  last_schedule_ = schedule;
  cpu_ns_ = std::strtoull(last_schedule_.c_str(), nullptr, 10);
  const std::uint64_t now = base::now_ns();
  // It is slow to go back, so that a thread near the limit stays on one side.
  if (now - turns_ns_ < (switches_often_ ? 10 : 1) * kWindowNs) return;
  const std::uint64_t turns = std::strtoull(&last_schedule_[schedule.rfind(' ') + 1], nullptr, 10);
  const std::uint64_t most_turns = (now - turns_ns_) / kShortestUsualTurnNs;
  switches_often_ = turns_ns_ != 0 && turns - turns_ > most_turns;
  turns_ = turns;
  turns_ns_ = now;
}

std::optional<Observation> ThreadWatch::observe() {
  if (has_schedule_) {
    // It counts the thread's turns on a core, and is the cheapest to read.
    const std::string_view schedule = schedule_.read();
    has_schedule_ = !schedule.empty() && (schedule != "0 0 0\n" || last_schedule_ != schedule);
    if (has_schedule_ && was_blocked_ && schedule == last_schedule_) return {{.has_run = false}};
    note_schedule(schedule);
  }
  // "running"; or the system call with its arguments, or -1; and then the two registers.
  const std::string_view call = refusal_ == 0 ? call_.read() : std::string_view();
  const int failure = refusal_ == 0 && call.empty() ? errno : refusal_;
  Observation seen{ThreadState::computing};
  if (!call.starts_with('r')) {
    std::array<std::uint64_t, 9> numbers{};
    char* rest = const_cast<char*>(call.empty() ? "" : call.data());
    for (std::uint64_t& number : numbers) number = std::strtoull(rest, &rest, 0);
    const bool is_in_call = !call.empty() && !call.starts_with('-');
    const auto state = is_in_call && numbers[8] != 0 ? state_in_call(numbers) : state_by_letter();
    if (!state) return std::nullopt;
    seen = {*state, true, numbers[is_in_call ? 7 : 1], numbers[is_in_call ? 8 : 2]};
    // The file fails too while a thread ends, or its process starts another program.
    if (failure != 0 && ++failures_ > 2) refusal_ = failure;
  }
  if (failure == 0) failures_ = 0;
  was_blocked_ = seen.state != ThreadState::computing;
  return seen;
}

}  // namespace warpglass::collect::host
