// The meter for OpenCL; see collect/ceilings/protocol.h.
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <map>

#include "base/text.h"
#include "collect/ceilings/meter/host_cores.h"
#include "collect/ceilings/meter/meter.h"
#include "collect/ceilings/meter/opencl_kernels.h"
#include "collect/replay/runner/opencl.h"
#include "wire/opencl_device_key.h"

namespace warpglass::collect::meter {
namespace {

using namespace runner;

constexpr std::size_t kKiB = 1 << 10;
constexpr std::size_t kMiB = 1 << 20;
constexpr std::size_t kCopyBytes = 32 * kMiB;

template <typename T>
T ask_device(cl_device_id device, cl_device_info name) {
  return ask<T>(clGetDeviceInfo, device, name);
}

MachineDevice machine_device(cl_device_id device) {
  const ReplayDevice described = describe(device);
  return {"opencl",
          described.name,
          described.platform + " " + described.driver,
          ask_device<cl_uint>(device, CL_DEVICE_MAX_COMPUTE_UNITS),
          wire::key_of_device(device, clGetPlatformInfo, clGetDeviceIDs, clGetDeviceInfo),
          (ask_device<cl_device_type>(device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU) != 0};
}

std::vector<MachineDevice> list_devices() {
  std::vector<MachineDevice> devices;
  for (cl_device_id device : all_devices()) devices.push_back(machine_device(device));
  return devices;
}

// How to fill a device. A CPU's core runs one lane with wide vectors, and a GPU's many lanes.
struct Plan {
  Plan(cl_device_id device, const MachineDevice& facts) {
    const std::string extensions = ask_text(clGetDeviceInfo, device, CL_DEVICE_EXTENSIONS);
    const std::size_t floats = std::clamp<std::size_t>(
        std::bit_floor(ask_device<cl_uint>(device, CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT)), 4, 16);
    widths["f32"] = facts.is_cpu ? floats : 1;
    if (base::contains(extensions, "cl_khr_fp64")) widths["f64"] = facts.is_cpu ? floats / 2 : 1;
    if (base::contains(extensions, "cl_khr_fp16")) {
      widths["f16"] = facts.is_cpu ? std::min<std::size_t>(2 * floats, 16) : 2;
    }
    const std::size_t cores = std::max(facts.cores, 1U);
    if (facts.is_cpu) {
      wide_bytes = 4 * floats;
      groups = 8 * cores;
      l2_bytes =
          std::bit_floor<std::size_t>(std::max(sysconf(_SC_LEVEL2_CACHE_SIZE), 256L << 10) / 2);
      stream_bytes = kMiB;
      const std::size_t cached = std::max(sysconf(_SC_LEVEL3_CACHE_SIZE), 0L);
      dram_bytes = std::clamp(std::max(8 * cached, 16 * kMiB * cores), 128 * kMiB, dram_bytes);
    } else {
      const auto largest = ask_device<std::size_t>(device, CL_DEVICE_MAX_WORK_GROUP_SIZE);
      group = std::clamp<std::size_t>(std::bit_floor(largest), 1, 128);
      groups = 48 * cores;
      // OpenCL does not tell the L2's size. This is more than a core's L1, and less than most L2s.
      l2_bytes = std::bit_floor(std::clamp(32 * kKiB * cores, 512 * kKiB, 4 * kMiB));
      stream_bytes = step_bytes();
    }
    dram_bytes = std::bit_floor(
        std::min({dram_bytes, ask_device<cl_ulong>(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE),
                  ask_device<cl_ulong>(device, CL_DEVICE_GLOBAL_MEM_SIZE) / 4}));
  }

  std::size_t step_bytes() const { return kOpenClLoads * group * wide_bytes; }

  std::string options() const {
    const auto vector = [](const std::string& scalar, std::size_t width) {
      return width > 1 ? scalar + std::to_string(width) : scalar;
    };
    std::string text = "-w -DGROUP=" + std::to_string(group) +
                       " -DTILE_BYTES=" + std::to_string(kOpenClTileBytes) +
                       " -DWide=" + vector("uint", wide_bytes / 4);
    for (const auto& [roof, width] : widths) {
      const char* scalar = roof == "f64" ? "double" : roof == "f32" ? "float" : "half";
      text += " -DF" + roof.substr(1) + "=" + vector(scalar, width);
    }
    return text;
  }

  std::map<std::string, std::size_t> widths;  // By the name of the roof.
  std::size_t wide_bytes = 16;
  std::size_t group = 1;
  std::size_t groups = 0;
  std::size_t l2_bytes = 0;
  std::size_t dram_bytes = 1024 * kMiB;
  std::size_t stream_bytes = 0;  // A group's part of those.
};

struct Launch {
  Own<cl_kernel> kernel;
  std::size_t groups = 0;
  std::size_t window_bytes = 0;  // Groups go round in it. 0 for a kernel that reads nothing.
  std::size_t hop_bytes = 0;
};

class OpenClDevice : public Subject {
 public:
  explicit OpenClDevice(cl_device_id device)
      : facts_(machine_device(device)), plan_(device, facts_), device_(device) {
    if (describe(device).is_emulator()) throw std::runtime_error("it is an emulator");
  }

  double free_share() override {
    return facts_.is_cpu ? free_share_of_host(facts_.cores) : free_share_of_gpu();
  }

  std::vector<Load> loads(std::string& failure) override {
    std::vector<Load> loads;
    for (const auto& [roof, width] : plan_.widths) {
      const std::size_t flops = plan_.group * width * kOpenClMultiplyAdds * 2;
      loads.push_back(looping(roof, flops, {kernel("peak_" + roof), plan_.groups}));
    }
    const std::size_t step = plan_.step_bytes();
    const Own<cl_kernel> read = kernel("read_global");
    loads.push_back(looping("l1", step, {read, plan_.groups, kOpenClTileBytes}));
    loads.push_back(
        looping("shared", step, {kernel("read_shared"), plan_.groups, kOpenClTileBytes}));
    try {
      allocate(plan_.dram_bytes);
      loads.push_back(streaming(kernel("update"), 2));
      loads.push_back(streaming(read, 1));
      const Own<cl_kernel> far = facts_.is_cpu ? read : kernel("read_apart");
      loads.push_back(looping("l2", step, {far, plan_.groups, plan_.l2_bytes, 37 * step}));
      add_copies(loads);
    } catch (const std::runtime_error& error) {
      failure = error.what();
    }
    return loads;
  }

 private:
  // Programs take turns on a GPU: a short launch fits into one turn, and a long one does not.
  double free_share_of_gpu() {
    constexpr std::uint32_t kShortInLong = 50;
    const Launch launch{kernel("peak_f32"), plan_.groups};
    const Load load = looping("", 1, launch);
    const auto short_seconds = [&](std::uint32_t rounds) {
      return std::min({device_seconds(launch, rounds), device_seconds(launch, rounds),
                       device_seconds(launch, rounds)});
    };
    if (short_rounds_ == 0) {
      for (short_rounds_ = 1; short_rounds_ < 1 << 20 && short_seconds(short_rounds_) < 0.0002;) {
        short_rounds_ *= 2;
      }
    }
    const double taken = seconds_of([&] { load.run(kShortInLong * short_rounds_); });
    return std::min(1.0, kShortInLong * short_seconds(short_rounds_) / taken);
  }

  double device_seconds(const Launch& launch, std::uint32_t rounds) {
    cl_event raw = nullptr;
    enqueue(launch, rounds, &raw);
    const Own<cl_event> event(raw, clReleaseEvent);
    finish();
    const auto time = [&](cl_profiling_info name) {
      return ask<cl_ulong>(clGetEventProfilingInfo, raw, name);
    };
    return static_cast<double>(time(CL_PROFILING_COMMAND_END) - time(CL_PROFILING_COMMAND_START)) /
           1e9;
  }

  // A busy CPU is found before anything is built.
  Own<cl_kernel> kernel(const std::string& name) {
    if (!program_) {
      const char* source = kOpenClKernels;
      program_ = create("take our kernels", clReleaseProgram, clCreateProgramWithSource,
                        device_.context.get(), 1, &source, nullptr);
      check(
          clBuildProgram(program_.get(), 1, &device_.id, plan_.options().c_str(), nullptr, nullptr),
          "build our kernels");
      allocate(kOpenClTileBytes);
    }
    return create("make a kernel", clReleaseKernel, clCreateKernel, program_.get(), name.c_str());
  }

  Own<cl_mem> buffer(cl_mem_flags flags, std::size_t bytes) const {
    return create("allocate memory", clReleaseMemObject, clCreateBuffer, device_.context.get(),
                  flags, bytes, nullptr);
  }

  // Drivers find room for a buffer only when it is used. Until a page is written, a CPU reads the
  // one page of zeros in its place.
  void allocate(std::size_t bytes) {
    const Own<cl_mem> fresh = buffer(CL_MEM_READ_WRITE, bytes);
    const std::vector<char> start(std::min(bytes, kMiB), 1);
    check(clEnqueueWriteBuffer(queue(), fresh.get(), CL_TRUE, 0, start.size(), start.data(), 0,
                               nullptr, nullptr),
          "allocate memory");
    data_ = fresh;
  }

  cl_command_queue queue() const { return device_.queue.get(); }
  void finish() const { check(clFinish(queue()), "finish our work"); }

  void enqueue(const Launch& launch, cl_uint rounds, cl_event* event = nullptr) const {
    cl_kernel kernel = launch.kernel.get();
    cl_mem data = data_.get();
    const auto in_vectors = [&](std::size_t bytes) {
      return static_cast<cl_uint>(bytes / plan_.wide_bytes);
    };
    const std::array<cl_uint, 3> numbers{rounds, std::max(in_vectors(launch.window_bytes), 1U) - 1,
                                         in_vectors(launch.hop_bytes)};
    check(clSetKernelArg(kernel, 0, sizeof(cl_mem), &data), "set an argument");
    for (cl_uint i = 0; i < numbers.size(); ++i) {
      check(clSetKernelArg(kernel, i + 1, sizeof(cl_uint), &numbers[i]), "set an argument");
    }
    const std::size_t lanes = launch.groups * plan_.group;
    check(clEnqueueNDRangeKernel(queue(), kernel, 1, nullptr, &lanes, &plan_.group, 0, nullptr,
                                 event),
          "launch our kernel");
  }

  // One launch does all the rounds.
  Load looping(const std::string& roof, std::size_t amount_for_group, const Launch& launch) const {
    return {roof, static_cast<double>(amount_for_group * launch.groups),
            [this, launch](std::uint32_t rounds) {
              enqueue(launch, rounds);
              finish();
            }};
  }

  Load repeating(const std::string& roof, std::size_t bytes, const auto& enqueue_round) const {
    return {roof, static_cast<double>(bytes), [this, enqueue_round](std::uint32_t rounds) {
              for (std::uint32_t i = 0; i < rounds; ++i) enqueue_round();
              finish();
            }};
  }

  // A round goes once through the whole buffer, and moves each byte `times` times.
  Load streaming(const Own<cl_kernel>& kernel, std::size_t times) const {
    const Launch launch{kernel, plan_.dram_bytes / plan_.stream_bytes, plan_.dram_bytes,
                        plan_.stream_bytes};
    const auto steps = static_cast<cl_uint>(plan_.stream_bytes / plan_.step_bytes());
    return repeating("dram", times * plan_.dram_bytes,
                     [this, launch, steps] { enqueue(launch, steps); });
  }

  void add_copies(std::vector<Load>& loads) {
    const std::size_t bytes = std::min(kCopyBytes, plan_.dram_bytes);
    const auto add = [&](const std::string& roof, auto copy, void* host) {
      loads.push_back(repeating(roof, bytes, [this, copy, bytes, host] {
        check(copy(queue(), data_.get(), CL_TRUE, 0, bytes, host, 0, nullptr, nullptr), "copy");
      }));
    };
    pageable_.assign(bytes, 1);
    add("to_host_pageable", clEnqueueReadBuffer, pageable_.data());
    add("to_device_pageable", clEnqueueWriteBuffer, pageable_.data());
    pinned_ = buffer(CL_MEM_ALLOC_HOST_PTR, bytes);
    cl_int status = CL_SUCCESS;
    void* mapped = clEnqueueMapBuffer(queue(), pinned_.get(), CL_TRUE, CL_MAP_READ | CL_MAP_WRITE,
                                      0, bytes, 0, nullptr, nullptr, &status);
    check(status, "map pinned memory");
    add("to_host", clEnqueueReadBuffer, mapped);
    add("to_device", clEnqueueWriteBuffer, mapped);
  }

  MachineDevice facts_;
  Plan plan_;
  Device device_;
  Own<cl_program> program_;
  Own<cl_mem> data_;
  Own<cl_mem> pinned_;
  std::vector<char> pageable_;
  std::uint32_t short_rounds_ = 0;
};

}  // namespace
}  // namespace warpglass::collect::meter

int main() {
  using namespace warpglass::collect::meter;
  serve({list_devices, [](std::size_t index) {
           return std::make_unique<OpenClDevice>(all_devices().at(index));
         }});
}
