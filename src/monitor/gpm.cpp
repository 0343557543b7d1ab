#include "monitor/gpm.h"

#include <utility>

#include "monitor/source.h"

namespace warpglass::monitor {
namespace {

// The driver refreshes the counters no faster.
constexpr std::uint64_t kShortestIntervalNs = 100'000'000;
constexpr double kMebibyte = 1 << 20;

}  // namespace

Gpm::Gpm(const nvml::Library& library, nvml::Handle gpu) : library_(library), gpu_(gpu) {
  nvml::GpmSupport support;
  nvml::Status status = library_.call("nvmlGpmQueryDeviceSupport", gpu_, &support);
  if (status == nvml::kNotSupported || (status == nvml::kSuccess && support.is_supported == 0)) {
    problem_ = "NVML tells it only for cards with GPM: Hopper and later";
    return;
  }
  if (status == nvml::kSuccess) status = library_.call("nvmlGpmSampleAlloc", &earlier_);
  if (status == nvml::kSuccess) status = library_.call("nvmlGpmSampleAlloc", &later_);
  if (status != nvml::kSuccess) problem_ = library_.describe(status);
  library_.call("nvmlDeviceGetMemoryBusWidth", gpu_, &bus_bits_);
}

Gpm::~Gpm() {
  for (nvml::Handle sample : {earlier_, later_}) {
    if (sample != nullptr) library_.call("nvmlGpmSampleFree", sample);
  }
}

void Gpm::read(Device& device, std::uint64_t time_ns) {
  const std::string problem = is_supported() ? measure(device, time_ns) : problem_;
  using enum Metric;
  for (const Metric metric : {cores_active, cores_idle, occupancy, tensor, dram_traffic}) {
    device.readings.explain(metric, problem);
  }
  if (!is_supported()) return;
  for (const Metric metric : {pcie_sent, pcie_received}) device.readings.explain(metric, problem);
}

std::string Gpm::measure(Device& device, std::uint64_t time_ns) {
  if (earlier_ns_ && time_ns - *earlier_ns_ < kShortestIntervalNs) {
    return "GPM needs 100 ms between samples";
  }
  nvml::Status status = library_.call("nvmlGpmSampleGet", gpu_, later_);
  if (status != nvml::kSuccess) {
    earlier_ns_.reset();
    return library_.describe(status);
  }
  nvml::GpmQuery query{.first = earlier_, .second = later_};
  std::swap(earlier_, later_);
  if (!std::exchange(earlier_ns_, time_ns)) return std::string(kNeedsTwoSamples);

  struct Wanted {
    nvml::GpmMetricId id;
    Metric metric;
    double scale = 1;
  };
  // DRAM use is a share of the bus's peak, which moves data on both edges of its clock.
  const double peak =
      device.readings.value(Metric::memory_clock).value_or(0) * 1e6 * 2 * bus_bits_ / 8;
  const std::array<Wanted, 6> wanted{{{nvml::kSmUse, Metric::cores_active},
                                      {nvml::kSmOccupancy, Metric::occupancy},
                                      {nvml::kTensorUse, Metric::tensor},
                                      {nvml::kDramUse, Metric::dram_traffic, peak / 100},
                                      {nvml::kPcieSentMib, Metric::pcie_sent, kMebibyte},
                                      {nvml::kPcieReceivedMib, Metric::pcie_received, kMebibyte}}};
  for (const Wanted& each : wanted) query.metrics[query.count++].id = each.id;
  status = library_.call("nvmlGpmMetricsGet", &query);
  if (status != nvml::kSuccess) return library_.describe(status);

  Readings& readings = device.readings;
  for (std::size_t index = 0; index < wanted.size(); ++index) {
    const nvml::GpmMetric& answer = query.metrics[index];
    const auto& [id, metric, scale] = wanted[index];
    if (answer.status != nvml::kSuccess) {
      readings.explain(metric, library_.describe(answer.status));
    } else if (scale == 0) {
      readings.explain(metric, "NVML does not tell the memory's clock or width");
    } else {
      readings.set(metric, answer.value * scale);
    }
  }
  const std::optional<double> active = readings.value(Metric::cores_active);
  readings.set(Metric::cores_idle, active ? std::optional(100 - *active) : std::nullopt,
               readings.reason(Metric::cores_active));
  device.sources.emplace_back("gpm");
  return {};
}

}  // namespace warpglass::monitor
