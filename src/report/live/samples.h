// A sample as text, as CSV and as the HUD's lines. An empty list of metrics stands for all.
#pragma once

#include "report/live/figures.h"

namespace warpglass::report {

std::string sample_text(const monitor::Sample& sample, const MetricList& metrics,
                        const Terminal& terminal);
std::string metrics_text(const Terminal& terminal);

std::string sample_csv_heading(const MetricList& metrics);
std::string sample_csv(const monitor::Sample& sample, const MetricList& metrics);

inline constexpr std::size_t kMostHudLines = 8;
// A line of at most 40 printable ASCII characters for each metric.
std::string hud_text(const monitor::Sample& sample, const MetricList& metrics);

}  // namespace warpglass::report
