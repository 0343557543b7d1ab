#include "base/process.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>

#include "base/descriptor.h"
#include "base/environment.h"
#include "base/error.h"
#include "base/text.h"

namespace warpglass::base {
namespace {

struct Pipe {
  Descriptor read_end;
  Descriptor write_end;
};

Pipe make_pipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw system_error("cannot create a pipe");
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

// A file rather than a pipe: the child may ignore its input without our getting SIGPIPE.
Descriptor memory_file(std::string_view bytes) {
  Descriptor file(memfd_create("input", MFD_CLOEXEC));
  const auto size = static_cast<ssize_t>(bytes.size());
  if (!file || pwrite(file.get(), bytes.data(), bytes.size(), 0) != size) {
    throw system_error("cannot hold a program's input");
  }
  return file;
}

pid_t spawn(const Command& command, const std::array<int, 3>& streams) {
  std::vector<char*> arguments;
  arguments.reserve(command.arguments.size() + 1);
  for (const std::string& argument : command.arguments) {
    arguments.push_back(const_cast<char*>(argument.c_str()));
  }
  arguments.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int fd = 0; fd < 3; ++fd) posix_spawn_file_actions_adddup2(&actions, streams.at(fd), fd);
  if (!command.directory.empty()) {
    posix_spawn_file_actions_addchdir_np(&actions, command.directory.c_str());
  }
  pid_t child = 0;
  const int failure =
      posix_spawnp(&child, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (failure == 0) return child;
  errno = failure;
  throw system_error("cannot start " + command.arguments.at(0));
}

// Reads both pipes to their end. False if the time runs out first, or it is no longer wanted.
bool drain(std::array<pollfd, 2> pipes, const std::array<std::string*, 2>& sinks,
           const Command& command) {
  constexpr int kLongestPollMs = 100;
  using Clock = std::chrono::steady_clock;
  const Clock::time_point deadline = Clock::now() + command.timeout;
  std::array<char, 65536> buffer{};
  while (pipes[0].fd >= 0 || pipes[1].fd >= 0) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now()).count();
    if (left <= 0 || (command.is_unwanted != nullptr && command.is_unwanted())) return false;
    if (poll(pipes.data(), pipes.size(),
             static_cast<int>(std::min<std::int64_t>(left, kLongestPollMs))) <= 0)
      continue;
    for (std::size_t i = 0; i < pipes.size(); ++i) {
      if (pipes[i].revents == 0) continue;
      const ssize_t size = TEMP_FAILURE_RETRY(read(pipes[i].fd, buffer.data(), buffer.size()));
      if (size > 0) {
        sinks[i]->append(buffer.data(), static_cast<std::size_t>(size));
      } else {
        pipes[i].fd = -1;
      }
    }
  }
  return true;
}

}  // namespace

CommandResult run(const Command& command) {
  const Descriptor input = memory_file(command.input);
  Pipe output = make_pipe();
  Pipe errors = make_pipe();
  const pid_t child = spawn(command, {input.get(), output.write_end.get(), errors.write_end.get()});
  output.write_end.close();
  errors.write_end.close();

  CommandResult result;
  const bool finished =
      drain({{{output.read_end.get(), POLLIN, 0}, {errors.read_end.get(), POLLIN, 0}}},
            {&result.output, &result.errors}, command);
  if (!finished) kill(child, SIGKILL);
  int status = 0;
  TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
  if (!finished) {
    throw Error(command.arguments[0] + " did not finish in " +
                std::to_string(command.timeout.count()) + " ms");
  }
  result.status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
  return result;
}

std::string describe_signal(int signal) {
  const char* name = sigabbrev_np(signal);
  if (name == nullptr) return "signal " + std::to_string(signal);
  return std::string("SIG") + name + " (" + sigdescr_np(signal) + ")";
}

std::optional<std::filesystem::path> find_program(
    std::string_view name, const std::vector<std::filesystem::path>& more_folders) {
  const std::string path = environment("PATH").value_or("/usr/bin:/bin");
  const std::vector<std::string_view> on_path = split(path, ':');
  std::vector<std::filesystem::path> folders(on_path.begin(), on_path.end());
  folders.insert(folders.end(), more_folders.begin(), more_folders.end());
  for (const std::filesystem::path& folder : folders) {
    const std::filesystem::path program = folder / name;
    std::error_code ignored;
    if (is_regular_file(program, ignored) && access(program.c_str(), X_OK) == 0) {
      return absolute(program);
    }
  }
  return std::nullopt;
}

}  // namespace warpglass::base
