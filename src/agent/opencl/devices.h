#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "agent/opencl/driver.h"
#include "wire/messages.h"

namespace warpglass::agent::opencl {

// What a DeviceRecord says, kept because a sub-device may be gone when it is written.
struct DeviceDescription {
  cl_device_id handle = nullptr;
  std::string name;
  std::string driver;
  std::uint32_t cores = 0;
  std::string key;
};

DeviceDescription describe_device(cl_device_id device);
// The id of its DeviceRecord.
std::uint32_t device_id(const DeviceDescription& device);

std::string platform_name(cl_device_id device);
// The answers that may bear on compiling for the device. They are the same in every process.
std::vector<wire::DeviceInfo> device_answers(cl_device_id device);
// The device that a sub-device was split from, or null.
cl_device_id parent_device(cl_device_id device);

}  // namespace warpglass::agent::opencl
