#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "agent/common/handle_table.h"
#include "agent/common/kernel_identity.h"
#include "agent/opencl/driver.h"

namespace warpglass::agent::opencl {

class Kernel {
 public:
  using SetValue = cl_int (*)(cl_kernel, cl_uint, std::size_t, const void*);
  using SetPointer = cl_int (*)(cl_kernel, cl_uint, const void*);

  // The driver's function and what the program gave it. An unset argument has neither function.
  struct Setting {
    SetValue set_value = nullptr;
    SetPointer set_pointer = nullptr;
    cl_uint key = 0;  // The argument's index, or the name of the execution info.
    std::size_t size = 0;
    const void* pointer = nullptr;  // With `set_value`, only whether it is null counts.
    std::string bytes;
    std::uint64_t object = 0;  // The serial of the memory object or sampler that `bytes` named.

    void assign(SetValue function, cl_uint new_key, std::size_t new_size, const void* value);
    // A driver may keep what the original needs of such an object, but its handle is dead.
    bool names_released_object() const;
    cl_int apply_to(cl_kernel kernel) const;
  };

  explicit Kernel(cl_kernel handle);
  Kernel(const Kernel&) = delete;
  Kernel& operator=(const Kernel&) = delete;
  ~Kernel();

  KernelIdentity& identity() const { return *identity_; }
  cl_program program() const { return program_; }

  // Followed only while counting or capturing.
  std::vector<Setting> arguments;
  std::vector<Setting> execution_info;

 private:
  cl_program program_;
  std::shared_ptr<KernelIdentity> identity_;
};

using Kernels = HandleTable<cl_kernel, Kernel>;

}  // namespace warpglass::agent::opencl
