// Follows what one process does between its launches.
#pragma once

#include <set>

#include "analysis/offload/offload.h"
#include "store/activities.h"

namespace warpglass::analysis {

// Takes the process's activities in order, each once `sweep` has advanced to it.
class Habits {
 public:
  // Without `sees_reads`, the host may have used any wait to read or refill mapped memory.
  Habits(const Sweep& sweep, Offload& offload, bool sees_reads)
      : sweep_(sweep), offload_(offload), sees_reads_(sees_reads) {}

  void add_call(const store::Activity& call);
  void add_copy(const store::Activity& copy);
  // Names in `work` any wait that only held this launch up.
  void add_launch(const store::Activity& launch, std::size_t kernel, Work& work);

 private:
  // The sweep's clocks as a wait began.
  struct Wait {
    Nanoseconds length_ns = 0;
    Nanoseconds idle_ns = 0;
    Nanoseconds warpglass_ns = 0;
  };

  void add_wait(const store::Activity& call);
  void add_allocation(std::uint64_t bytes);
  void settle_set_up(bool is_known_kernel);

  const Sweep& sweep_;
  Offload& offload_;
  bool sees_reads_;
  std::vector<bool> launched_;  // By kernel.
  std::optional<std::size_t> last_kernel_;
  std::set<std::uint64_t> allocated_sizes_;
  Nanoseconds enqueue_end_ns_ = 0;

  // Since the last wait.
  bool has_launched_ = false;
  bool has_copied_ = false;
  // Since the last launch.
  Traffic to_device_;
  std::optional<Wait> wait_;
  std::optional<Nanoseconds> allocating_before_ns_;
  std::optional<Nanoseconds> compiling_before_ns_;
  bool has_new_size_ = false;
};

}  // namespace warpglass::analysis
