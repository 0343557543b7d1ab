#include "serve/job.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <array>
#include <csignal>

#include "base/environment.h"
#include "base/error.h"
#include "base/process.h"
#include "base/text.h"
#include "serve/confinement.h"

namespace warpglass::serve {
namespace {

using Clock = std::chrono::steady_clock;
using Words = std::vector<std::string>;

constexpr std::chrono::milliseconds kGlance{25};  // Between looks at the client and the clock.
constexpr std::size_t kLongestMessages = 65536;
constexpr int kCannotStart = 127;
constexpr int kBySignal = 128;

base::Descriptor nameless_file() {
  const std::string folder = base::environment("TMPDIR").value_or("/tmp");
  std::string path = folder + "/warpglass-XXXXXX";
  base::Descriptor file(mkostemp(path.data(), O_CLOEXEC));
  if (!file) throw base::system_error("cannot create a file in " + folder);
  unlink(path.c_str());
  return file;
}

Words variables_for(const Job& job) {
  Words variables;
  if (!job.folder.empty()) variables.push_back("TMPDIR=" + job.folder.string());
  for (char** each = environ; *each != nullptr; ++each) {
    if (job.folder.empty() || !std::string_view(*each).starts_with("TMPDIR="))
      variables.emplace_back(*each);
  }
  return variables;
}

std::vector<char*> pointers_to(Words& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

// A lower limit of the user's stays.
bool limit(decltype(RLIMIT_CPU) resource, std::optional<rlim_t> most) {
  rlimit now{};
  if (!most || getrlimit(resource, &now) != 0) return !most;
  now.rlim_cur = now.rlim_max = std::min(*most, now.rlim_cur);
  return setrlimit(resource, &now) == 0;
}

// Between fork and exec, in a program with threads: it must not allocate.
bool prepare_child(const Job& job, const std::array<int, 3>& streams) {
  sigset_t none;
  sigemptyset(&none);
  signal(SIGPIPE, SIG_DFL);
  for (int stream = 0; stream < 3; ++stream) dup2(streams[stream], stream);
  // A server that is killed cannot stop a job's own children, so their time has a limit too.
  return setpgid(0, 0) == 0 && prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 &&
         sigprocmask(SIG_SETMASK, &none, nullptr) == 0 && limit(RLIMIT_CORE, 0) &&
         limit(RLIMIT_CPU, 4 * job.time_limit.count()) && limit(RLIMIT_DATA, job.memory_limit) &&
         limit(RLIMIT_FSIZE, job.file_limit) &&
         (job.folder.empty() || chdir(job.folder.c_str()) == 0) &&
         (!job.rules || submit_to(job.rules));
}

pid_t start(const Job& job, const std::array<int, 3>& streams) {
  Words words{"warpglass"};
  words.insert(words.end(), job.arguments.begin(), job.arguments.end());
  Words variables = variables_for(job);
  const std::vector<char*> arguments = pointers_to(words);
  const std::vector<char*> environment = pointers_to(variables);
  const pid_t child = fork();
  if (child < 0) throw base::system_error("cannot start a process");
  if (child == 0) {
    if (prepare_child(job, streams)) execve("/proc/self/exe", arguments.data(), environment.data());
    _exit(kCannotStart);
  }
  setpgid(child, child);  // It may be killed before it has done so itself.
  return child;
}

// Empty if it had to be killed. It is reaped last, so that its group's id cannot be another's.
std::optional<int> finish(pid_t child, Clock::time_point deadline, const Connection& client) {
  const base::Descriptor end(static_cast<int>(syscall(SYS_pidfd_open, child, 0)));
  siginfo_t ended{};
  while (waitid(P_PID, child, &ended, WEXITED | WNOHANG | WNOWAIT) == 0 && ended.si_pid == 0 &&
         Clock::now() < deadline && !client.is_gone()) {
    pollfd watched{end.get(), POLLIN, 0};
    poll(&watched, 1, kGlance.count());
  }
  kill(-child, SIGKILL);
  TEMP_FAILURE_RETRY(waitpid(child, nullptr, 0));
  if (ended.si_pid == 0) return std::nullopt;
  return ended.si_status + (ended.si_code == CLD_EXITED ? 0 : kBySignal);
}

std::string without_our_name(const std::string& messages) {
  constexpr std::string_view kName = "warpglass: ";
  std::string text;
  for (std::string_view line : base::split(base::trim(messages), '\n'))
    text.append(line.substr(line.starts_with(kName) ? kName.size() : 0)).append("\n");
  text.pop_back();
  return text;
}

}  // namespace

std::string read_start(const base::Descriptor& file, std::size_t most) {
  struct stat facts {};
  fstat(file.get(), &facts);
  std::string bytes(std::min<std::size_t>(facts.st_size, most), '\0');
  bytes.resize(std::max<ssize_t>(pread(file.get(), bytes.data(), bytes.size(), 0), 0));
  return bytes;
}

Response Outcome::response(const char* type) && {
  if (!status) return refusal(Status::refused_input, "it took too long, and was stopped");
  if (*status == 0) return {Status::ok, type, "", std::move(output)};
  if (*status == kCannotStart) return refusal(Status::failed, "warpglass could not be started");
  if (*status < kBySignal) return refusal(Status::refused_input, messages);
  return refusal(Status::failed, "it ended with " + base::describe_signal(*status - kBySignal) +
                                     (messages.empty() ? "" : ":\n" + messages));
}

Outcome JobQueue::run(const Job& job, const Connection& client) {
  while (!places_.try_acquire_for(kGlance)) {
    if (client.is_gone()) throw base::Error("the client has gone");
  }
  const auto leave = [](auto* places) { places->release(); };
  const std::unique_ptr<std::counting_semaphore<>, decltype(leave)> place(&places_, leave);
  const base::Descriptor input(open("/dev/null", O_RDONLY | O_CLOEXEC));
  const base::Descriptor errors = nameless_file();
  Outcome outcome{.output = nameless_file()};
  const pid_t child = start(job, {input.get(), outcome.output.get(), errors.get()});
  outcome.status = finish(child, Clock::now() + job.time_limit, client);
  outcome.messages = without_our_name(read_start(errors, kLongestMessages));
  return outcome;
}

}  // namespace warpglass::serve
