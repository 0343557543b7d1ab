#pragma once

#include <optional>
#include <string>

#include "cli/kernel_files.h"
#include "report/occupancy.h"

namespace warpglass::cli {

// Sizes stay text until the device is known.
struct OccupancyOptions {
  using Text = std::optional<std::string>;

  Text file;
  SourceOptions source;
  Text kernel;
  Text device;
  Text units;
  Text sysroot;
  Text group;
  Text global;
  Text sub_group;
  Text registers;
  Text shared_mem;
  Text barriers;
  Text carveout;
  Text scalar_registers;
  bool barrier = false;
  bool large_grf = false;
  bool no_opt_in = false;
  bool cu_mode = false;
  bool list = false;
  std::string format;
  std::string output;
};

// The device and the launch that the options describe. Throws base::Error, also if it cannot run.
report::OccupancyCase read_case(const OccupancyOptions& options);

}  // namespace warpglass::cli
