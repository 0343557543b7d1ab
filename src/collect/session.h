// One `warpglass run`: from a command line to a result.
#pragma once

#include <chrono>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "collect/assemble.h"
#include "collect/progress.h"
#include "collect/signals.h"
#include "collect/window_keeper.h"
#include "engine/settings.h"
#include "tools/registry.h"

namespace warpglass::collect {

struct Settings {
  std::vector<std::string> command;
  std::vector<std::string> tools;
  std::string output;  // May hold %p and %r; empty for a new name.
  std::string launches = "sampled";
  int passes = 1;
  double linger_seconds = 5;
  int sample_rate_hz = 100;  // Of the host's stacks; 0 takes none.
  bool no_sensors = false;
  std::string sysroot = "/";  // Of the sensors.
  WindowPlan windows;
  std::vector<std::string> tool_options;
  std::vector<std::string> filters;
  engine::Settings engine;
  std::optional<std::string> profile_dir;  // May hold %p and %r.
  bool dump_isa = false;
  bool capture = false;
  std::string device_key;  // Of the one device to record; empty for all.
  std::string name;        // What a new result is named after, if not the program.
};

struct Recording {
  SpoolFolder folder;
  RunDescription description;
  bool reported = false;  // Its report would only repeat the one of its last window.
};

// Runs the program under the agents, and leaves the spools for `save`. Throws base::Error, or
// StartError, only if the program has not run.
Recording record(const Settings& settings, const Signals& signals, Progress& progress);

}  // namespace warpglass::collect
