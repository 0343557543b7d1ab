// What a source of readings is, and what all of them share.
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
std::unique_ptr<Source> sysfs_source(const Options& options);
std::unique_ptr<Source> rapl_source(const Options& options);
std::unique_ptr<Source> nvml_source(const Options& options);
std::unique_ptr<Source> level_zero_source(const Options& options);
std::unique_ptr<Source> fdinfo_source(const Options& options);

// Adds the device if it is new, and `source` to its sources.
Device& device_at(Sample& sample, const std::string& id, const std::string& source);
std::string pci_address(unsigned domain, unsigned bus, unsigned device, unsigned function);
bool is_intel(const Device& device);

void explain_all(Device& device, std::string_view reason);
// The first figure for a name stands.
void add_engine(std::vector<Engine>& engines, const std::string& name,
                std::optional<double> busy_percent);
// Adds the process if it is new.
ProcessUse& process_at(Device& device, int pid);

struct ThrottleBits {
  std::uint64_t mask;
  std::string_view reason;
};
// Records that the reasons are known, even if no bit is set.
void add_throttles(Device& device, std::uint64_t bits, std::span<const ThrottleBits> meanings);

// Turns a counter that should only grow into a rate.
class Counter {
 public:
  struct Rate {
    std::optional<double> value;  // For each unit of time.
    std::string_view problem;
  };

  // `range` is where it wraps; without one, a step back costs a sample.
  Rate advance(double count, double time, std::optional<double> range = {});
  // For joules and seconds. Nothing runs on no power, so a counter that stands still is broken.
  Rate advance_energy(double joules, double seconds, std::optional<double> range = {});

 private:
  std::optional<double> count_;
  double time_ = 0;
};

inline double seconds_of(const Sample& sample) {
  return static_cast<double>(sample.time_ns) / 1e9;
}

}  // namespace warpglass::monitor
