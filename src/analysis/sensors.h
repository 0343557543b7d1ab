// What a result's samples of power, clocks and activity say.
#pragma once

#include <map>
#include <set>
#include <vector>

#include "store/reader.h"
#include "store/sensor_rows.h"

namespace warpglass::analysis {

// Over time.
class SampledMean {
 public:
  void add(store::SensorSample::Figure figure, double scale, store::Nanoseconds length_ns);
  std::optional<double> value() const;

 private:
  double sum_ = 0;
  double time_ns_ = 0;
};

// Of a whole GPU, with whatever else ran on it. Shares are from 0 to 1.
struct SampledActivity {
  store::Nanoseconds sampled_ns = 0;
  SampledMean power_w;
  SampledMean clock_mhz;
  SampledMean cores_active;
  SampledMean cores_stalled;
  SampledMean occupancy;
  SampledMean tensor;
  SampledMean dram_bytes_per_s;

  void add(const store::SensorSample& sample);
};

struct EnergySummary {
  std::size_t run = 0;
  store::SensorDevice device;
  bool is_used = false;  // By the program, as far as its name and its load tell.
  std::optional<double> joules;
  store::Nanoseconds energy_ns = 0;  // The time that they were used in.
  std::optional<double> peak_w;
  std::optional<store::Nanoseconds> throttled_ns;
  std::set<std::string> throttled_by;
  SampledActivity activity;

  std::optional<double> mean_w() const;
};

class SensorScan {
 public:
  SensorScan(const store::Reader& reader, std::size_t run);

  const std::vector<EnergySummary>& energy() const { return energy_; }
  // In the order of time.
  const std::vector<store::SensorSample>& samples_of(store::Id device) const;

  // Takes the commands of the pass that was timed.
  void add(const store::Command& command);
  // The samples in which a kernel had its GPU to itself, with the id of that kernel.
  std::vector<std::pair<store::Id, const store::SensorSample*>> kernel_samples() const;

 private:
  // A device that the program used, and the sampled GPUs that it may be.
  struct Place {
    std::vector<store::Id> gpus;
    // By sample of the first of them, then by kernel. Other work has the id 0.
    std::map<std::size_t, std::map<store::Id, store::Nanoseconds>> work;
  };

  void find_places(const store::Reader& reader);
  std::optional<store::Id> sole_kernel(const Place& place, std::size_t index) const;
  const store::SensorSample* sole_busy_gpu(const Place& place, store::Nanoseconds end_ns) const;

  std::vector<EnergySummary> energy_;
  std::map<store::Id, std::vector<store::SensorSample>> samples_;
  std::map<store::Id, Place> places_;
  std::map<store::Id, Place*> places_of_queues_;
};

}  // namespace warpglass::analysis
