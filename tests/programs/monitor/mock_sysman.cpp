// Stands in for Level Zero's loader, with one card. Each counter advances a second when it is read.
// MOCK_FAULT may be old_driver, no_driver, no_stream or unprivileged.
#include <level_zero/zes_api.h>
#include <level_zero/zet_api.h>

#include <array>
#include <cstring>

#include "../mock_driver.h"

namespace {

constexpr ze_result_t kDone = ZE_RESULT_SUCCESS;
constexpr std::uint64_t kSecondUs = 1'000'000;
constexpr std::array kColumns{"GpuTime", "XVE_ACTIVE", "XVE_STALL", "XVE_THREADS_OCCUPANCY_ALL"};
bool has_metrics = false;

// Handles are the numbers from 1.
template <typename Handle>
ze_result_t list(std::uint32_t size, std::uint32_t* count, Handle* handles) {
  *count = size;
  for (std::uintptr_t i = 0; handles != nullptr && i < size; ++i) {
    handles[i] = reinterpret_cast<Handle>(i + 1);
  }
  return kDone;
}

std::uintptr_t number(const void* handle) {
  return reinterpret_cast<std::uintptr_t>(handle);
}

}  // namespace

#define LISTS(function, Owner, Handle, size)                                      \
  ze_result_t function(Owner /*owner*/, std::uint32_t* count, Handle(*handles)) { \
    return list(size, count, handles);                                            \
  }

