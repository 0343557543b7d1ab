// NVIDIA's cards, through the driver's management library.
#include <algorithm>
#include <list>
#include <utility>

#include "monitor/gpm.h"
#include "monitor/source.h"

namespace warpglass::monitor {
namespace {

using nvml::Status;

// The usual power figure is a mean over a second.
constexpr std::uint64_t kPowerMeanNs = 900'000'000;
// Most questions take the driver microseconds. Energy and the load of processes take 5 ms each.
constexpr std::uint64_t kSeldomNs = 3'900'000'000;

// Being idle is no throttle.
constexpr std::array<ThrottleBits, 5> kNvmlThrottles{{{0x004 | 0x080, "power"},
                                                      {0x020 | 0x040, "thermal"},
                                                      {0x008, "hardware"},
                                                      {0x002 | 0x100, "setting"},
                                                      {0x010, "other"}}};

class Gpu {
 public:
  Gpu(const nvml::Library& library, nvml::Handle handle, unsigned index)
      : library_(library), handle_(handle), gpm_(library, handle) {
    nvml::PciInfo pci{};
    const bool has_address = call("nvmlDeviceGetPciInfo_v3", &pci) == nvml::kSuccess;
    id_ = has_address ? pci_address(pci.domain, pci.bus, pci.device, 0)
                      : "nvidia" + std::to_string(index);
    std::array<char, 128> name{};
    call("nvmlDeviceGetName", name.data(), unsigned{name.size() - 1});
    name_ = name[0] == '\0' ? "NVIDIA GPU" : name.data();
  }

  void read(Sample& sample, bool in_detail) {
    Device& device = device_at(sample, id_, "nvml");
    device.name = name_;
    device.driver = "nvidia";
    Readings& readings = device.readings;
    if (read_load(readings) == nvml::kGpuIsLost) {
      return explain_all(device, library_.describe(nvml::kGpuIsLost));
    }
    read_memory(readings);
    set(readings, Metric::clock, 1, "nvmlDeviceGetClockInfo", nvml::kSmClock);
    set(readings, Metric::memory_clock, 1, "nvmlDeviceGetClockInfo", nvml::kMemoryClock);
    set(readings, Metric::temperature, 1, "nvmlDeviceGetTemperature", nvml::kGpuSensor);
    read_power(readings, sample.interval_ns);
    read_energy(readings, sample.interval_ns, in_detail);
    read_throttles(device);
    gpm_.read(device, sample.time_ns);
    readings.explain(Metric::cores_stalled, "NVML counts a stalled core as active");
    if (!in_detail) return;
    set(readings, Metric::power_limit, 1e-3, "nvmlDeviceGetEnforcedPowerLimit");
    set(readings, Metric::pcie_generation, 1, "nvmlDeviceGetCurrPcieLinkGeneration");
    set(readings, Metric::pcie_lanes, 1, "nvmlDeviceGetCurrPcieLinkWidth");
    if (!gpm_.is_supported()) {
      // Each of these watches the link for 20 ms.
      set(readings, Metric::pcie_sent, 1024, "nvmlDeviceGetPcieThroughput", nvml::kPcieSent);
      set(readings, Metric::pcie_received, 1024, "nvmlDeviceGetPcieThroughput",
          nvml::kPcieReceived);
    }
    read_engines(device);
    list_processes(device, "nvmlDeviceGetComputeRunningProcesses_v3");
    list_processes(device, "nvmlDeviceGetGraphicsRunningProcesses_v3");
    if (!device.processes.empty() && sample.time_ns >= loads_due_ns_) read_loads(device, sample);
    for (ProcessUse& process : device.processes) {
      if (loads_.contains(process.pid)) process.engines = loads_[process.pid];
    }
  }

 private:
  template <typename... Arguments>
  Status call(const char* function, Arguments... arguments) const {
    return library_.call(function, handle_, arguments...);
  }

  // For functions that end by giving an unsigned int.
  template <typename... Arguments>
  void set(Readings& readings, Metric metric, double scale, const char* function,
           Arguments... arguments) const {
    unsigned value = 0;
    const Status status = call(function, arguments..., &value);
    if (status != nvml::kSuccess) return readings.explain(metric, library_.describe(status));
    if (value == ~0U) return readings.explain(metric, "NVML gave no value");
    readings.set(metric, value * scale);
  }

