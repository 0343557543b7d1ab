#pragma once

#include <CL/cl.h>

#include <algorithm>
#include <vector>

#include "wire/device_key.h"

namespace warpglass::wire {

// The key of an OpenCL device, or of the one that it is a part of. Other vendors' UUIDs are missing
// or not unique, so their devices are numbered within the platform. The functions are the API's.
std::string key_of_device(cl_device_id device, auto get_platform_info, auto get_device_ids,
                          auto get_device_info) {
  constexpr cl_device_info kUuidQuery = 0x106a;
  constexpr cl_uint kMostDevices = 256;
  constexpr int kDeepestSplit = 8;
  const auto ask = [&](cl_device_info name, auto& value) {
    // NOLINTNEXTLINE(bugprone-sizeof-expression): handles are pointers.
    return get_device_info(device, name, sizeof value, &value, nullptr) == CL_SUCCESS;
  };
  for (int depth = 0; depth < kDeepestSplit; ++depth) {
    cl_device_id parent = nullptr;
    if (!ask(CL_DEVICE_PARENT_DEVICE, parent) || parent == nullptr) break;
    device = parent;
  }
  cl_platform_id platform = nullptr;
  if (!ask(CL_DEVICE_PLATFORM, platform) || platform == nullptr) return "";
  std::array<char, 256> text{};
  get_platform_info(platform, CL_PLATFORM_NAME, text.size() - 1, text.data(), nullptr);
  const std::string name = text.data();
  if (Uuid uuid{}; name == "NVIDIA CUDA" && ask(kUuidQuery, uuid)) return key_of_gpu(uuid);
  std::vector<cl_device_id> all(kMostDevices);
  cl_uint count = 0;
  get_device_ids(platform, CL_DEVICE_TYPE_ALL, kMostDevices, all.data(), &count);
  all.resize(std::min(count, kMostDevices));
  return name + " #" + std::to_string(std::find(all.begin(), all.end(), device) - all.begin());
}

}  // namespace warpglass::wire
