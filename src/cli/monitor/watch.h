#pragma once

#include <optional>
#include <string>
#include <vector>

#include "monitor/monitor.h"
#include "report/live/figures.h"

namespace warpglass::cli {

enum class SampleFormat { text, json, csv };

struct WatchPlan {
  monitor::Options sources;
  double interval_seconds = 1;
  std::optional<std::uint64_t> samples;  // Without it, until the user or the program ends it.
  bool once = false;
  std::optional<SampleFormat> format;  // Without it, the dashboard where there is a terminal.
  std::optional<std::string> output;   // Then `format` is this file's.
  report::MetricList metrics;
  report::MetricList hud;
  std::vector<std::string> command;
};

// Takes samples and shows them. Returns the exit status. Throws base::Error.
int watch(const WatchPlan& plan);

}  // namespace warpglass::cli
