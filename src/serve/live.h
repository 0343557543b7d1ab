// Samples the machine on a thread of its own, so that clients neither wait for it nor add to its
// cost.
#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "monitor/monitor.h"

namespace warpglass::serve {

class Live {
 public:
  // Takes the first sample. Throws base::Error.
  Live(const monitor::Options& options, std::chrono::milliseconds interval);

  std::shared_ptr<const monitor::Sample> latest() const;
  // {"count": of all samples so far, "latest": whole, "samples": those kept after the first
  // `seen`}.
  std::string json_after(std::uint64_t seen) const;

 private:
  void take_sample();
  void keep_sampling(const std::stop_token& stop, std::chrono::milliseconds interval);

  monitor::Monitor monitor_;
  mutable std::mutex mutex_;
  std::shared_ptr<const monitor::Sample> latest_;
  std::deque<std::string> history_;  // As JSON, with only what the charts draw.
  std::uint64_t count_ = 0;
  std::jthread thread_;  // Last, as it uses the rest.
};

}  // namespace warpglass::serve