  void set_pair(Readings& readings, Status status, std::pair<Metric, double> first,
                std::pair<Metric, double> second) const {
    for (const auto& [metric, value] : {first, second}) {
      if (status == nvml::kSuccess) {
        readings.set(metric, value);
      } else {
        readings.explain(metric, library_.describe(status));
      }
    }
  }

  Status read_load(Readings& readings) const {
    nvml::Utilization load{};
    const Status status = call("nvmlDeviceGetUtilizationRates", &load);
    set_pair(readings, status, {Metric::busy, load.gpu}, {Metric::memory_busy, load.memory});
    return status;
  }

  void read_memory(Readings& readings) const {
    nvml::MemoryV2 newer;
    Status status = call("nvmlDeviceGetMemoryInfo_v2", &newer);
    nvml::Memory memory{newer.total, newer.free, newer.used};
    if (status != nvml::kSuccess) status = call("nvmlDeviceGetMemoryInfo", &memory);
    set_pair(readings, status, {Metric::memory_used, memory.used},
             {Metric::memory_total, memory.total});
  }

  void read_power(Readings& readings, std::uint64_t interval_ns) const {
    nvml::Field instant{.id = nvml::kInstantPowerField};
    if (interval_ns > 0 && interval_ns < kPowerMeanNs &&
        call("nvmlDeviceGetFieldValues", 1, &instant) == nvml::kSuccess &&
        instant.status == nvml::kSuccess) {
      readings.set(Metric::power, static_cast<std::uint32_t>(instant.value) / 1e3);
    }
    if (!readings.value(Metric::power))
      set(readings, Metric::power, 1e-3, "nvmlDeviceGetPowerUsage");
  }

  // The counter is dear to read, so a watcher's quick samples sum the power in its place.
  void read_energy(Readings& readings, std::uint64_t interval_ns, bool in_detail) {
    std::uint64_t millijoules = nvml::kNoValue;
    if (!in_detail || interval_ns == 0 || interval_ns >= kSeldomNs) {
      if (call("nvmlDeviceGetTotalEnergyConsumption", &millijoules) != nvml::kSuccess) {
        millijoules = nvml::kNoValue;
      }
    }
    const std::uint64_t before = std::exchange(millijoules_, millijoules);
    const std::optional<double> watts = readings.value(Metric::power);
    // It starts again when the card is reset.
    if (millijoules != nvml::kNoValue && millijoules >= before) {
      joules_ += static_cast<double>(millijoules - before) / 1e3;
    } else if (watts && interval_ns > 0) {
      joules_ += *watts * static_cast<double>(interval_ns) / 1e9;
    } else {
      return;
    }
    readings.set(Metric::energy, joules_);
  }

  void read_throttles(Device& device) const {
    std::uint64_t bits = 0;
    Status status = call("nvmlDeviceGetCurrentClocksEventReasons", &bits);
    if (status == nvml::kNoFunction)
      status = call("nvmlDeviceGetCurrentClocksThrottleReasons", &bits);
    if (status == nvml::kSuccess) add_throttles(device, bits, kNvmlThrottles);
  }

  void read_engines(Device& device) const {
    if (const auto busy = device.readings.value(Metric::busy))
      add_engine(device.engines, "cores", busy);
    for (const auto& [name, function] : {std::pair("encoder", "nvmlDeviceGetEncoderUtilization"),
                                         std::pair("decoder", "nvmlDeviceGetDecoderUtilization")}) {
      unsigned percent = 0;
      unsigned period_us = 0;
      if (call(function, &percent, &period_us) == nvml::kSuccess) {
        add_engine(device.engines, name, percent);
      }
    }
  }

  // For a list whose length may change between two calls.
  template <typename Item>
  static Status fill(std::vector<Item>& items, const auto& ask) {
    constexpr unsigned kMostItems = 1 << 16;
    for (unsigned room = 128; room <= kMostItems; room *= 8) {
      items.assign(room, {});
      unsigned count = room;
      const Status status = ask(items.data(), &count);
      items.resize(status == nvml::kSuccess ? std::min(count, room) : 0);
      if (status != nvml::kTooSmall) return status;
    }
    return nvml::kTooSmall;
  }

