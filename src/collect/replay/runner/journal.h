#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <cstdio>
#include <filesystem>

#include "base/files.h"
#include "collect/replay/job.h"
#include "wire/archive.h"

namespace warpglass::collect::runner {

// Keeps on disk what the runner is doing and what has been printed meanwhile, so that both are
// known if it dies.
class Journal {
 public:
  Journal(std::filesystem::path folder, unsigned timeout_seconds)
      : folder_(std::move(folder)), timeout_seconds_(timeout_seconds) {
    const int output = open((folder_ / kOutputFile).c_str(),
                            O_WRONLY | O_CREAT | O_TRUNC | O_APPEND, S_IRUSR | S_IWUSR);
    if (output < 0) throw base::system_error("cannot write in " + folder_.string());
    dup2(output, STDOUT_FILENO);
    dup2(output, STDERR_FILENO);
    close(output);
  }

  // A step that outlasts the timeout ends the process with SIGALRM.
  void begin(Step step) {
    step_ = std::move(step);
    save();
    std::fflush(nullptr);
    std::ignore = ftruncate(STDOUT_FILENO, 0);
    alarm(timeout_seconds_);
  }

  void fail(const std::string& cause, const std::string& remedy, const std::string& build_log) {
    step_.failure.cause = cause;
    step_.failure.remedy = remedy;
    if (!build_log.empty()) step_.failure.build_log = build_log;
    save();
  }

  std::string output() const {
    std::fflush(nullptr);
    return base::read_file(folder_ / kOutputFile);
  }

 private:
  void save() const { base::write_file(folder_ / kStepFile, wire::encode(step_)); }

  std::filesystem::path folder_;
  unsigned timeout_seconds_;
  Step step_;
};

}  // namespace warpglass::collect::runner
