#pragma once

#include "agent/vulkan/recording.h"

namespace warpglass::agent::vulkan {

// One run's hold on the queries and counters of a recording and its secondaries, which can serve
// only one run at a time. It never waits for the device.
class Turn {
 public:
  // The recording must outlive it.
  Turn(Queue& queue, Recording& recording);
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn();

  // Whether no other run can have written them meanwhile.
  bool is_undisturbed() const { return clashes() == clashes_before_; }

 private:
  std::uint64_t clashes() const;

  Queue& queue_;
  Recording& recording_;
  std::uint64_t clashes_before_ = 0;
};

}  // namespace warpglass::agent::vulkan
