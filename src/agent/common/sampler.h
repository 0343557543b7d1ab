#pragma once

#include <array>
#include <atomic>
#include <bit>
#include <cstdint>

#include "wire/launch_selection.h"

namespace warpglass::agent {

inline bool is_power_of_four(std::uint64_t number) {
  return std::has_single_bit(number) && std::countr_zero(number) % 2 == 0;
}

// What the collector asked for; the default where it said nothing that we understand.
wire::LaunchSelection launch_selection_from_environment();

// Decides which launches of one kernel are counted. Threads may share it; it takes no lock.
class LaunchSampler {
 public:
  struct Choice {
    bool counted = false;
    std::atomic<std::uint64_t>* new_shape = nullptr;
    std::uint64_t number = 0;  // Launches outside windows have none.

    explicit operator bool() const { return counted; }
  };

  Choice choose(const wire::LaunchSelection& selection, const std::array<std::uint64_t, 3>& lanes,
                const std::array<std::uint32_t, 3>& group);
  // For a launch that the driver refused, so that the next one takes its turn.
  void take_back(const Choice& choice);

 private:
  std::atomic<std::uint64_t>* note_shape(std::uint64_t shape);

  std::atomic<std::uint64_t> launches_{0};
  std::array<std::atomic<std::uint64_t>, 9> shapes_{};  // Hashes: the first and eight more.
};

}  // namespace warpglass::agent
