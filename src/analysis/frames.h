// How long the pictures that a program presents take.
#pragma once

#include <vector>

#include "analysis/statistics.h"
#include "store/reader.h"

namespace warpglass::analysis {

// The frames of one swapchain. Each lasts from one present to the next.
struct FrameSummary {
  std::size_t run = 0;
  std::uint32_t pid = 0;
  std::uint64_t swapchain = 0;
  std::optional<Statistics> unmodified;
  Nanoseconds p99_ns = 0;             // Of those.
  std::optional<Statistics> counted;  // Frames that ran twins, or waited for them.

  std::uint64_t frames() const {
    return (unmodified ? unmodified->samples : 0) + (counted ? counted->samples : 0);
  }
  std::optional<double> per_second() const;
};

std::vector<FrameSummary> frames_of(const store::Reader& reader, std::size_t run);

}  // namespace warpglass::analysis
