#include "agent/opencl/devices.h"

#include <algorithm>
#include <array>
#include <map>
#include <mutex>
#include <tuple>

#include "agent/common/per_process.h"
#include "agent/common/recorder.h"
#include "agent/common/spool.h"
#include "wire/opencl_device_key.h"

namespace warpglass::agent::opencl {
namespace {

constexpr cl_device_info kLastCoreQuery = 0x107f;
constexpr std::array<cl_device_info, 4> kExtensionQueries{
    CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV, CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV,
    CL_DEVICE_SPIR_VERSIONS, CL_DEVICE_SUB_GROUP_SIZES_INTEL};
// These change from run to run, which would defeat the cache.
constexpr std::array<cl_device_info, 6> kUnsteadyQueries{
    CL_DEVICE_PLATFORM,        CL_DEVICE_PARENT_DEVICE,      CL_DEVICE_REFERENCE_COUNT,
    CL_DEVICE_GLOBAL_MEM_SIZE, CL_DEVICE_MAX_MEM_ALLOC_SIZE, CL_DEVICE_MAX_CLOCK_FREQUENCY};

struct DeviceIds {
  std::mutex mutex;
  // A released sub-device's handle may come back for one of another size.
  std::map<std::tuple<cl_device_id, std::uint32_t, std::uint32_t>, std::uint32_t> ids;
};

}  // namespace

DeviceDescription describe_device(cl_device_id device) {
  const auto get = driver.clGetDeviceInfo;
  return {.handle = device,
          .name = query_text(get, device, CL_DEVICE_NAME),
          .driver = platform_name(device) + " " + query_text(get, device, CL_DRIVER_VERSION),
          .cores = query<cl_uint>(get, device, CL_DEVICE_MAX_COMPUTE_UNITS).value_or(0),
          .key = wire::key_of_device(device, driver.clGetPlatformInfo, driver.clGetDeviceIDs, get)};
}

std::uint32_t device_id(const DeviceDescription& device) {
  const std::uint32_t name = name_id(device.name);
  const std::uint32_t driver_name = name_id(device.driver);
  auto& known = per_process<DeviceIds>();
  const std::lock_guard lock(known.mutex);
  std::uint32_t& id = known.ids[{device.handle, name, device.cores}];
  if (id == 0) {
    const std::uint32_t fresh = new_small_id();
    const wire::DeviceRecord record{fresh, name, driver_name, device.cores};
    if (write(record, std::as_bytes(std::span(device.key)))) id = fresh;
  }
  return id;
}

std::string platform_name(cl_device_id device) {
  const auto platform = query<cl_platform_id>(driver.clGetDeviceInfo, device, CL_DEVICE_PLATFORM);
  return platform ? query_text(driver.clGetPlatformInfo, *platform, CL_PLATFORM_NAME) : "";
}

std::vector<wire::DeviceInfo> device_answers(cl_device_id device) {
  std::vector<wire::DeviceInfo> answers;
  const auto ask = [&](cl_device_info name) {
    if (std::count(kUnsteadyQueries.begin(), kUnsteadyQueries.end(), name) != 0) return;
    if (const auto bytes = query_list<char>(driver.clGetDeviceInfo, device, name)) {
      answers.push_back({name, {bytes->begin(), bytes->end()}});
    }
  };
  for (cl_device_info name = CL_DEVICE_TYPE; name <= kLastCoreQuery; ++name) ask(name);
  for (const cl_device_info name : kExtensionQueries) ask(name);
  return answers;
}

cl_device_id parent_device(cl_device_id device) {
  return query<cl_device_id>(driver.clGetDeviceInfo, device, CL_DEVICE_PARENT_DEVICE)
      .value_or(nullptr);
}

}  // namespace warpglass::agent::opencl
