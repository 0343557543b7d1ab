#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "monitor/sample.h"

namespace warpglass::monitor {

class Source;

struct Options {
  // Holds `sys` and `proc`. Vendors' libraries speak of this machine, so only "/" loads them.
  std::filesystem::path sysroot = "/";
  bool processes = true;  // Use by process, which is the dearest part.
};

// Throws base::Error unless `root` may serve as a sysroot.
void check_sysroot(const std::filesystem::path& root);

// Reads every source. One thread at a time may use it.
class Monitor {
 public:
  // Loading a vendor's library can take a second. Throws base::Error only for a bad sysroot.
  explicit Monitor(const Options& options);
  ~Monitor();

  // Never throws for what a source does. Calls should be at least 100 ms apart.
  Sample sample();
  // As if it were `time_ns` on the clock of base::now_ns().
  Sample sample_at(std::uint64_t time_ns);

 private:
  std::string proc_;
  std::vector<std::unique_ptr<Source>> sources_;
  std::uint64_t last_ns_ = 0;
  std::map<std::string, double> joules_;  // By device.
};

}  // namespace warpglass::monitor
