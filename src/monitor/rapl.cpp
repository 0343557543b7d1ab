// The CPU's energy counters, under /sys/class/powercap. AMD's go by Intel's name too.
#include "monitor/kernel_files.h"
#include "monitor/source.h"

namespace warpglass::monitor {
namespace {

// Where Intel puts the GPU inside a package, whose power is the zone "uncore".
constexpr std::string_view kIntegratedGpu = "0000:00:02.0";

// The zones of one kind, in all packages.
class Zones {
 public:
  void add(const std::string& folder) {
    zones_.push_back(
        {folder + "energy_uj", read_number(folder + "max_energy_range_uj", 1e-6).value});
  }

  // A sum that lacks a package would mislead.
  FileNumber watts(double seconds) {
    if (zones_.empty()) return {std::nullopt, "the system has no such RAPL counter"};
    FileNumber sum{0.0};
    for (Zone& zone : zones_) {
      FileNumber part = read_number(zone.file, 1e-6);
      if (part.value) {
        const Counter::Rate rate = zone.joules.advance_energy(*part.value, seconds, zone.range);
        part = {rate.value, std::string(rate.problem)};
      }
      if (!part.value)
        sum = std::move(part);
      else if (sum.value)
        *sum.value += *part.value;
    }
    return sum;
  }

 private:
  struct Zone {
    std::string file;
    std::optional<double> range;
    Counter joules;
  };

  std::vector<Zone> zones_;
};

class Rapl : public Source {
 public:
  explicit Rapl(const Options& options) {
    const std::string parent = options.sysroot / "sys/class/powercap/";
    for (const std::string& zone : names_in(parent, "intel-rapl:")) {
      const std::string folder = parent + zone + "/";
      const std::string name = read_word(folder + "name");
      if (name.starts_with("package")) packages_.add(folder);
      if (name == "core") cores_.add(folder);
      if (name == "uncore") graphics_.add(folder);
    }
  }

  void read(Sample& sample) override {
    const FileNumber packages = packages_.watts(seconds_of(sample));
    const FileNumber cores = cores_.watts(seconds_of(sample));
    sample.machine.set(Metric::package_power, packages.value, packages.problem);
    sample.machine.set(Metric::cpu_power, cores.value, cores.problem);
    const std::optional<double> graphics = graphics_.watts(seconds_of(sample)).value;
    for (Device& device : sample.devices) {
      if (!graphics || device.id != kIntegratedGpu || !is_intel(device)) continue;
      device.readings.set(Metric::power, *graphics);
      device.sources.emplace_back("rapl");
    }
  }

 private:
  Zones packages_;
  Zones cores_;
  Zones graphics_;
};

}  // namespace

std::unique_ptr<Source> rapl_source(const Options& options) {
  return std::make_unique<Rapl>(options);
}

}  // namespace warpglass::monitor