  void list_processes(Device& device, const char* function) const {
    std::vector<nvml::Process> listed;
    const Status status = fill(listed, [&](nvml::Process* items, unsigned* count) {
      return call(function, count, items);
    });
    if (status != nvml::kSuccess) device.processes_note = library_.describe(status);
    for (const nvml::Process& each : listed) {
      ProcessUse& process = process_at(device, static_cast<int>(each.pid));
      if (each.memory_bytes != nvml::kNoValue) process.memory_bytes = each.memory_bytes;
    }
  }

  // The driver lists only the processes that had work since the time that it is given.
  void read_loads(const Device& device, const Sample& sample) {
    loads_due_ns_ = sample.time_ns + kSeldomNs;
    loads_.clear();
    const std::uint64_t span_us = std::max<std::uint64_t>(sample.interval_ns / 1000, 1'000'000);
    const std::uint64_t since_us = static_cast<std::uint64_t>(sample.unix_ms) * 1000 - span_us;
    std::vector<nvml::ProcessSample> loads;
    const Status status = fill(loads, [&](nvml::ProcessSample* items, unsigned* count) {
      return call("nvmlDeviceGetProcessUtilization", items, count, since_us);
    });
    if (status != nvml::kSuccess && status != nvml::kNotFound) return;
    std::ranges::sort(loads, std::greater(), &nvml::ProcessSample::time_us);
    const auto is_listed = [&](const nvml::ProcessSample& load) {
      return std::ranges::count(device.processes, static_cast<int>(load.pid), &ProcessUse::pid) > 0;
    };
    // Work that belongs to nobody, as in some containers, says nothing of who was idle.
    const bool is_whole =
        std::ranges::any_of(loads, is_listed) || device.readings.value(Metric::busy) == 0.0;
    for (const ProcessUse& process : device.processes) {
      const auto found =
          std::ranges::find(loads, static_cast<unsigned>(process.pid), &nvml::ProcessSample::pid);
      if (found == loads.end() && !is_whole) continue;
      const nvml::ProcessSample load = found == loads.end() ? nvml::ProcessSample{} : *found;
      std::vector<Engine>& engines = loads_[process.pid];
      add_engine(engines, "cores", load.cores);
      if (load.encoder > 0) add_engine(engines, "encoder", load.encoder);
      if (load.decoder > 0) add_engine(engines, "decoder", load.decoder);
    }
  }

  const nvml::Library& library_;
  nvml::Handle handle_;
  Gpm gpm_;
  std::string id_;
  std::string name_;
  std::uint64_t millijoules_ = nvml::kNoValue;
  double joules_ = 0;
  std::map<int, std::vector<Engine>> loads_;  // By pid, as last asked.
  std::uint64_t loads_due_ns_ = 0;
};

class Nvml : public Source {
 public:
  explicit Nvml(const Options& options)
      : library_(options), problem_(library_.problem()), in_detail_(options.processes) {
    if (!problem_.empty()) return;
    Status status = library_.call("nvmlInit_v2");
    is_started_ = status == nvml::kSuccess;
    unsigned count = 0;
    if (is_started_) status = library_.call("nvmlDeviceGetCount_v2", &count);
    if (status != nvml::kSuccess) problem_ = library_.describe(status);
    for (unsigned index = 0; index < count; ++index) {
      nvml::Handle handle = nullptr;
      status = library_.call("nvmlDeviceGetHandleByIndex_v2", index, &handle);
      if (status == nvml::kSuccess) {
        gpus_.emplace_back(library_, handle, index);
      } else {
        problem_ = library_.describe(status);
      }
    }
  }

  ~Nvml() override {
    gpus_.clear();
    if (is_started_) library_.call("nvmlShutdown");
  }

  void read(Sample& sample) override {
    for (Gpu& gpu : gpus_) gpu.read(sample, in_detail_);
    if (!problem_.empty()) sample.notices.push_back({"nvml", problem_});
    for (Device& device : sample.devices) {
      if (device.driver != "nvidia" || std::ranges::count(device.sources, "nvml") > 0) continue;
      device.processes_note = problem_.empty() ? "NVML does not list this card" : problem_;
      explain_all(device, device.processes_note);
    }
  }

 private:
  nvml::Library library_;
  std::string problem_;
  bool in_detail_;
  bool is_started_ = false;
  std::list<Gpu> gpus_;
};

}  // namespace

std::unique_ptr<Source> nvml_source(const Options& options) {
  return std::make_unique<Nvml>(options);
}

}  // namespace warpglass::monitor
