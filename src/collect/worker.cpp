#include "collect/worker.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <limits>

#include "base/error.h"
#include "base/process.h"
#include "wire/archive.h"

namespace warpglass::collect {
namespace {

// Most answers fit, so a worker seldom waits for us to read, or we for it to write.
constexpr int kPipeBytes = 1 << 20;

struct Answer {
  std::optional<std::string> value;
  std::string error;
  std::string remedy;

  static auto fields(auto& self) { return std::tie(self.value, self.error, self.remedy); }
};

Answer answer_of(const std::string& subject, const std::function<std::string()>& work) {
  try {
    return {.value = work()};
  } catch (const base::Error& error) {
    return {.error = error.what(), .remedy = error.remedy()};
  } catch (const std::exception& error) {
    return {.error = subject + " failed: " + error.what()};
  }
}

// Its own group keeps Ctrl-C away, and lets us stop the compilers that it starts along with it.
void detach_from_parent(int pipe) {
  setpgid(0, 0);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  keep_only_descriptor(pipe);
  signal(SIGCHLD, SIG_DFL);
  sigset_t blocked;
  sigemptyset(&blocked);
  sigaddset(&blocked, SIGXFSZ);  // A file size limit should read as an error, not a crash.
  sigprocmask(SIG_SETMASK, &blocked, nullptr);
}

[[noreturn]] void work_and_exit(const std::string& subject,
                                const std::function<std::string()>& work) noexcept {
  const std::string bytes = wire::encode(answer_of(subject, work));
  for (std::string_view rest = bytes; !rest.empty();) {
    const ssize_t size = TEMP_FAILURE_RETRY(write(kKeptDescriptor, rest.data(), rest.size()));
    if (size < 0) _exit(1);
    rest.remove_prefix(static_cast<std::size_t>(size));
  }
  _exit(0);
}

}  // namespace

void keep_only_descriptor(int kept) {
  dup2(kept, kKeptDescriptor);
  fcntl(kKeptDescriptor, F_SETFD, FD_CLOEXEC);
  const int nothing = open("/dev/null", O_RDWR);
  for (int stream = 0; stream < kKeptDescriptor; ++stream) dup2(nothing, stream);
  closefrom(kKeptDescriptor + 1);
}

int most_workers() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? std::clamp(CPU_COUNT(&cores), 2, 16) : 2;
}

bool read_available(int descriptor, std::string& bytes) {
  std::array<char, 65536> buffer;
  while (const ssize_t size = TEMP_FAILURE_RETRY(read(descriptor, buffer.data(), buffer.size()))) {
    if (size < 0) return errno != EAGAIN;
    bytes.append(buffer.data(), static_cast<std::size_t>(size));
  }
  return true;
}

int milliseconds_until(Worker::Clock::time_point time) {
  const auto left = std::chrono::ceil<std::chrono::milliseconds>(time - Worker::Clock::now());
  return static_cast<int>(
      std::clamp<std::int64_t>(left.count(), 0, std::numeric_limits<int>::max()));
}

Worker::Worker(std::string subject, std::chrono::milliseconds timeout,
               const std::function<std::string()>& work)
    : subject_(std::move(subject)), timeout_(timeout), deadline_(Clock::now() + timeout) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw base::system_error(subject_ + " could not start");
  pipe_ = base::Descriptor(ends[0]);
  const base::Descriptor write_end(ends[1]);
  fcntl(pipe_.get(), F_SETFL, O_NONBLOCK);
  fcntl(pipe_.get(), F_SETPIPE_SZ, kPipeBytes);
  pid_ = fork();
  if (pid_ < 0) throw base::system_error(subject_ + " could not start");
  if (pid_ == 0) {
    detach_from_parent(write_end.get());
    work_and_exit(subject_, work);
  }
  setpgid(pid_, pid_);  // Whichever of us comes first.
}

Worker::~Worker() {
  if (pid_ > 0) stop();
}

int Worker::stop() {
  kill(-pid_, SIGKILL);
  int status = 0;
  TEMP_FAILURE_RETRY(waitpid(pid_, &status, 0));
  pid_ = 0;
  return status;
}

bool Worker::poll_answer() {
  at_end_ = at_end_ || read_available(pipe_.get(), received_);
  return at_end_ || Clock::now() >= deadline_;
}

std::string Worker::finish() {
  while (!poll_answer()) {
    pollfd waiting{.fd = pipe_.get(), .events = POLLIN};
    poll(&waiting, 1, milliseconds_until(deadline_));
  }
  const int status = stop();
  if (!at_end_) {
    throw base::Error(fmt::format("{} did not finish in {:g} s", subject_,
                                  std::chrono::duration<double>(timeout_).count()));
  }
  if (WIFSIGNALED(status)) {
    throw base::Error(subject_ + " crashed with " + base::describe_signal(WTERMSIG(status)));
  }
  if (received_.empty()) {
    throw base::Error(fmt::format("{} ended early with status {}", subject_, WEXITSTATUS(status)));
  }
  auto answer = wire::decode<Answer>(received_);
  if (!answer.value) throw base::Error(answer.error, answer.remedy);
  return *std::move(answer.value);
}

}  // namespace warpglass::collect