extern "C" {

ze_result_t zeInit(ze_init_flags_t /*flags*/) {
  has_metrics = std::getenv("ZET_ENABLE_METRICS") != nullptr;
  const bool lacks_switch = has_fault("old_driver") && std::getenv("ZES_ENABLE_SYSMAN") == nullptr;
  return has_fault("no_driver") || lacks_switch ? ZE_RESULT_ERROR_UNINITIALIZED : kDone;
}
ze_result_t zesInit(std::uint32_t /*flags*/) {
  return has_fault("old_driver") || has_fault("no_driver") ? ZE_RESULT_ERROR_UNINITIALIZED : kDone;
}
ze_result_t zeDriverGet(std::uint32_t* count, ze_driver_handle_t* drivers) {
  return list(1, count, drivers);
}
ze_result_t zesDriverGet(std::uint32_t* count, ze_driver_handle_t* drivers) {
  return list(1, count, drivers);
}
LISTS(zeDeviceGet, ze_driver_handle_t, ze_device_handle_t, 1)
LISTS(zesDeviceGet, ze_driver_handle_t, ze_device_handle_t, 1)
LISTS(zesDeviceEnumEngineGroups, zes_device_handle_t, zes_engine_handle_t, 4)
LISTS(zesDeviceEnumMemoryModules, zes_device_handle_t, zes_mem_handle_t, 1)
LISTS(zesDeviceEnumFrequencyDomains, zes_device_handle_t, zes_freq_handle_t, 2)
LISTS(zesDeviceEnumTemperatureSensors, zes_device_handle_t, zes_temp_handle_t, 2)
LISTS(zesDeviceEnumPowerDomains, zes_device_handle_t, zes_pwr_handle_t, 1)
LISTS(zetMetricGroupGet, zet_device_handle_t, zet_metric_group_handle_t, has_metrics ? 3 : 0)
LISTS(zetMetricGet, zet_metric_group_handle_t, zet_metric_handle_t, kColumns.size())

ze_result_t zesDevicePciGetProperties(zes_device_handle_t /*card*/, zes_pci_properties_t* pci) {
  pci->address = {0, 9, 0, 0};
  return kDone;
}
ze_result_t zeDevicePciGetPropertiesExt(ze_device_handle_t /*card*/, ze_pci_ext_properties_t* pci) {
  pci->address = {0, 9, 0, 0};
  return kDone;
}
ze_result_t zesDeviceGetProperties(zes_device_handle_t /*card*/, zes_device_properties_t* out) {
  std::strcpy(out->core.name, "Intel(R) Mock Graphics");
  return kDone;
}
ze_result_t zesEngineGetProperties(zes_engine_handle_t engine, zes_engine_properties_t* out) {
  constexpr std::array kGroups{ZES_ENGINE_GROUP_ALL, ZES_ENGINE_GROUP_COMPUTE_SINGLE,
                               ZES_ENGINE_GROUP_COMPUTE_SINGLE, ZES_ENGINE_GROUP_COPY_SINGLE};
  out->type = kGroups.at(number(engine) - 1);
  return kDone;
}
ze_result_t zesEngineGetActivity(zes_engine_handle_t engine, zes_engine_stats_t* out) {
  static std::array<std::uint64_t, 4> reads{};
  constexpr std::array<std::uint64_t, 4> kPercents{99, 80, 40, 5};
  if (has_fault("unprivileged")) return ZE_RESULT_ERROR_INSUFFICIENT_PERMISSIONS;
  const std::uint64_t time = ++reads.at(number(engine) - 1) * kSecondUs;
  *out = {time * kPercents.at(number(engine) - 1) / 100, time};
  return kDone;
}
ze_result_t zesMemoryGetState(zes_mem_handle_t /*memory*/, zes_mem_state_t* out) {
  out->size = 12'000'000'000;
  out->free = has_fault("unprivileged") ? out->size : 10'000'000'000;
  return kDone;
}
ze_result_t zesMemoryGetBandwidth(zes_mem_handle_t /*memory*/, zes_mem_bandwidth_t* out) {
  static std::uint64_t reads = 0;
  ++reads;
  *out = {reads * 200'000'000'000, reads * 100'000'000'000, 0, reads * kSecondUs};
  return kDone;
}
ze_result_t zesPowerGetProperties(zes_pwr_handle_t /*domain*/, zes_power_properties_t* /*out*/) {
  return kDone;
}
ze_result_t zesPowerGetEnergyCounter(zes_pwr_handle_t /*domain*/, zes_power_energy_counter_t* out) {
  static std::uint64_t time = 0;
  time += kSecondUs;
  *out = {150 * time, time};
  return kDone;
}
ze_result_t zesFrequencyGetProperties(zes_freq_handle_t clock, zes_freq_properties_t* out) {
  out->type = number(clock) == 1 ? ZES_FREQ_DOMAIN_GPU : ZES_FREQ_DOMAIN_MEMORY;
  return kDone;
}
ze_result_t zesFrequencyGetState(zes_freq_handle_t clock, zes_freq_state_t* out) {
  out->actual = number(clock) == 1 ? 2400 : -1;
  out->throttleReasons = ZES_FREQ_THROTTLE_REASON_FLAG_CURRENT_LIMIT;
  return kDone;
}
ze_result_t zesTemperatureGetProperties(zes_temp_handle_t sensor, zes_temp_properties_t* out) {
  out->type = number(sensor) == 1 ? ZES_TEMP_SENSORS_MEMORY : ZES_TEMP_SENSORS_GPU;
  return kDone;
}
ze_result_t zesTemperatureGetState(zes_temp_handle_t sensor, double* degrees) {
  *degrees = number(sensor) == 1 ? 80 : 66;
  return kDone;
}
ze_result_t zesDevicePciGetState(zes_device_handle_t /*card*/, zes_pci_state_t* out) {
  out->speed = {4, 8, -1};
  return kDone;
}
ze_result_t zesDevicePciGetStats(zes_device_handle_t /*card*/, zes_pci_stats_t* out) {
  static std::uint64_t reads = 0;
  ++reads;
  *out = {.timestamp = reads * kSecondUs, .rxCounter = reads * 5000, .txCounter = reads * 700};
  return kDone;
}
ze_result_t zesDeviceProcessesGetState(zes_device_handle_t /*card*/, std::uint32_t* count,
                                       zes_process_state_t* out) {
  *count = 1;
  if (out != nullptr) *out = {.processId = 77, .memSize = 4096};
  return kDone;
}

ze_result_t zetMetricGroupGetProperties(zet_metric_group_handle_t group,
                                        zet_metric_group_properties_t* out) {
  std::strcpy(out->name, number(group) == 1 ? "RenderBasic" : "ComputeBasic");
  out->samplingType = number(group) == 3 ? ZET_METRIC_GROUP_SAMPLING_TYPE_FLAG_EVENT_BASED
                                         : ZET_METRIC_GROUP_SAMPLING_TYPE_FLAG_TIME_BASED;
  return kDone;
}
ze_result_t zetMetricGetProperties(zet_metric_handle_t metric, zet_metric_properties_t* out) {
  std::strcpy(out->name, kColumns.at(number(metric) - 1));
  return kDone;
}
ze_result_t zeContextCreate(ze_driver_handle_t /*driver*/, const ze_context_desc_t* /*settings*/,
                            ze_context_handle_t* context) {
  std::uint32_t count = 0;
  return list(1, &count, context);
}
ze_result_t zetContextActivateMetricGroups(zet_context_handle_t /*context*/,
                                           zet_device_handle_t /*card*/, std::uint32_t /*count*/,
                                           zet_metric_group_handle_t* /*groups*/) {
  return kDone;
}
ze_result_t zetMetricStreamerOpen(zet_context_handle_t /*context*/, zet_device_handle_t /*card*/,
                                  zet_metric_group_handle_t group,
                                  zet_metric_streamer_desc_t* /*settings*/,
                                  ze_event_handle_t /*event*/, zet_metric_streamer_handle_t* out) {
  std::uint32_t count = 0;
  if (has_fault("no_stream") || number(group) != 2) return ZE_RESULT_ERROR_UNKNOWN;
  return list(1, &count, out);
}
ze_result_t zetMetricStreamerReadData(zet_metric_streamer_handle_t /*streamer*/,
                                      std::uint32_t /*most*/, size_t* size, std::uint8_t* data) {
  *size = data == nullptr ? 4096 : 512;
  return kDone;
}
// Two reports, of which the first covers three times as long.
ze_result_t zetMetricGroupCalculateMetricValues(zet_metric_group_handle_t /*group*/,
                                                zet_metric_group_calculation_type_t /*type*/,
                                                size_t size, const std::uint8_t* /*data*/,
                                                std::uint32_t* count, zet_typed_value_t* values) {
  constexpr std::array<float, 8> kReports{30, 60, 30, 80, 10, 20, 10, 40};
  *count = size == 512 ? kReports.size() : 0;
  for (std::size_t i = 0; values != nullptr && i < *count; ++i) {
    values[i] = {ZET_VALUE_TYPE_FLOAT32, {.fp32 = kReports[i]}};
    if (i % 4 == 0) values[i] = {ZET_VALUE_TYPE_UINT64, {.ui64 = std::uint64_t(kReports[i])}};
  }
  return kDone;
}
}
