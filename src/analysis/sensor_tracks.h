#pragma once

#include "analysis/summary.h"

namespace warpglass::analysis {

// One figure of one device, to lie under a timeline.
struct SensorTrack {
  struct Step {
    Nanoseconds start_ns;
    Nanoseconds end_ns;
    double value;
  };

  std::string device;
  std::string_view metric;  // Its name in the monitor.
  std::vector<Step> steps;
};

// Of the devices that the programs used. Neighbouring samples are averaged to keep each track to
// about `most_steps`. Throws base::Error.
std::vector<SensorTrack> sensor_tracks(const std::vector<ResultFile>& files,
                                       std::size_t most_steps);

}  // namespace warpglass::analysis
