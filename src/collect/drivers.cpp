#include "collect/drivers.h"

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_ext.h>
#include <dlfcn.h>

#include <array>
#include <cstdlib>

#include "base/cuda_parts.h"
#include "base/error.h"
#include "base/files.h"
#include "collect/agents.h"
#include "collect/driver_library.h"
#include "wire/environment.h"

namespace warpglass::collect {
namespace {

constexpr cl_uint kLastCoreDeviceQuery = 0x107f;

// OpenCL's way: ask for the size, then for the contents. Empty on an error.
template <typename Contents, typename Size>
Contents fetch(const auto& query) {
  Size size = 0;
  if (query(0, nullptr, &size) != CL_SUCCESS) return {};
  Contents contents(size, {});
  return query(size, contents.data(), nullptr) == CL_SUCCESS ? contents : Contents();
}

std::vector<wire::OpenClProgram> devices_of(const Library& loader, cl_platform_id platform) {
  const auto platform_info = loader.find<decltype(clGetPlatformInfo)>("clGetPlatformInfo");
  const auto device_ids = loader.find<decltype(clGetDeviceIDs)>("clGetDeviceIDs");
  const auto device_info = loader.find<decltype(clGetDeviceInfo)>("clGetDeviceInfo");
  const auto name = fetch<std::string, std::size_t>(
      [&](auto... rest) { return platform_info(platform, CL_PLATFORM_NAME, rest...); });
  std::vector<wire::OpenClProgram> devices;
  for (cl_device_id id : fetch<std::vector<cl_device_id>, cl_uint>(
           [&](auto... rest) { return device_ids(platform, CL_DEVICE_TYPE_ALL, rest...); })) {
    wire::OpenClProgram& device = devices.emplace_back();
    device.platform = name.substr(0, name.find('\0'));
    const auto ask = [&](cl_uint query) {
      const auto value = fetch<std::string, std::size_t>(
          [&](auto... rest) { return device_info(id, query, rest...); });
      if (!value.empty()) device.device.push_back({query, value});
    };
    for (cl_uint query = CL_DEVICE_TYPE; query <= kLastCoreDeviceQuery; ++query) ask(query);
    ask(CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV);
    ask(CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV);
  }
  return devices;
}

OpenClDriver load_opencl() {
  unsetenv(wire::kSpoolDirVariable);
  const Library loader("libOpenCL.so.1", "no OpenCL loader is installed", kInstallOpenCl);
  const auto platform_ids = loader.find<decltype(clGetPlatformIDs)>("clGetPlatformIDs");
  Dl_info origin{};
  dladdr(reinterpret_cast<void*>(platform_ids), &origin);
  OpenClDriver driver{origin.dli_fname, wire::entry_through(base::read_file(origin.dli_fname))};
  for (cl_platform_id platform : fetch<std::vector<cl_platform_id>, cl_uint>(platform_ids)) {
    const std::vector<wire::OpenClProgram> devices = devices_of(loader, platform);
    driver.devices.insert(driver.devices.end(), devices.begin(), devices.end());
  }
  return driver;
}

// The signatures and numbers are the driver API's, whose header the build may lack.
CudaDriver load_cuda() {
  constexpr int kMajorAttribute = 75;
  constexpr int kMinorAttribute = 76;
  constexpr int kNoDevice = 100;
  unsetenv(kInjectionVariable);
  const Library cuda("libcuda.so.1", "no NVIDIA driver is installed",
                     "for CUDA programs, install NVIDIA's driver");
  CudaDriver driver;
  cuda.find<int(int*)>("cuDriverGetVersion")(&driver.version);
  const int status = cuda.find<int(unsigned)>("cuInit")(0);
  if (status == kNoDevice) return driver;
  if (status != 0) {
    throw base::Error("the NVIDIA driver does not start: cuInit gives " + std::to_string(status),
                      "see what `nvidia-smi` says");
  }
  int count = 0;
  cuda.find<int(int*)>("cuDeviceGetCount")(&count);
  for (int index = 0; index < count; ++index) {
    int device = 0;
    int major = 0;
    int minor = 0;
    std::array<char, 256> name{};
    cuda.find<int(int*, int)>("cuDeviceGet")(&device, index);
    cuda.find<int(char*, int, int)>("cuDeviceGetName")(name.data(), name.size() - 1, device);
    const auto attribute = cuda.find<int(int*, int, int)>("cuDeviceGetAttribute");
    attribute(&major, kMajorAttribute, device);
    attribute(&minor, kMinorAttribute, device);
    driver.gpus.push_back({name.data(), major * 10 + minor});
  }
  return driver;
}

std::optional<store::Notice> opencl_obstacle() try {
  const OpenClDriver driver = probe_opencl();
  if (driver.devices.empty()) {
    return {{"no_runtime", "no OpenCL runtime with a device was found", kInstallOpenCl}};
  }
  if (driver.entry != wire::OpenClEntry::none) return std::nullopt;
  return {
      {"no_layers", driver.loader + " is no ICD loader, so OpenCL goes unseen", kGetLayerLoader}};
} catch (const base::Error& error) {
  return {{"no_runtime", error.what(), error.remedy()}};
}

// Without a driver there is no CUDA program to miss.
std::optional<store::Notice> cuda_obstacle() try {
  const bool has_agent = find_agent(wire::Api::cuda).has_value();
  if ((has_agent && !base::find_cupti_libraries().empty()) || probe_cuda().gpus.empty()) return {};
  if (!has_agent) {
    return {
        {"missing_agent", "this build has no CUDA agent, so CUDA goes unseen", kBuildCudaAgent}};
  }
  return {{"no_cupti", "CUPTI was not found, so CUDA goes unseen", base::kInstallCupti}};
} catch (const base::Error&) {
  return std::nullopt;
}

}  // namespace

OpenClDriver probe_opencl() {
  return in_worker("loading the OpenCL runtimes", load_opencl);
}

CudaDriver probe_cuda() {
  return in_worker("loading the NVIDIA driver", load_cuda);
}

std::vector<store::Notice> explain_idle_run(bool made_calls) {
  constexpr const char* kCheck = "check that it uses the GPU on its own; then `warpglass doctor`";
  std::vector<store::Notice> notices;
  // What we found goes ahead of what we can only guess.
  for (const std::optional<store::Notice>& obstacle : {opencl_obstacle(), cuda_obstacle()}) {
    if (obstacle) notices.push_back(*obstacle);
  }
  if (made_calls) {
    notices.push_back({"no_gpu_work",
                       "the program called a GPU API but gave the device no work; it may have "
                       "found no device that suits it, or stopped early",
                       kCheck});
  } else {
    notices.push_back({"no_gpu_calls",
                       "no GPU call was seen. The program may have run on the "
                       "CPU, stopped early, used another API such as OpenGL or HIP, or lost our "
                       "environment variables (to sudo, env -i, ssh or a container)",
                       std::string(kCheck) + ". If it brings an ocl-icd older than 2.3, set " +
                           kPreloadVariable + "=1"});
  }
  return notices;
}

}  // namespace warpglass::collect
