// What the agent's test programs share: a device, a context, and a kernel that adds 1 to each lane.
#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <CL/cl_ext.h>

#include "../faults/scenario.h"

inline constexpr size_t kLanes = 64;
inline constexpr size_t kBytes = kLanes * sizeof(int);
inline constexpr const char* kBumpSource =
    "kernel void bump(global int* data) { data[get_global_id(0)] += 1; }";

template <typename T>
cl_int set_argument(cl_kernel kernel, cl_uint index, const T& value) {
  return clSetKernelArg(kernel, index, sizeof(T), &value);  // NOLINT(bugprone-sizeof-expression)
}

inline void launch(cl_command_queue queue, cl_kernel kernel, cl_event after = nullptr,
                   cl_event* event = nullptr) {
  MUST(clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &kLanes, &kLanes, after ? 1 : 0,
                              after ? &after : nullptr, event));
}

struct Session {
  cl_platform_id platform = nullptr;
  cl_device_id device = nullptr;
  cl_context context = nullptr;
  cl_command_queue queue = nullptr;

  Session() {
    MUST(clGetPlatformIDs(1, &platform, nullptr));
    MUST(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr));
    context = MUST(clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr));
    queue = make_queue();
  }

  cl_command_queue make_queue(cl_command_queue_properties flags = 0) const {
    return MUST(clCreateCommandQueue(context, device, flags, nullptr));
  }

  cl_program from_source(const char* source) const {
    return MUST(clCreateProgramWithSource(context, 1, &source, nullptr, nullptr));
  }

  static cl_program built(cl_program program, const char* options = "") {
    MUST(clBuildProgram(program, 0, nullptr, options, nullptr, nullptr));
    return program;
  }

  cl_mem zeros() const {
    std::vector<int> data(kLanes);
    return MUST(clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, kBytes, data.data(), nullptr));
  }

  static cl_kernel kernel_on(cl_program program, const char* name, cl_mem buffer) {
    cl_kernel kernel = MUST(clCreateKernel(program, name, nullptr));
    MUST(set_argument(kernel, 0, buffer));
    return kernel;
  }

  cl_kernel bump(cl_mem buffer) const {
    return kernel_on(built(from_source(kBumpSource)), "bump", buffer);
  }

  int sum(cl_mem buffer) const {
    std::vector<int> data(kLanes);
    MUST(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, kBytes, data.data(), 0, nullptr, nullptr));
    int total = 0;
    for (const int value : data) total += value;
    return total;
  }

  template <typename Pointer>
  Pointer extension(const char* name) const {
    return reinterpret_cast<Pointer>(
        MUST(clGetExtensionFunctionAddressForPlatform(platform, name)));
  }
};

inline std::string binary_of(cl_program program) {
  size_t size = 0;
  MUST(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, nullptr));
  std::string binary(size, '\0');
  char* place = binary.data();
  MUST(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof place, &place, nullptr));
  return binary;
}
