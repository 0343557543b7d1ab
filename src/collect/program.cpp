#include "collect/program.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <array>
#include <cstdlib>
#include <filesystem>
#include <system_error>

#include "base/clock.h"
#include "base/text.h"
#include "collect/process_table.h"

namespace warpglass::collect {
namespace {

using Clock = Worker::Clock;

// Helpers that end with their parent need no mention.
constexpr std::chrono::milliseconds kQuietLinger{300};

[[noreturn]] void become(const std::vector<std::string>& command, const Variables& variables,
                         int failure_pipe) {
  for (const auto& [name, value] : variables) {
    value.empty() ? unsetenv(name.c_str()) : setenv(name.c_str(), value.c_str(), 1);
  }
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (const std::string& word : command) arguments.push_back(const_cast<char*>(word.c_str()));
  arguments.push_back(nullptr);
  execvp(arguments[0], arguments.data());
  const int failure = errno;
  _exit(write(failure_pipe, &failure, sizeof failure) == sizeof failure ? 127 : 126);
}

StartError start_error(const std::string& name, int failure) {
  std::error_code ignored;
  const bool is_file = std::filesystem::is_regular_file(name, ignored);
  const bool has_folder = base::contains(name, "/");
  if (has_folder && std::filesystem::is_directory(name, ignored)) {
    return {"cannot run " + name + ": it is a folder", "name a program inside it", 126};
  }
  if (failure != ENOENT && failure != ENOTDIR) {
    return {"cannot run " + name + ": " + std::generic_category().message(failure),
            is_file && failure == EACCES ? "make it executable with `chmod +x`" : "", 126};
  }
  if (is_file && has_folder) {
    return {"cannot run " + name + ": its interpreter or loader was not found",
            "check its #! line, or the system that it was built for", 127};
  }
  return {"the program " + name + " was not found",
          is_file      ? "write ./" + name + " for a program in this folder"
          : has_folder ? "check its path"
                       : "check its spelling, and PATH",
          127};
}

std::optional<Clock::time_point> earliest(std::optional<Clock::time_point> a,
                                          std::optional<Clock::time_point> b) {
  return a && b ? std::min(a, b) : a ? a : b;
}

}  // namespace

pid_t start_program(const std::vector<std::string>& command, const Variables& variables,
                    const Signals& signals) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw start_error(command.at(0), errno);
  const base::Descriptor read_end(ends[0]);
  base::Descriptor write_end(ends[1]);
  const pid_t pid = fork();
  if (pid < 0) throw start_error(command.at(0), errno);
  if (pid == 0) {
    signals.restore();
    become(command, variables, write_end.get());
  }
  write_end.close();
  int failure = 0;
  if (TEMP_FAILURE_RETRY(read(read_end.get(), &failure, sizeof failure)) > 0) {
    waitpid(pid, nullptr, 0);
    throw start_error(command.at(0), failure);
  }
  return pid;
}

Program::Program(const std::vector<std::string>& command, const Variables& variables,
                 const Signals& signals, WindowKeeper& windows)
    : signals_(signals), windows_(windows), earlier_children_(living_children()) {
  // Descendants that outlive the program become our children, so we can wait for them.
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  pid_ = start_program(command, variables, signals);
}

Ending Program::follow(TwinServer* server, Progress& progress, std::chrono::milliseconds linger) {
  while (running_) serve_once(server, progress, std::nullopt);
  const Clock::time_point ended = Clock::now();
  const auto wait_until = [&](Clock::time_point deadline) {
    while (!(ending_.stragglers = stragglers(server)).empty()) {
      if (Clock::now() >= deadline) return false;
      serve_once(server, progress, deadline);
      if (ending_.interrupted) deadline = std::min(deadline, ended + kQuietLinger);
    }
    return true;
  };
  if (!wait_until(ended + std::min(linger, kQuietLinger)) && linger > kQuietLinger &&
      !ending_.interrupted) {
    progress.say(fmt::format("the program has ended; waiting up to {:g} s for its child {}",
                             std::chrono::duration<double>(linger).count(),
                             ending_.stragglers.front()));
    wait_until(ended + linger);
  }
  progress.instrumenting({});
  return ending_;
}

void Program::serve_once(TwinServer* server, Progress& progress, Deadline deadline) {
  std::vector<pollfd> descriptors{{signals_.descriptor(), POLLIN}};
  deadline = earliest(deadline, windows_.watch(descriptors));
  if (server != nullptr) {
    deadline = earliest(deadline, server->watch(descriptors));
    deadline = earliest(deadline, progress.instrumenting(server->awaited_kernels()));
  }
  poll(descriptors.data(), descriptors.size(), deadline ? milliseconds_until(*deadline) : -1);
  while (const std::optional<int> signal = signals_.take()) {
    if (*signal == SIGCHLD) continue;
    ending_.interrupted = ending_.interrupted || (*signal != SIGUSR1 && *signal != SIGUSR2);
    if (running_) signals_.pass_on(*signal, pid_);
  }
  // Even without SIGCHLD, which a preloaded library's thread can take from us.
  reap_children(server);
  if (server != nullptr) server->advance();
  if (running_ || !ending_.stragglers.empty()) windows_.advance();
}

void Program::reap_children(TwinServer* server) {
  for (;;) {
    siginfo_t child{};
    if (waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) != 0 || child.si_pid == 0) return;
    if (server != nullptr && server->owns(child.si_pid)) {
      server->reap(child.si_pid);
      continue;
    }
    if (windows_.owns(child.si_pid)) {
      windows_.reap();
      continue;
    }
    waitpid(child.si_pid, nullptr, 0);
    if (child.si_pid != pid_ || !running_) continue;
    running_ = false;
    ending_.time_ns = base::now_ns();
    if (child.si_code != CLD_EXITED) ending_.signal = child.si_status;
    ending_.status = ending_.signal ? 128 + child.si_status : child.si_status;
  }
}

std::vector<std::string> Program::stragglers(const TwinServer* server) const {
  std::vector<std::string> names;
  for (const auto& [pid, name] : living_children()) {
    const bool is_worker = windows_.owns(pid) || (server != nullptr && server->owns(pid));
    if (is_worker || earlier_children_.contains(pid)) continue;
    names.push_back(fmt::format("{} (pid {})", name, pid));
  }
  return names;
}

}  // namespace warpglass::collect
