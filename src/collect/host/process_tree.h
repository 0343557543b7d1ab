// Finds a program's processes as they start.
#pragma once

#include <string>
#include <vector>

#include "collect/host/proc_files.h"

namespace warpglass::collect::host {

class ProcessTree {
 public:
  // The environment of the program, and of none of our own children, holds `mark`.
  ProcessTree(pid_t program, std::string mark);

  // Whether a thread or process may have started since it last said so. Looking for them is then
  // left to the caller, who tells what that cost: it is held to a two-hundredth of the time.
  bool is_stale();
  void note_cost(std::uint64_t cpu_ns);
  // Those that are alive, the program first.
  const std::vector<pid_t>& processes();

 private:
  std::string mark_;
  std::vector<pid_t> members_;
  std::vector<pid_t> known_;  // Strangers too; rising.
  ProcFile load_{"/proc/loadavg"};
  std::string newest_pid_;
  std::uint64_t earliest_ns_ = 0;
  std::uint64_t latest_ns_ = 0;
};

}  // namespace warpglass::collect::host
