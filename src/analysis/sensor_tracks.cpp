#include "analysis/sensor_tracks.h"

#include <algorithm>

#include "analysis/ranks.h"

namespace warpglass::analysis {
namespace {

using store::SensorSample;

struct Drawn {
  std::string_view metric;
  SensorSample::Figure SensorSample::*column;
  double scale;
};

constexpr std::array<Drawn, 5> kFigures{
    {{"power_w", &SensorSample::power_mw, 1e-3},
     {"clock_mhz", &SensorSample::clock_mhz, 1},
     {"memory_clock_mhz", &SensorSample::memory_clock_mhz, 1},
     {"cores_active_percent", &SensorSample::cores_active_ppm, 1e-4},
     {"dram_bytes_per_s", &SensorSample::dram_bytes_per_s, 1}}};

std::vector<SensorTrack::Step> steps_of(const std::vector<SensorSample>& samples,
                                        const Drawn& figure, Nanoseconds shift, std::size_t most) {
  const std::size_t in_step = samples.size() / most + 1;
  std::vector<SensorTrack::Step> steps;
  SampledMean mean;
  std::size_t merged = 0;
  for (const SensorSample& sample : samples) {
    if (!(sample.*figure.column)) continue;
    // A step spans no gap.
    if (steps.empty() || merged == in_step || steps.back().end_ns != sample.start_ns + shift) {
      steps.push_back({sample.start_ns + shift});
      mean = {};
      merged = 0;
    }
    ++merged;
    mean.add(sample.*figure.column, figure.scale, sample.end_ns - sample.start_ns);
    steps.back().end_ns = sample.end_ns + shift;
    steps.back().value = *mean.value();
  }
  return steps;
}

}  // namespace

std::vector<SensorTrack> sensor_tracks(const std::vector<ResultFile>& files,
                                       std::size_t most_steps) {
  const std::vector<Nanoseconds> shifts = shifts_of(files);
  std::vector<SensorTrack> tracks;
  std::set<std::string> seen;  // The ranks on one machine sample the same devices.
  for (std::size_t run = 0; run < files.size(); ++run) {
    const Nanoseconds shift = std::clamp<Nanoseconds>(shifts[run], 0, INT64_MAX / 2);
    const SensorScan scan(*files[run].reader, run);
    const std::string host = files.size() > 1 ? " on " + files[run].reader->run().host : "";
    for (const EnergySummary& each : scan.energy()) {
      const bool is_cpu = each.device.address == store::SensorDevice::kCpu;
      const std::string name =
          each.device.name + (is_cpu ? "" : " at " + each.device.address) + host;
      if (!each.is_used || !seen.insert(name).second) continue;
      for (const Drawn& figure : kFigures) {
        auto steps = steps_of(scan.samples_of(each.device.id), figure, shift, most_steps);
        if (!steps.empty()) tracks.push_back({name, figure.metric, std::move(steps)});
      }
    }
  }
  return tracks;
}

}  // namespace warpglass::analysis
