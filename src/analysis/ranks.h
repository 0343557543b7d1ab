// How evenly the ranks of a job shared its work.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "analysis/summary.h"

namespace warpglass::analysis {

struct Rank {
  std::uint32_t number = 0;
  std::size_t run = 0;  // An index into Summary::runs.
  std::uint64_t launches = 0;
  Nanoseconds kernel_ns = 0;
  TimeBasis time_basis = TimeBasis::measured;
  Nanoseconds busy_ns = 0;  // Summed over its devices.
};

// One time over all ranks.
struct Spread {
  Nanoseconds min_ns = 0;
  Nanoseconds max_ns = 0;
  double mean_ns = 0;
  std::uint32_t min_rank = 0;
  std::uint32_t max_rank = 0;

  // How far the longest lies above the mean: 0 if all are even. Empty if none took any time.
  std::optional<double> imbalance() const;
};

// The kernels of one name, since ranks may each build their own code.
struct KernelSpread {
  std::size_t kernel = 0;  // The longest of them, as an index into Summary::kernels.
  TimeBasis time_basis = TimeBasis::measured;
  Spread time;
};

struct Job {
  std::vector<Rank> ranks;            // By number.
  std::optional<std::uint32_t> size;  // As the launcher told it.
  Spread kernel_time;
  Spread busy_time;
  std::optional<Spread> wall_time;    // Empty unless each rank's end was seen.
  std::vector<KernelSpread> kernels;  // The most time above the mean first.
};

// Empty unless there are several files, and each is of a rank. Gives their summary notices of ranks
// that are missing or do not belong.
std::optional<Job> gather_job(const std::vector<ResultFile>& files, Summary& summary);

// By file: what to add to its times. Ranks of one job share a time axis; other runs each start at
// 0.
std::vector<Nanoseconds> shifts_of(const std::vector<ResultFile>& files);

}  // namespace warpglass::analysis
