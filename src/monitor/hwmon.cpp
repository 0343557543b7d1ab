#include "monitor/hwmon.h"

#include "monitor/kernel_files.h"

namespace warpglass::monitor {
namespace {

constexpr const char* kNoValue = "the sensor gave no value";

}  // namespace

Hwmon::Hwmon(std::string device_folder) : parent_(std::move(device_folder) + "hwmon/") {}

// The file of the first of `labels` that a sensor has; "" stands for a sensor without a label.
std::string Hwmon::choose(std::string_view kind, std::initializer_list<std::string_view> endings,
                          std::initializer_list<std::string_view> labels) const {
  const std::vector<std::string> files = names_in(folder_, kind);
  for (const std::string_view label : labels) {
    for (const std::string_view ending : endings) {
      for (const std::string& file : files) {
        const std::size_t split = file.find('_');
        if (split == std::string::npos || file.substr(split + 1) != ending) continue;
        if (read_word(folder_ + file.substr(0, split) + "_label") == label) return folder_ + file;
      }
    }
  }
  return {};
}

void Hwmon::find_sensors() {
  // i915 adds one for each tile, named i915_gt0 and so on.
  folder_.clear();
  for (const std::string& name : names_in(parent_, "hwmon")) {
    if (read_word(parent_ + name + "/name").find("_gt") != std::string::npos) continue;
    folder_ = parent_ + name + "/";
    break;
  }
  if (folder_.empty()) return;
  const std::initializer_list<std::string_view> widest = {"card", "PPT", "slowPPT", "pkg", ""};
  power_ = choose("power", {"average", "input"}, widest);
  energy_ = choose("energy", {"input"}, widest);
  limit_ = choose("power", {"max", "cap"}, widest);
  temperature_ = choose("temp", {"input"}, {"edge", "pkg", "junction", ""});
  clock_ = choose("freq", {"input"}, {"sclk"});
  memory_clock_ = choose("freq", {"input"}, {"mclk"});
}

bool Hwmon::read(Readings& readings, double seconds) {
  if (folder_.empty() || !path_exists(folder_)) find_sensors();
  const auto sensor = [this](const std::string& path, double scale) {
    if (folder_.empty() || path.empty()) return FileNumber{{}, "hwmon has no such sensor"};
    // Firmware answers with 32 ones where it has no value, which would read as 4,295 W.
    FileNumber number = read_number(path, scale);
    const bool is_all_ones = number.value == UINT32_MAX * scale || number.value == -scale;
    return is_all_ones ? FileNumber{{}, kNoValue} : number;
  };
  const auto set = [&](Metric metric, const FileNumber& number) {
    readings.set(metric, number.value, number.problem);
  };
  const auto unless_zero = [](FileNumber number, const char* meaning_of_zero) {
    return number.value == 0.0 ? FileNumber{{}, meaning_of_zero} : std::move(number);
  };

  const FileNumber energy = sensor(energy_, 1e-6);
  if (energy.value) {
    const Counter::Rate watts = joules_.advance_energy(*energy.value, seconds);
    readings.set(Metric::power, watts.value, watts.problem);
  } else if (!energy_.empty()) {
    set(Metric::power, energy);
  }
  set(Metric::power, unless_zero(sensor(power_, 1e-6), kNoValue));
  set(Metric::power_limit, unless_zero(sensor(limit_, 1e-6), "no limit is set"));
  set(Metric::temperature, unless_zero(sensor(temperature_, 1e-3), kNoValue));
  set(Metric::clock, sensor(clock_, 1e-6));
  set(Metric::memory_clock, unless_zero(sensor(memory_clock_, 1e-6), kNoValue));
  return !folder_.empty();
}

}  // namespace warpglass::monitor
