// Samples what every thread of a program is doing. The program is never stopped or signalled. This
// is a thread of the collector and no worker, since Yama lets only an ancestor read a process.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <filesystem>
#include <thread>

namespace warpglass::collect::host {

// It samples for as long as it lives, while the pass's window is open. Whatever goes wrong costs
// only samples.
class Sampler {
 public:
  static constexpr int kHighestRateHz = 1000;

  // At a rate of 0 it does nothing.
  Sampler(pid_t program, const std::filesystem::path& pass_folder, std::uint64_t zero_ns,
          int rate_hz);

 private:
  std::jthread thread_;
};

}  // namespace warpglass::collect::host
