#include "monitor/sysman.h"

#include <cstring>

namespace warpglass::monitor {
namespace {

constexpr std::array<ThrottleBits, 4> kSysmanThrottles{
    {{ZES_FREQ_THROTTLE_REASON_FLAG_AVE_PWR_CAP | ZES_FREQ_THROTTLE_REASON_FLAG_BURST_PWR_CAP |
          ZES_FREQ_THROTTLE_REASON_FLAG_PSU_ALERT,
      "power"},
     {ZES_FREQ_THROTTLE_REASON_FLAG_CURRENT_LIMIT, "current"},
     {ZES_FREQ_THROTTLE_REASON_FLAG_THERMAL_LIMIT, "thermal"},
     {ZES_FREQ_THROTTLE_REASON_FLAG_SW_RANGE, "setting"}}};

// Null for the groups that sum others.
const char* name_of(zes_engine_group_t group) {
  switch (group) {
    case ZES_ENGINE_GROUP_COMPUTE_SINGLE:
      return "compute";
    case ZES_ENGINE_GROUP_RENDER_SINGLE:
      return "render";
    case ZES_ENGINE_GROUP_COPY_SINGLE:
      return "copy";
    case ZES_ENGINE_GROUP_MEDIA_DECODE_SINGLE:
      return "decoder";
    case ZES_ENGINE_GROUP_MEDIA_ENCODE_SINGLE:
      return "encoder";
    case ZES_ENGINE_GROUP_MEDIA_ENHANCEMENT_SINGLE:
      return "enhancer";
    default:
      return nullptr;
  }
}

// Sysman's counters come with their own times, in microseconds.
Counter::Rate per_second(Counter& counter, std::uint64_t count, std::uint64_t time_us) {
  return counter.advance(static_cast<double>(count), static_cast<double>(time_us) / 1e6);
}

}  // namespace

Sysman::Sysman(const ze::Library& library, zes_device_handle_t card)
    : library_(library),
      card_(card),
      engines_(
          ze::list<zes_engine_handle_t>(WARPGLASS_ZE(library, zesDeviceEnumEngineGroups), card)),
      memories_(
          ze::list<zes_mem_handle_t>(WARPGLASS_ZE(library, zesDeviceEnumMemoryModules), card)),
      powers_(ze::list<zes_pwr_handle_t>(WARPGLASS_ZE(library, zesDeviceEnumPowerDomains), card)),
      clocks_(
          ze::list<zes_freq_handle_t>(WARPGLASS_ZE(library, zesDeviceEnumFrequencyDomains), card)),
      thermometers_(ze::list<zes_temp_handle_t>(
          WARPGLASS_ZE(library, zesDeviceEnumTemperatureSensors), card)) {
  zes_pci_properties_t pci{ZES_STRUCTURE_TYPE_PCI_PROPERTIES};
  if (WARPGLASS_ZE(library, zesDevicePciGetProperties)(card, &pci) == ZE_RESULT_SUCCESS) {
    const auto& [domain, bus, device, function] = pci.address;
    address_ = pci_address(domain, bus, device, function);
  }
  zes_device_properties_t properties{ZES_STRUCTURE_TYPE_DEVICE_PROPERTIES};
  if (WARPGLASS_ZE(library, zesDeviceGetProperties)(card, &properties) == ZE_RESULT_SUCCESS) {
    name_.assign(properties.core.name, strnlen(properties.core.name, ZE_MAX_DEVICE_NAME));
  }
}

void Sysman::read(Device& device, bool with_processes) {
  read_engines(device);
  read_memory(device.readings);
  read_power(device.readings);
  read_clocks(device);
  read_temperature(device.readings);
  read_pcie(device.readings);
  if (with_processes) read_processes(device);
}

void Sysman::read_engines(Device& device) {
  std::map<std::string, std::pair<double, int>> sums;
  for (zes_engine_handle_t engine : engines_) {
    zes_engine_properties_t properties{ZES_STRUCTURE_TYPE_ENGINE_PROPERTIES};
    zes_engine_stats_t stats{};
    if (WARPGLASS_ZE(library_, zesEngineGetProperties)(engine, &properties) != ZE_RESULT_SUCCESS ||
        name_of(properties.type) == nullptr ||
        WARPGLASS_ZE(library_, zesEngineGetActivity)(engine, &stats) != ZE_RESULT_SUCCESS) {
      continue;
    }
    const Counter::Rate share = active_times_[engine].advance(static_cast<double>(stats.activeTime),
                                                              static_cast<double>(stats.timestamp));
    if (!share.value) continue;
    auto& [sum, count] = sums[name_of(properties.type)];
    sum += *share.value;
    ++count;
  }
  for (const auto& [name, sum] : sums)
    add_engine(device.engines, name, 100 * sum.first / sum.second);
}

void Sysman::read_memory(Readings& readings) {
  double size = 0;
  double used = 0;
  Counter::Rate traffic{0.0};
  for (zes_mem_handle_t memory : memories_) {
    zes_mem_state_t state{ZES_STRUCTURE_TYPE_MEM_STATE};
    const ze_result_t result = WARPGLASS_ZE(library_, zesMemoryGetState)(memory, &state);
    if (result != ZE_RESULT_SUCCESS) {
      readings.explain(Metric::memory_used, ze::describe(result));
      return readings.explain(Metric::memory_total, ze::describe(result));
    }
    size += static_cast<double>(state.size);
    used += static_cast<double>(state.size) - static_cast<double>(state.free);
    zes_mem_bandwidth_t moved{};
    Counter::Rate part;
    if (WARPGLASS_ZE(library_, zesMemoryGetBandwidth)(memory, &moved) == ZE_RESULT_SUCCESS) {
      part =
          per_second(moved_bytes_[memory], moved.readCounter + moved.writeCounter, moved.timestamp);
    }
    if (!part.value) traffic = part;
    if (traffic.value) *traffic.value += *part.value;
  }
  if (size == 0) return;
  readings.set(Metric::memory_total, size);
  // Without CAP_PERFMON, the kernel calls all memory free.
  readings.set(Metric::memory_used, used == 0 ? std::nullopt : std::optional(used),
               "the driver tells it only to root");
  readings.set(Metric::dram_traffic, traffic.value, traffic.problem);
}

void Sysman::read_power(Readings& readings) {
  for (zes_pwr_handle_t domain : powers_) {
    zes_power_properties_t properties{ZES_STRUCTURE_TYPE_POWER_PROPERTIES};
    zes_power_energy_counter_t energy{};
    if (WARPGLASS_ZE(library_, zesPowerGetProperties)(domain, &properties) != ZE_RESULT_SUCCESS ||
        properties.onSubdevice != 0 ||
        WARPGLASS_ZE(library_, zesPowerGetEnergyCounter)(domain, &energy) != ZE_RESULT_SUCCESS) {
      continue;
    }
    const Counter::Rate watts = energies_[domain].advance_energy(
        static_cast<double>(energy.energy) / 1e6, static_cast<double>(energy.timestamp) / 1e6);
    readings.set(Metric::power, watts.value, watts.problem);
  }
}

// Negative figures stand for unknown ones.
void Sysman::read_clocks(Device& device) const {
  for (zes_freq_handle_t clock : clocks_) {
    zes_freq_properties_t properties{ZES_STRUCTURE_TYPE_FREQ_PROPERTIES};
    zes_freq_state_t state{ZES_STRUCTURE_TYPE_FREQ_STATE};
    if (WARPGLASS_ZE(library_, zesFrequencyGetProperties)(clock, &properties) !=
            ZE_RESULT_SUCCESS ||
        WARPGLASS_ZE(library_, zesFrequencyGetState)(clock, &state) != ZE_RESULT_SUCCESS ||
        state.actual < 0) {
      continue;
    }
    if (properties.type == ZES_FREQ_DOMAIN_MEMORY)
      device.readings.set(Metric::memory_clock, state.actual);
    if (properties.type != ZES_FREQ_DOMAIN_GPU) continue;
    device.readings.set(Metric::clock, state.actual);
    add_throttles(device, state.throttleReasons, kSysmanThrottles);
  }
}

void Sysman::read_temperature(Readings& readings) const {
  for (zes_temp_handle_t sensor : thermometers_) {
    zes_temp_properties_t properties{ZES_STRUCTURE_TYPE_TEMP_PROPERTIES};
    double degrees = 0;
    if (WARPGLASS_ZE(library_, zesTemperatureGetProperties)(sensor, &properties) ==
            ZE_RESULT_SUCCESS &&
        properties.type == ZES_TEMP_SENSORS_GPU &&
        WARPGLASS_ZE(library_, zesTemperatureGetState)(sensor, &degrees) == ZE_RESULT_SUCCESS &&
        degrees != 0) {
      readings.set(Metric::temperature, degrees);
    }
  }
}

void Sysman::read_pcie(Readings& readings) {
  zes_pci_state_t state{ZES_STRUCTURE_TYPE_PCI_STATE};
  if (WARPGLASS_ZE(library_, zesDevicePciGetState)(card_, &state) == ZE_RESULT_SUCCESS) {
    if (state.speed.gen > 0) readings.set(Metric::pcie_generation, state.speed.gen);
    if (state.speed.width > 0) readings.set(Metric::pcie_lanes, state.speed.width);
  }
  zes_pci_stats_t stats{};
  if (WARPGLASS_ZE(library_, zesDevicePciGetStats)(card_, &stats) != ZE_RESULT_SUCCESS) return;
  if (stats.rxCounter == 0 && stats.txCounter == 0) return;  // The card has no such counters.
  const Counter::Rate received = per_second(received_, stats.rxCounter, stats.timestamp);
  const Counter::Rate sent = per_second(sent_, stats.txCounter, stats.timestamp);
  readings.set(Metric::pcie_received, received.value, received.problem);
  readings.set(Metric::pcie_sent, sent.value, sent.problem);
}

void Sysman::read_processes(Device& device) const {
  for (const auto& process :
       ze::list<zes_process_state_t>(WARPGLASS_ZE(library_, zesDeviceProcessesGetState), card_)) {
    process_at(device, static_cast<int>(process.processId)).memory_bytes = process.memSize;
  }
}

}  // namespace warpglass::monitor
