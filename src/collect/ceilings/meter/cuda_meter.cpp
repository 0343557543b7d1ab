// The meter for CUDA; see collect/ceilings/protocol.h.
#include <algorithm>
#include <array>
#include <bit>

#include "collect/ceilings/meter/meter.h"
#include "collect/ceilings/meter/ptx.h"
#include "collect/cuda_calls.h"
#include "wire/device_key.h"

namespace warpglass::collect::meter {
namespace {

using namespace cuda;
using ptx::kGroupLanes;
using ptx::kStepBytes;

constexpr std::size_t kMiB = 1 << 20;
constexpr std::size_t kLargestBuffer = 1024 * kMiB;
constexpr std::size_t kCopyBytes = 32 * kMiB;
// Whole waves for every kernel, and enough of them to even out the cores.
constexpr unsigned kGroupsPerCore = 48;
constexpr std::uint32_t kWatchNs = 20'000'000;

int device_at(std::size_t index) {
  int device = 0;
  call("cuDeviceGet", &device, static_cast<int>(index));
  return device;
}

std::vector<MachineDevice> list_gpus() {
  constexpr int kNoDevice = 100;
  if (driver() == nullptr || try_call("cuInit", 0U) == kNoDevice) return {};
  call("cuInit", 0U);
  int count = 0;
  int version = 0;
  call("cuDeviceGetCount", &count);
  call("cuDriverGetVersion", &version);
  std::vector<MachineDevice> gpus;
  for (int index = 0; index < count; ++index) {
    const int device = device_at(index);
    std::array<char, 256> name{};
    wire::Uuid uuid{};
    call("cuDeviceGetName", name.data(), static_cast<int>(name.size() - 1), device);
    call("cuDeviceGetUuid_v2", &uuid, device);
    gpus.push_back(
        {"cuda", name.data(),
         "CUDA " + std::to_string(version / 1000) + "." + std::to_string(version % 1000 / 10),
         static_cast<std::uint32_t>(attribute(device, DeviceAttribute::cores)),
         wire::key_of_gpu(uuid)});
  }
  return gpus;
}

// The arguments of ptx.h, but for the data and the rounds.
struct Launch {
  Handle kernel = nullptr;
  unsigned groups = 0;
  std::uint32_t mask = 0;
  std::uint32_t hop = 0;
};

class Gpu : public Subject {
 public:
  explicit Gpu(int device)
      : groups_(kGroupsPerCore * attribute(device, DeviceAttribute::cores)),
        l2_bytes_(attribute(device, DeviceAttribute::l2_bytes)),
        modules_(ptx::modules_for(10 * attribute(device, DeviceAttribute::major) +
                                  attribute(device, DeviceAttribute::minor))) {
    Handle context = nullptr;
    call("cuDevicePrimaryCtxRetain", &context, device);
    call("cuCtxSetCurrent", context);
    plain_ = load(modules_.front());
    call("cuMemAlloc_v2", &data_, std::size_t{kStepBytes});
  }

  double free_share() override {
    std::uint64_t lost_ns = 0;
    enqueue({function(plain_, "watch"), 1}, kWatchNs);
    call("cuMemcpyDtoH_v2", static_cast<void*>(&lost_ns), data_, sizeof lost_ns);
    return std::max(0.0, 1 - static_cast<double>(lost_ns) / kWatchNs);
  }

  std::vector<Load> loads(std::string& failure) override {
    std::vector<Load> loads;
    const auto attempt = [&](const auto& add) {
      try {
        add();
      } catch (const std::runtime_error& error) {
        failure = error.what();
      }
    };
    add_core_loads(modules_.front(), plain_, loads);
    attempt([&] {
      add_memory_loads(loads);
      add_copies(loads);
    });
    for (std::size_t i = 1; i < modules_.size(); ++i) {
      attempt([&] { add_core_loads(modules_[i], load(modules_[i]), loads); });
    }
    return loads;
  }

 private:
  static Handle load(const ptx::Module& module) {
    Handle loaded = nullptr;
    if (const int status = try_call("cuModuleLoadData", &loaded, module.text.c_str())) {
      throw std::runtime_error("the driver does not compile " + module.title + " (error " +
                               std::to_string(status) + ")");
    }
    return loaded;
  }

