#include "cli/monitor/watched_program.h"

#include <fcntl.h>
#include <sys/wait.h>

#include <list>

#include "base/text.h"
#include "collect/agents.h"
#include "collect/vendor_tools.h"
#include "report/live/samples.h"
#include "wire/capture.h"
#include "wire/device_key.h"
#include "wire/environment.h"

namespace warpglass::cli {
namespace {

constexpr const char* kHudFile = "hud.txt";

// While it lives, one of our standard streams is another file, for a child to inherit.
class Redirection {
 public:
  Redirection(int stream, const base::Descriptor& file)
      : stream_(stream), original_(fcntl(stream, F_DUPFD_CLOEXEC, 3)) {
    if (original_) dup2(file.get(), stream);
  }
  Redirection(const Redirection&) = delete;
  Redirection& operator=(const Redirection&) = delete;
  ~Redirection() {
    if (original_) dup2(original_.get(), stream_);
  }

 private:
  int stream_;
  base::Descriptor original_;
};

std::string read_part(const base::Descriptor& file, off_t offset, std::size_t most) {
  std::string bytes(most, '\0');
  const ssize_t size = pread(file.get(), bytes.data(), most, offset);
  bytes.resize(static_cast<std::size_t>(std::max<ssize_t>(size, 0)));
  return bytes;
}

}  // namespace

WatchedProgram::WatchedProgram(const std::vector<std::string>& command, report::MetricList hud,
                               bool shares_no_terminal, const collect::Signals& signals)
    : tally_(folder_.path()), hud_(std::move(hud)) {
  std::vector<store::Notice> notices;
  collect::Variables variables = collect::agent_variables(command.at(0), notices);
  collect::give_way_to_vendor_tool(command[0], variables, notices);
  for (const store::Notice& notice : notices) notices_.push_back({"agent", notice.text});
  const std::filesystem::path folder = absolute(folder_.path());
  variables[wire::kSpoolDirVariable] = folder;
  variables[wire::kOriginsVariable] = "0";
  variables[wire::kHudVariable] = hud_.empty() ? "" : folder / kHudFile;
  for (const char* unused : {wire::kSocketVariable, wire::kLaunchesVariable, wire::kDeviceVariable,
                             wire::kCaptureSocketVariable, wire::kCaptureDirVariable}) {
    variables[unused] = "";
  }
  write_hud({});

  std::list<Redirection> redirections;
  if (shares_no_terminal) {
    const std::string path = folder / "output";
    output_ = base::Descriptor(open(path.c_str(), O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0600));
    if (!output_) throw base::system_error("cannot write " + path);
    const base::Descriptor nothing(open("/dev/null", O_RDONLY | O_CLOEXEC));
    for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
      if (isatty(stream) == 0) continue;
      redirections.emplace_back(stream, stream == STDIN_FILENO ? nothing : output_);
    }
  }
  pid_ = collect::start_program(command, variables, signals);
}

std::optional<int> WatchedProgram::status() {
  if (int raw = 0; !status_ && waitpid(pid_, &raw, WNOHANG) == pid_) {
    status_ = WIFSIGNALED(raw) ? 128 + WTERMSIG(raw) : WEXITSTATUS(raw);
  }
  return status_;
}

void WatchedProgram::complete(monitor::Sample& sample) {
  tally_.read();
  tally_.report(sample);
  sample.notices.insert(sample.notices.end(), notices_.begin(), notices_.end());
  write_hud(sample);
}

// On a full disk, the HUD keeps its last figures.
void WatchedProgram::write_hud(const monitor::Sample& sample) const try {
  if (!hud_.empty()) base::write_file(folder_.path() / kHudFile, report::hud_text(sample, hud_));
} catch (const base::Error&) {
  return;
}

std::vector<std::string> WatchedProgram::last_output_lines() const {
  constexpr off_t kTailBytes = 2048;
  const off_t size = output_ ? lseek(output_.get(), 0, SEEK_END) : 0;
  const std::string tail = read_part(output_, std::max<off_t>(size - kTailBytes, 0), kTailBytes);
  std::vector<std::string> lines;
  for (const std::string_view line : base::split(tail, '\n')) {
    // A progress bar draws its line again after each carriage return.
    const std::string_view last = base::split(base::trim(line), '\r').back();
    if (!last.empty()) lines.emplace_back(last);
  }
  return lines;
}

void WatchedProgram::print_output() const {
  for (off_t offset = 0; output_;) {
    const std::string part = read_part(output_, offset, 65536);
    const ssize_t written = part.empty() ? 0 : write(STDOUT_FILENO, part.data(), part.size());
    if (written <= 0) return;
    offset += written;
  }
}

}  // namespace warpglass::cli
