#pragma once

#include "analysis/offline/study.h"
#include "cli/kernel_files.h"

namespace warpglass::cli {

struct AnalyzeOptions {
  using Text = std::optional<std::string>;

  Text file;
  SourceOptions source;
  std::vector<std::string> targets;
  Text kernel;
  Text group;
  Text global;
  Text shared_mem;
  std::vector<std::string> trips;
  Text filtering;
  Text cache_hits;
  Text max_registers;
  bool no_spills = false;
  bool all = false;
  bool watch = false;
  std::string format;
  std::string output;
};

struct AnalyzeRequest {
  std::vector<device::Device> targets;
  analysis::offline::Settings settings;
  std::vector<std::string> results;  // Of real runs, for their trips.
  std::string format;
  std::optional<std::uint64_t> max_registers;
};

// Throws base::Error.
AnalyzeRequest read_request(const AnalyzeOptions& options);

}  // namespace warpglass::cli
