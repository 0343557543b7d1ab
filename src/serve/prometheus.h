#pragma once

#include <string>

#include "monitor/sample.h"

namespace warpglass::serve {

inline constexpr const char* kPrometheusText = "text/plain; version=0.0.4; charset=utf-8";

// In Prometheus's base units. A figure that is unavailable has no series.
std::string prometheus_text(const monitor::Sample& sample);

}  // namespace warpglass::serve
