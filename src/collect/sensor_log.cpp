#include "collect/sensor_log.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <cmath>
#include <fstream>
#include <utility>

#include "base/clock.h"
#include "collect/worker.h"
#include "monitor/monitor.h"
#include "store/sensor_rows.h"
#include "store/writer.h"
#include "wire/archive.h"
#include "wire/window_file.h"

namespace warpglass::collect {
namespace {

using monitor::Metric;

constexpr const char* kFileName = "sensors";
// NVIDIA's counters need more than 100 ms.
constexpr int kPeriodMs = 110;
// With many cards, or a slow driver, it samples less often rather than take more of a core.
constexpr double kMostOfCore = 0.05;
constexpr double kLongestPeriodMs = 1000;
constexpr std::uint32_t kLargestBatch = 1 << 20;

struct Batch {
  std::vector<store::SensorDevice> devices;
  std::vector<store::SensorSample> samples;

  static auto fields(auto& b) { return std::tie(b.devices, b.samples); }
};

store::SensorSample::Figure scaled(std::optional<double> value, double scale = 1) {
  return value ? std::optional<std::int64_t>(std::llround(*value * scale)) : std::nullopt;
}

class BatchMaker {
 public:
  explicit BatchMaker(std::uint64_t zero_ns) : zero_ns_(zero_ns) {}

  // The sample that later ones are measured from.
  void restart(const monitor::Sample& sample) {
    for (const monitor::Device& device : sample.devices) {
      joules_[device.id] = device.readings.value(Metric::energy).value_or(joules_[device.id]);
    }
  }

  Batch make(const monitor::Sample& sample) {
    Batch batch;
    store::SensorSample span;
    span.end_ns = static_cast<store::Nanoseconds>(sample.time_ns - zero_ns_);
    span.start_ns = span.end_ns - static_cast<store::Nanoseconds>(sample.interval_ns);
    for (const monitor::Device& device : sample.devices) {
      store::SensorSample& row = batch.samples.emplace_back(span);
      row.device = id_of({0, device.id, device.name, device.driver,
                          std::string(device.readings.reason(Metric::energy))},
                         batch);
      fill(row, device);
    }
    if (const std::optional<double> watts = sample.machine.value(Metric::package_power)) {
      store::SensorSample& row = batch.samples.emplace_back(span);
      row.device = id_of({0, store::SensorDevice::kCpu, "CPU packages", "rapl"}, batch);
      row.power_mw = scaled(watts, 1e3);
      row.energy_uj = scaled(watts, static_cast<double>(sample.interval_ns) / 1e3);
      row.temperature_c = scaled(sample.machine.value(Metric::cpu_temperature));
    }
    return batch;
  }

 private:
  store::Id id_of(store::SensorDevice device, Batch& batch) {
    const auto [known, is_new] = ids_.try_emplace(device.address, std::ssize(ids_) + 1);
    device.id = known->second;
    if (is_new) batch.devices.push_back(std::move(device));
    return known->second;
  }

  void fill(store::SensorSample& row, const monitor::Device& device) {
    const auto figure = [&](Metric metric, double scale = 1) {
      return scaled(device.readings.value(metric), scale);
    };
    if (const std::optional<double> joules = device.readings.value(Metric::energy)) {
      row.energy_uj = scaled(*joules - std::exchange(joules_[device.id], *joules), 1e6);
    }
    row.power_mw = figure(Metric::power, 1e3);
    row.clock_mhz = figure(Metric::clock);
    row.memory_clock_mhz = figure(Metric::memory_clock);
    row.temperature_c = figure(Metric::temperature);
    row.memory_used_bytes = figure(Metric::memory_used);
    row.dram_bytes_per_s = figure(Metric::dram_traffic);
    row.busy_ppm = figure(Metric::busy, 1e4);
    row.cores_active_ppm = figure(Metric::cores_active, 1e4);
    row.cores_stalled_ppm = figure(Metric::cores_stalled, 1e4);
    row.occupancy_ppm = figure(Metric::occupancy, 1e4);
    row.tensor_ppm = figure(Metric::tensor, 1e4);
    if (!device.throttled_by) return;
    std::string& reasons = row.throttled_by.emplace();
    for (const std::string& reason : *device.throttled_by) {
      reasons.append(reasons.empty() ? "" : " ").append(reason);
    }
  }

