#pragma once

#include <string>

#include "collect/host/proc_files.h"

namespace warpglass::collect::host {

// Holds the looks for new threads or processes to a two-hundredth of the time.
class LookPace {
 public:
  // Looks, if one may have started since the last look and that has been paid for.
  void look_if_due(const auto& look) {
    if (!is_due()) return;
    const std::uint64_t before = own_cpu_ns();
    look();
    note_cost(own_cpu_ns() - before);
  }

 private:
  bool is_due();
  void note_cost(std::uint64_t cpu_ns);

  ProcFile load_{"/proc/loadavg"};
  std::string newest_pid_;
  std::uint64_t earliest_ns_ = 0;
  std::uint64_t latest_ns_ = 0;
};

}  // namespace warpglass::collect::host
