// Notices when a thread's launches have settled into a cycle, as those of a training loop do.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace warpglass::agent::names {

struct SeenLaunch {
  std::uint64_t key = 0;  // Its kernel and Python line, which are known without watching operators.
  std::uint32_t operators = 0;
  std::uint32_t site = 0;
  std::uint32_t forward_site = 0;
  bool is_backward = false;

  friend bool operator==(const SeenLaunch&, const SeenLaunch&) = default;
};

class Repeats {
 public:
  static constexpr std::size_t kLeastRun = 768;
  static constexpr std::size_t kLongestRun = 65536;

  // Takes a launch whose operators were watched. True if it is the one that the cycle foretold.
  bool learn(const SeenLaunch& launch);
  // The cycle's next launch if that has this key, or else null, and the cycle is given up.
  const SeenLaunch* follow(std::uint64_t key);

  std::size_t period() const { return period_; }

 private:
  void look_for_cycle();

  std::vector<SeenLaunch> seen_;  // With a period, just the cycle.
  std::size_t period_ = 0;
  std::size_t next_ = 0;
  // A cycle must hold for this many launches. Each one that misleads doubles it, so layers that
  // look alike give way to the step that holds them.
  std::size_t least_run_ = kLeastRun;
};

}  // namespace warpglass::agent::names
