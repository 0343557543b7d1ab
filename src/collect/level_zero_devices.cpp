#include "collect/driver_library.h"
#include "collect/drivers.h"

#if __has_include(<level_zero/ze_api.h>)
#include <level_zero/ze_api.h>

#include <cstring>

#include "collect/level_zero_drivers.h"
#include "wire/device_key.h"

namespace warpglass::collect {
namespace {

#define WARPGLASS_ZE(name) loader.find<decltype(name)>(#name)

template <typename Handle>
std::vector<Handle> list(const auto& get, auto... owner) {
  std::uint32_t count = 0;
  if (get(owner..., &count, nullptr) != ZE_RESULT_SUCCESS) return {};
  std::vector<Handle> handles(count);
  handles.resize(get(owner..., &count, handles.data()) == ZE_RESULT_SUCCESS ? count : 0);
  return handles;
}

// Names, keys and cores are those that the agent records.
std::vector<MachineDevice> load_level_zero() {
  const Library loader("libze_loader.so.1", "no Level Zero loader is installed",
                       kGetLevelZeroDriver);
  if (WARPGLASS_ZE(zeInit)(0) != ZE_RESULT_SUCCESS) return {};
  std::vector<MachineDevice> found;
  for (ze_driver_handle_t driver : list<ze_driver_handle_t>(WARPGLASS_ZE(zeDriverGet))) {
    ze_driver_properties_t own{ZE_STRUCTURE_TYPE_DRIVER_PROPERTIES};
    WARPGLASS_ZE(zeDriverGetProperties)(driver, &own);
    for (ze_device_handle_t device : list<ze_device_handle_t>(WARPGLASS_ZE(zeDeviceGet), driver)) {
      ze_device_properties_t facts{ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES};
      if (WARPGLASS_ZE(zeDeviceGetProperties)(device, &facts) != ZE_RESULT_SUCCESS) continue;
      found.push_back({.api = "level_zero",
                       .name = {facts.name, strnlen(facts.name, sizeof facts.name)},
                       .driver = "Level Zero " + std::to_string(own.driverVersion),
                       .cores = facts.numSlices * facts.numSubslicesPerSlice,
                       .key = wire::key_of_gpu(std::to_array(facts.uuid.id)),
                       .is_cpu = facts.type == ZE_DEVICE_TYPE_CPU});
    }
  }
  return found;
}

}  // namespace

std::vector<MachineDevice> probe_level_zero() {
  if (!find_level_zero_driver()) return {};
  return in_worker("loading the Level Zero drivers", load_level_zero);
}

}  // namespace warpglass::collect
#else
std::vector<warpglass::collect::MachineDevice> warpglass::collect::probe_level_zero() {
  return {};
}
#endif