  static Handle function(Handle module, const std::string& name) {
    Handle kernel = nullptr;
    call("cuModuleGetFunction", &kernel, module, name.c_str());
    return kernel;
  }

  void enqueue(Launch launch, std::uint32_t rounds) {
    std::array<void*, 4> arguments{&data_, &rounds, &launch.mask, &launch.hop};
    call("cuLaunchKernel", launch.kernel, launch.groups, 1U, 1U, kGroupLanes, 1U, 1U, 0U, Handle(),
         arguments.data(), Handle());
  }

  // One launch does all the rounds.
  Load looping(const std::string& roof, double amount_for_group, const Launch& launch) {
    return {roof, amount_for_group * launch.groups, [this, launch](std::uint32_t rounds) {
              enqueue(launch, rounds);
              call("cuCtxSynchronize");
            }};
  }

  static Load repeating(const std::string& roof, std::size_t bytes, const auto& enqueue_round) {
    return {roof, static_cast<double>(bytes), [enqueue_round](std::uint32_t rounds) {
              for (std::uint32_t i = 0; i < rounds; ++i) enqueue_round();
              call("cuCtxSynchronize");
            }};
  }

  void add_core_loads(const ptx::Module& module, Handle loaded, std::vector<Load>& loads) {
    for (const ptx::CoreKernel& each : module.kernels) {
      loads.push_back(
          looping(each.roof, each.amount * kGroupLanes, {function(loaded, each.name), groups_}));
    }
  }

  void add_memory_loads(std::vector<Load>& loads) {
    loads.push_back(looping("l1", kStepBytes, {function(plain_, "read_near"), groups_}));
    std::size_t free_bytes = 0;
    std::size_t all_bytes = 0;
    call("cuMemGetInfo_v2", &free_bytes, &all_bytes);
    const std::size_t bytes = std::min(kLargestBuffer, std::bit_floor(free_bytes / 2));
    if (bytes < std::max(4 * l2_bytes_, kCopyBytes)) {
      throw std::runtime_error("too little of its memory is free");
    }
    Address buffer = 0;
    call("cuMemAlloc_v2", &buffer, bytes);
    data_ = buffer;

    const auto stream = [&](const char* name, std::size_t moved) {
      const Launch launch{function(plain_, name), static_cast<unsigned>(bytes / kStepBytes),
                          static_cast<std::uint32_t>(bytes - 1), kStepBytes};
      loads.push_back(repeating("dram", moved, [this, launch] { enqueue(launch, 1); }));
    };
    stream("update", 2 * bytes);
    stream("read_far", bytes);
    // Large GPUs keep a copy of the data in each half of the cache.
    const std::size_t cached = std::max<std::size_t>(std::bit_floor(l2_bytes_ / 4), kStepBytes);
    loads.push_back(looping("l2", kStepBytes,
                            {function(plain_, "read_far"), groups_,
                             static_cast<std::uint32_t>(cached - 1), 37 * kStepBytes}));
  }

  void add_copies(std::vector<Load>& loads) {
    const auto add_both_ways = [&](const std::string& suffix, void* host) {
      loads.push_back(repeating("to_device" + suffix, kCopyBytes, [this, host] {
        call("cuMemcpyHtoD_v2", data_, host, kCopyBytes);
      }));
      loads.push_back(repeating("to_host" + suffix, kCopyBytes, [this, host] {
        call("cuMemcpyDtoH_v2", host, data_, kCopyBytes);
      }));
    };
    pageable_.assign(kCopyBytes, 1);
    add_both_ways("_pageable", pageable_.data());
    void* pinned = nullptr;
    call("cuMemAllocHost_v2", &pinned, kCopyBytes);
    add_both_ways("", pinned);
  }

  unsigned groups_;
  std::size_t l2_bytes_;
  std::vector<ptx::Module> modules_;
  Handle plain_ = nullptr;
  Address data_ = 0;
  std::vector<char> pageable_;
};

}  // namespace
}  // namespace warpglass::collect::meter

int main() {
  using namespace warpglass::collect::meter;
  serve({list_gpus, [](std::size_t index) { return std::make_unique<Gpu>(device_at(index)); }});
}
