#include "monitor/monitor.h"

#include <algorithm>
#include <chrono>

#include "base/clock.h"
#include "base/error.h"
#include "monitor/source.h"

namespace warpglass::monitor {
namespace {

void check_sysroot(const std::filesystem::path& root) {
  std::error_code error;
  if (is_directory(root / "sys", error) || is_directory(root / "proc", error)) return;
  throw base::Error(root.string() + (is_directory(root, error) ? " holds neither sys nor proc"
                                                               : " is not a folder"),
                    "give --sysroot a folder with copies of /sys and /proc");
}

}  // namespace

Monitor::Monitor(const Options& options) {
  check_sysroot(options.sysroot);
  sources_.push_back(cpu_source(options));
}

Monitor::~Monitor() = default;

Sample Monitor::sample() {
  return sample_at(base::now_ns());
}

Sample Monitor::sample_at(std::uint64_t time_ns) {
  using namespace std::chrono;
  Sample sample;
  sample.time_ns = time_ns;
  sample.unix_ms = duration_cast<milliseconds>(system_clock::now().time_since_epoch()).count();
  sample.interval_ns = last_ns_ == 0 || time_ns < last_ns_ ? 0 : time_ns - last_ns_;
  last_ns_ = time_ns;
  for (const auto& source : sources_) source->read(sample);
  return sample;
}

}  // namespace warpglass::monitor
