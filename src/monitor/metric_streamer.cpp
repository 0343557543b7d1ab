#include "monitor/metric_streamer.h"

#include <algorithm>

#include "monitor/source.h"

namespace warpglass::monitor {
namespace {

// Short enough that the hardware's 32-bit counters do not wrap twice between reports.
constexpr std::uint32_t kReportPeriodNs = 20'000'000;

double number_of(const zet_typed_value_t& typed) {
  switch (typed.type) {
    case ZET_VALUE_TYPE_UINT32:
      return typed.value.ui32;
    case ZET_VALUE_TYPE_UINT64:
      return static_cast<double>(typed.value.ui64);
    case ZET_VALUE_TYPE_FLOAT32:
      return typed.value.fp32;
    case ZET_VALUE_TYPE_FLOAT64:
      return typed.value.fp64;
    default:
      return typed.value.b8;
  }
}

}  // namespace

MetricStreamer::MetricStreamer(const ze::Library& library, ze_driver_handle_t driver,
                               ze_device_handle_t card)
    : library_(library), card_(card) {
  ze_pci_ext_properties_t pci{ZE_STRUCTURE_TYPE_PCI_EXT_PROPERTIES};
  if (WARPGLASS_ZE(library, zeDevicePciGetPropertiesExt)(card, &pci) != ZE_RESULT_SUCCESS) return;
  address_ =
      pci_address(pci.address.domain, pci.address.bus, pci.address.device, pci.address.function);
  problem_ = open(driver);
}

MetricStreamer::~MetricStreamer() {
  if (streamer_ != nullptr) WARPGLASS_ZE(library_, zetMetricStreamerClose)(streamer_);
  if (context_ == nullptr) return;
  WARPGLASS_ZE(library_, zetContextActivateMetricGroups)(context_, card_, 0U, nullptr);
  WARPGLASS_ZE(library_, zeContextDestroy)(context_);
}

std::string MetricStreamer::open(ze_driver_handle_t driver) {
  for (zet_metric_group_handle_t group :
       ze::list<zet_metric_group_handle_t>(WARPGLASS_ZE(library_, zetMetricGroupGet), card_)) {
    zet_metric_group_properties_t properties{ZET_STRUCTURE_TYPE_METRIC_GROUP_PROPERTIES};
    WARPGLASS_ZE(library_, zetMetricGroupGetProperties)(group, &properties);
    if (std::string_view(properties.name) == "ComputeBasic" &&
        (properties.samplingType & ZET_METRIC_GROUP_SAMPLING_TYPE_FLAG_TIME_BASED) != 0) {
      group_ = group;
    }
  }
  if (group_ == nullptr) {
    return "Level Zero offers no counters; they need Intel's metrics-discovery and metrics-library";
  }
  for (zet_metric_handle_t metric :
       ze::list<zet_metric_handle_t>(WARPGLASS_ZE(library_, zetMetricGet), group_)) {
    zet_metric_properties_t properties{ZET_STRUCTURE_TYPE_METRIC_PROPERTIES};
    WARPGLASS_ZE(library_, zetMetricGetProperties)(metric, &properties);
    columns_.emplace_back(properties.name);
  }
  const ze_context_desc_t context{ZE_STRUCTURE_TYPE_CONTEXT_DESC};
  zet_metric_streamer_desc_t stream{ZET_STRUCTURE_TYPE_METRIC_STREAMER_DESC, nullptr, 32768,
                                    kReportPeriodNs};
  ze_result_t result = WARPGLASS_ZE(library_, zeContextCreate)(driver, &context, &context_);
  if (result == ZE_RESULT_SUCCESS) {
    result = WARPGLASS_ZE(library_, zetContextActivateMetricGroups)(context_, card_, 1U, &group_);
  }
  if (result == ZE_RESULT_SUCCESS) {
    result = WARPGLASS_ZE(library_, zetMetricStreamerOpen)(context_, card_, group_, &stream,
                                                           nullptr, &streamer_);
  }
  if (result == ZE_RESULT_SUCCESS) return {};
  streamer_ = nullptr;
  return "the card's counters are in use, or need the sysctl dev.i915.perf_stream_paranoid or "
         "dev.xe.observation_paranoid at 0";
}

std::string MetricStreamer::take_reports(std::vector<zet_typed_value_t>& values) const {
  const auto read_data = WARPGLASS_ZE(library_, zetMetricStreamerReadData);
  std::size_t size = 0;
  ze_result_t result = read_data(streamer_, UINT32_MAX, &size, nullptr);
  // The size is that of the driver's whole buffer, so most of these pages are never touched.
  const std::unique_ptr<std::uint8_t[]> raw(new std::uint8_t[size]);
  if (result == ZE_RESULT_SUCCESS && size > 0) {
    result = read_data(streamer_, UINT32_MAX, &size, raw.get());
  }
  if (result != ZE_RESULT_SUCCESS && result != ZE_RESULT_WARNING_DROPPED_DATA) {
    return ze::describe(result);
  }
  if (size > 0) {
    values = ze::list<zet_typed_value_t>(
        WARPGLASS_ZE(library_, zetMetricGroupCalculateMetricValues), group_,
        ZET_METRIC_GROUP_CALCULATION_TYPE_METRIC_VALUES, size, raw.get());
  }
  return {};
}

// The names differ between generations.
std::optional<std::size_t> MetricStreamer::column(
    std::initializer_list<std::string_view> names) const {
  const auto found = std::ranges::find_first_of(columns_, names);
  return found == columns_.end() ? std::nullopt : std::optional(found - columns_.begin());
}

void MetricStreamer::explain(Device& device, std::string_view reason) {
  using enum Metric;
  for (const Metric metric : {cores_active, cores_stalled, cores_idle, occupancy, dram_traffic}) {
    device.readings.explain(metric, reason);
  }
}

void MetricStreamer::read(Device& device) {
  std::vector<zet_typed_value_t> values;
  const std::string problem = problem_.empty() ? take_reports(values) : problem_;
  if (!problem.empty()) return explain(device, problem);
  const std::optional<std::size_t> time = column({"GpuTime"});
  // Shares are weighted by the time that each report covers.
  const auto sum = [&](std::optional<std::size_t> wanted, bool is_share) -> std::optional<double> {
    if (!wanted || !time) return std::nullopt;
    double total = 0;
    for (std::size_t row = 0; row + columns_.size() <= values.size(); row += columns_.size()) {
      total += number_of(values[row + *wanted]) * (is_share ? number_of(values[row + *time]) : 1);
    }
    return total;
  };
  const double nanoseconds = sum(time, false).value_or(0);
  if (nanoseconds <= 0) return explain(device, "the card's counters gave no report in this time");

  Readings& readings = device.readings;
  const auto set_share = [&](Metric metric, std::initializer_list<std::string_view> names) {
    if (const auto total = sum(column(names), true)) readings.set(metric, *total / nanoseconds);
    return readings.value(metric);
  };
  const auto active = set_share(Metric::cores_active, {"XVE_ACTIVE", "XveActive", "EuActive"});
  const auto stalled = set_share(Metric::cores_stalled, {"XVE_STALL", "XveStall", "EuStall"});
  set_share(Metric::occupancy,
            {"XVE_THREADS_OCCUPANCY_ALL", "XveThreadOccupancy", "EuThreadOccupancy"});
  if (active && stalled) readings.set(Metric::cores_idle, std::max(0.0, 100 - *active - *stalled));
  const auto bytes_read = sum(column({"GPU_MEMORY_BYTE_READ"}), false);
  const auto bytes_written = sum(column({"GPU_MEMORY_BYTE_WRITE"}), false);
  if (bytes_read && bytes_written) {
    readings.set(Metric::dram_traffic, (*bytes_read + *bytes_written) / nanoseconds * 1e9);
  }
  device.sources.emplace_back("metric_streamer");
}

}  // namespace warpglass::monitor