  std::uint64_t zero_ns_;
  std::map<std::string, store::Id> ids_;
  std::map<std::string, double> joules_;
};

bool append(const base::Descriptor& file, const Batch& batch) {
  const std::string body = wire::encode(batch);
  const std::string bytes = wire::encode(static_cast<std::uint32_t>(body.size())) + body;
  return write(file.get(), bytes.data(), bytes.size()) == static_cast<ssize_t>(bytes.size());
}

// False once the run is over.
bool rest(int milliseconds) {
  pollfd lifeline{kKeptDescriptor, POLLIN};
  return TEMP_FAILURE_RETRY(poll(&lifeline, 1, milliseconds)) == 0;
}

double cpu_milliseconds() {
  return 1e3 * static_cast<double>(std::clock()) / CLOCKS_PER_SEC;
}

void sample_until_cut(const std::filesystem::path& sysroot, const std::filesystem::path& folder,
                      std::uint64_t zero_ns) {
  // It is slow to come and go, and on NFS an open file would keep the folder from being removed.
  monitor::Monitor sources({.sysroot = sysroot, .processes = false});
  const base::Descriptor file(open((folder / kFileName).c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
  const wire::WindowFile windows(folder);
  BatchMaker maker(zero_ns);
  wire::Turn last_turn = 0;
  double period_ms = kPeriodMs;
  do {
    const wire::Turn turn = windows.turn();
    if (!wire::is_open(turn)) continue;
    const double cpu_before = cpu_milliseconds();
    const monitor::Sample sample = sources.sample();
    if (std::exchange(last_turn, turn) != turn) {
      maker.restart(sample);
      continue;
    }
    const Batch batch = maker.make(sample);
    if (batch.samples.empty() || !append(file, batch)) return;
    const double wanted_ms = (cpu_milliseconds() - cpu_before) / kMostOfCore;
    period_ms = std::clamp<double>((3 * period_ms + wanted_ms) / 4, kPeriodMs, kLongestPeriodMs);
  } while (rest(static_cast<int>(period_ms)));
}

}  // namespace

SensorSampler::SensorSampler(const std::filesystem::path& sysroot,
                             const std::filesystem::path& pass_folder, std::uint64_t zero_ns) {
  // Made here, so that no file appears while the folder of a short run is being removed.
  const base::Descriptor file(
      open((pass_folder / kFileName).c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR));
  std::array<int, 2> ends{};
  if (!file || pipe2(ends.data(), O_CLOEXEC) != 0) return;
  const base::Descriptor other_end(ends[0]);
  lifeline_ = base::Descriptor(ends[1]);
  if (fork() != 0) return;
  prctl(PR_SET_NAME, "wg-sensors");
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  keep_only_descriptor(other_end.get());
  try {
    sample_until_cut(sysroot, pass_folder, zero_ns);
  } catch (const std::exception&) {
    _exit(1);
  }
  _exit(0);
}

void import_sensor_samples(const std::filesystem::path& pass_folder, store::Writer& writer) {
  std::ifstream in(pass_folder / kFileName, std::ios::binary);
  std::string bytes;
  for (std::uint32_t size = 0; in.read(reinterpret_cast<char*>(&size), sizeof size);) {
    if (size > kLargestBatch) return;
    bytes.resize(size);
    if (!in.read(bytes.data(), size)) return;
    Batch batch;
    try {
      batch = wire::decode<Batch>(bytes);
    } catch (const base::Error&) {
      return;
    }
    for (const store::SensorDevice& device : batch.devices) writer.add(device);
    for (const store::SensorSample& sample : batch.samples) writer.add(sample);
  }
}

}  // namespace warpglass::collect
