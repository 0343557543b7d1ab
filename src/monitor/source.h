#pragma once

#include <memory>
#include <string_view>

#include "monitor/monitor.h"
#include "monitor/sample.h"

namespace warpglass::monitor {

inline constexpr std::string_view kNeedsTwoSamples = "it takes two samples";

class Source {
 public:
  virtual ~Source() = default;
  // Adds what it knows to `sample`, whose times are set, and a reason for what it should know and
  // does not. Earlier sources' values stand.
  virtual void read(Sample& sample) = 0;
};

std::unique_ptr<Source> cpu_source(const Options& options);

}  // namespace warpglass::monitor
