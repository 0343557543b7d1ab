// Asks this machine's GPU drivers what they offer. Each is loaded in a worker process, so a broken
// one cannot harm us, and Warpglass needs none in order to start.
#pragma once

#include <string>
#include <tuple>
#include <vector>

#include "collect/ceilings/protocol.h"
#include "store/rows.h"
#include "wire/messages.h"
#include "wire/opencl_loader.h"

namespace warpglass::collect {

inline constexpr const char* kInstallOpenCl =
    "install your GPU's OpenCL driver, or run `scripts/install opencl` for a CPU runtime";

inline constexpr const char* kInstallVulkan =
    "install your GPU's Vulkan driver, or run `scripts/install vulkan` for a CPU driver";

struct OpenClDriver {
  std::string loader;  // The library's path.
  wire::OpenClEntry entry = wire::OpenClEntry::none;
  std::vector<wire::OpenClProgram> devices;  // Without code, as an agent would describe them.

  static auto fields(auto& self) { return std::tie(self.loader, self.entry, self.devices); }
};

struct CudaGpu {
  std::string name;
  int generation = 0;  // 90 for sm_90.

  static auto fields(auto& self) { return std::tie(self.name, self.generation); }
};

struct CudaDriver {
  int version = 0;  // 13000 for CUDA 13.0.
  std::vector<CudaGpu> gpus;

  static auto fields(auto& self) { return std::tie(self.version, self.gpus); }
};

struct VulkanGpu {
  MachineDevice device;
  std::string lack;  // What counting needs and it does not have.

  static auto fields(auto& self) { return std::tie(self.device, self.lack); }
};

// These throw base::Error if there is no driver, or it fails.
OpenClDriver probe_opencl();
CudaDriver probe_cuda();
std::vector<VulkanGpu> probe_vulkan();
std::vector<MachineDevice> probe_level_zero();

// The likely causes of a run in which no work reached a device.
std::vector<store::Notice> explain_idle_run(bool made_calls);

}  // namespace warpglass::collect
