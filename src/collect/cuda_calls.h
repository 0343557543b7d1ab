// For our own programs that drive a GPU. The signatures and numbers are the driver API's, whose
// header the build may lack.
#pragma once

#include <dlfcn.h>

#include <stdexcept>
#include <string>

namespace warpglass::collect::cuda {

using Handle = void*;
using Address = unsigned long long;

enum class DeviceAttribute { cores = 16, compute_mode = 20, l2_bytes = 38, major = 75, minor = 76 };

// Null where none is installed.
inline void* driver() {
  static void* const library = dlopen("libcuda.so.1", RTLD_NOW);
  return library;
}

// Returns the driver's status. The arguments must have the very types that the function takes.
template <typename... Arguments>
int try_call(const std::string& name, Arguments... arguments) {
  if (driver() == nullptr) throw std::runtime_error("no NVIDIA driver is installed");
  void* function = dlsym(driver(), name.c_str());
  if (function == nullptr) throw std::runtime_error("the driver lacks " + name);
  return reinterpret_cast<int (*)(Arguments...)>(function)(arguments...);
}

template <typename... Arguments>
void call(const std::string& name, Arguments... arguments) {
  if (const int status = try_call(name, arguments...)) {
    throw std::runtime_error(name + " gave error " + std::to_string(status));
  }
}

inline int attribute(int device, DeviceAttribute which) {
  int value = 0;
  call("cuDeviceGetAttribute", &value, which, device);
  return value;
}

}  // namespace warpglass::collect::cuda
