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

  // Those that are alive, the program first.
  const std::vector<pid_t>& processes();

 private:
  std::string mark_;
  std::vector<pid_t> members_;
  std::vector<pid_t> known_;  // Strangers too; rising.
};

}  // namespace warpglass::collect::host
