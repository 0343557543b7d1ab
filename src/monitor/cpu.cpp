// The CPU's load and temperature, and main memory.
#include <algorithm>
#include <map>

#include "base/text.h"
#include "monitor/kernel_files.h"
#include "monitor/source.h"

namespace warpglass::monitor {
namespace {

struct Ticks {
  double busy = 0;
  double idle = 0;
};

// After the name: user, nice, system, idle, iowait, irq, softirq, steal. Guests' time follows, and
// is part of the first two.
std::optional<Ticks> parse_ticks(std::string_view columns) {
  Ticks ticks;
  int column = 0;
  for (const std::string_view word : base::split(columns, ' ')) {
    if (word.empty() || column == 8) continue;
    const std::optional<std::uint64_t> number = parse_unsigned(word);
    if (!number) return std::nullopt;
    (column == 3 || column == 4 ? ticks.idle : ticks.busy) += static_cast<double>(*number);
    ++column;
  }
  return column >= 4 ? std::optional(ticks) : std::nullopt;
}

std::optional<double> load_between(const Ticks& before, const Ticks& now) {
  const double busy = now.busy - before.busy;
  const double idle = std::max(now.idle - before.idle, 0.0);  // iowait may step back.
  if (busy < 0 || busy + idle <= 0) return std::nullopt;
  return 100 * busy / (busy + idle);
}

std::optional<double> kibibytes(std::string_view text, std::string_view key) {
  const std::string_view value = field_of(text, key);
  const std::optional<std::uint64_t> number = parse_unsigned(value.substr(0, value.find(' ')));
  return number ? std::optional(static_cast<double>(*number) * 1024) : std::nullopt;
}

class Cpu : public Source {
 public:
  explicit Cpu(const Options& options) : root_(options.sysroot / "") {
    const std::string hwmon = root_ + "sys/class/hwmon/";
    for (const std::string& chip : names_in(hwmon)) {
      const std::string name = read_word(hwmon + chip + "/name");
      if (name == "coretemp" || name == "k10temp" || name == "zenpower" || name == "cpu_thermal")
        thermometers_.push_back(hwmon + chip + "/temp1_input");
    }
  }

  void read(Sample& sample) override {
    read_load(sample);
    read_memory(sample.machine);
    read_temperature(sample.machine);
  }

 private:
  static constexpr int kAllCores = -1;

  void read_load(Sample& sample) {
    const std::string text = read_text(root_ + "proc/stat").value_or("");
    std::map<int, Ticks> ticks;
    for (const std::string_view line : base::split(text, '\n')) {
      const std::size_t space = line.find(' ');
      if (!line.starts_with("cpu") || space == std::string_view::npos) continue;
      const std::optional<std::uint64_t> number = parse_unsigned(line.substr(3, space - 3));
      const std::optional<Ticks> now = parse_ticks(line.substr(space));
      if (now && (space == 3 || number.value_or(INT32_MAX) < INT32_MAX))
        ticks[number ? static_cast<int>(*number) : kAllCores] = *now;
    }
    for (const auto& [core, now] : ticks) {
      const auto before = ticks_.find(core);
      const bool is_new = before == ticks_.end();
      const auto load = is_new ? std::nullopt : load_between(before->second, now);
      if (core == kAllCores) {
        sample.machine.set(Metric::cpu, load,
                           is_new ? kNeedsTwoSamples : "the times in /proc/stat did not advance");
      } else {
        sample.cpu_cores.push_back({core, load});
      }
    }
    sample.machine.explain(Metric::cpu, "/proc/stat is missing or malformed");
    ticks_ = std::move(ticks);
  }

  void read_memory(Readings& readings) const {
    constexpr std::string_view kProblem = "/proc/meminfo is missing or malformed";
    const std::string text = read_text(root_ + "proc/meminfo").value_or("");
    const std::optional<double> total = kibibytes(text, "MemTotal:");
    const std::optional<double> available = kibibytes(text, "MemAvailable:");
    readings.set(Metric::host_memory_total, total, kProblem);
    readings.set(Metric::host_memory_used,
                 total && available ? std::optional(*total - *available) : std::nullopt, kProblem);
  }

  void read_temperature(Readings& readings) const {
    FileNumber hottest{std::nullopt, "hwmon has no sensor for the CPU"};
    for (const std::string& path : thermometers_) {
      FileNumber each = read_number(path, 1e-3);
      if (!hottest.value || each.value > hottest.value) hottest = std::move(each);
    }
    readings.set(Metric::cpu_temperature, hottest.value, hottest.problem);
  }

  std::string root_;
  std::vector<std::string> thermometers_;
  std::map<int, Ticks> ticks_;
};

}  // namespace

std::unique_ptr<Source> cpu_source(const Options& options) {
  return std::make_unique<Cpu>(options);
}

}  // namespace warpglass::monitor
