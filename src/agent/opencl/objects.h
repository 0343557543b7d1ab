// The objects that we make for ourselves.
#pragma once

#include <memory>
#include <string>
#include <type_traits>

#include "agent/opencl/driver.h"
#include "base/error.h"

namespace warpglass::agent::opencl {

struct Releaser {
  void operator()(cl_event event) const { driver.clReleaseEvent(event); }
  void operator()(cl_kernel kernel) const { driver.clReleaseKernel(kernel); }
  void operator()(cl_program program) const { driver.clReleaseProgram(program); }
};

template <typename Handle>
using Own = std::unique_ptr<std::remove_pointer_t<Handle>, Releaser>;

// Throws base::Error unless `status` is success. `action` follows "the driver refused to".
inline void check(cl_int status, const char* action) {
  if (status == CL_SUCCESS) return;
  throw base::Error(std::string("the driver refused to ") + action + " (error " +
                    std::to_string(status) + ")");
}

// Empty where the driver does not say.
inline std::optional<cl_int> execution_status(cl_event event) {
  return query<cl_int>(driver.clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS);
}

// Intel's CPU runtime calls a cancelled command complete, but gives it no start.
inline bool never_started(cl_ulong queued_ns, cl_ulong start_ns) {
  return queued_ns != 0 && start_ns == 0;
}

}  // namespace warpglass::agent::opencl
