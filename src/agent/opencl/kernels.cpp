// Follows each kernel's arguments, so that a twin can be given the same.
#include "agent/opencl/kernels.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <span>

#include "agent/opencl/memory.h"
#include "agent/opencl/programs.h"
#include "agent/opencl/settings.h"
#include "agent/opencl/wrapper.h"

namespace warpglass::agent::opencl {
namespace {

// Past this many, those without a kernel object are forgotten and number their launches anew.
constexpr std::size_t kUsualIdentities = 8192;

struct Identities {
  std::mutex mutex;
  std::map<std::pair<std::uint64_t, std::string>, std::shared_ptr<KernelIdentity>> known;
  std::size_t limit = kUsualIdentities;
};

std::shared_ptr<KernelIdentity> identify(const std::string& name, std::uint64_t code_hash) {
  auto& identities = per_process<Identities>();
  const std::lock_guard lock(identities.mutex);
  if (identities.known.size() >= identities.limit) {
    std::erase_if(identities.known,
                  [](const auto& entry) { return entry.second.use_count() == 1; });
    identities.limit = identities.known.size() + kUsualIdentities;
  }
  std::shared_ptr<KernelIdentity>& identity = identities.known[{code_hash, name}];
  if (!identity) {
    identity = std::make_shared<KernelIdentity>();
    identity->name = name;
    identity->code_hash = code_hash;
  }
  return identity;
}

std::uint64_t code_hash_of(cl_program handle) {
  const Program* program = Programs::find(handle);
  const std::optional<Build> build = program ? program->build_for(nullptr) : std::nullopt;
  return build ? build->recipe->hash : 0;
}

cl_kernel create(Call& /*call*/, auto real, auto... arguments) {
  cl_kernel handle = real(arguments...);
  if (handle != nullptr) Kernels::insert(handle, std::make_unique<Kernel>(handle));
  return handle;
}

cl_int create_all(Call& /*call*/, auto real, cl_program program, cl_uint room, cl_kernel* handles,
                  cl_uint* count) {
  cl_uint own_count = 0;
  if (count == nullptr && handles != nullptr) count = &own_count;
  const cl_int status = real(program, room, handles, count);
  if (status != CL_SUCCESS || handles == nullptr) return status;
  for (cl_kernel handle : std::span(handles, std::min(room, *count))) {
    Kernels::insert(handle, std::make_unique<Kernel>(handle));
  }
  return status;
}

cl_kernel clone(Call& /*call*/, auto real, cl_kernel source_handle, cl_int* status) {
  cl_kernel handle = real(source_handle, status);
  if (handle == nullptr) return nullptr;
  auto kernel = std::make_unique<Kernel>(handle);
  if (const Kernel* source = Kernels::find(source_handle)) {
    kernel->arguments = source->arguments;
    kernel->execution_info = source->execution_info;
  }
  Kernels::insert(handle, std::move(kernel));
  return handle;
}

std::uint64_t object_named_by(const Kernel::Setting& setting) {
  void* handle = nullptr;
  if (setting.pointer == nullptr || setting.size != sizeof handle) return 0;
  std::memcpy(&handle, setting.bytes.data(), sizeof handle);
  return object_serial(handle);
}

// Null where there is nothing to follow.
Kernel::Setting* argument_to_update(cl_kernel handle, cl_uint index, cl_int status) {
  Kernel* kernel = settings().follows_arguments() ? Kernels::find(handle) : nullptr;
  if (kernel == nullptr || index >= kernel->arguments.size()) return nullptr;
  return status == CL_SUCCESS ? &kernel->arguments[index] : nullptr;
}

cl_int set_value(Call& /*call*/, Kernel::SetValue real, cl_kernel handle, cl_uint index,
                 std::size_t size, const void* value) {
  const cl_int status = real(handle, index, size, value);
  if (auto* argument = argument_to_update(handle, index, status)) {
    argument->assign(real, index, size, value);
  }
  return status;
}

cl_int set_pointer(Call& /*call*/, Kernel::SetPointer real, cl_kernel handle, cl_uint index,
                   const void* pointer) {
  const cl_int status = real(handle, index, pointer);
  if (auto* argument = argument_to_update(handle, index, status)) {
    *argument = {.set_pointer = real, .key = index, .pointer = pointer};
  }
  return status;
}

cl_int set_execution_info(Call& /*call*/, Kernel::SetValue real, cl_kernel handle, cl_uint name,
                          std::size_t size, const void* value) {
  const cl_int status = real(handle, name, size, value);
  Kernel* kernel = settings().follows_arguments() ? Kernels::find(handle) : nullptr;
  if (status != CL_SUCCESS || kernel == nullptr) return status;
  std::erase_if(kernel->execution_info, [name](const auto& info) { return info.key == name; });
  kernel->execution_info.emplace_back().assign(real, name, size, value);
  return status;
}

}  // namespace

void Kernel::Setting::assign(SetValue function, cl_uint new_key, std::size_t new_size,
                             const void* value) {
  set_value = function;
  set_pointer = nullptr;
  key = new_key;
  size = new_size;
  pointer = value;
  if (value != nullptr) bytes.assign(static_cast<const char*>(value), size);
  object = object_named_by(*this);
}

bool Kernel::Setting::names_released_object() const {
  return object != 0 && object_named_by(*this) != object;
}

cl_int Kernel::Setting::apply_to(cl_kernel kernel) const {
  if (set_pointer != nullptr) return set_pointer(kernel, key, pointer);
  if (set_value == nullptr) return CL_INVALID_KERNEL_ARGS;
  return set_value(kernel, key, size, pointer == nullptr ? nullptr : bytes.data());
}

Kernel::Kernel(cl_kernel handle)
    : program_(
          query<cl_program>(driver.clGetKernelInfo, handle, CL_KERNEL_PROGRAM).value_or(nullptr)),
      identity_(identify(query_text(driver.clGetKernelInfo, handle, CL_KERNEL_FUNCTION_NAME),
                         code_hash_of(program_))) {
  Programs::retain(program_);
  if (settings().follows_arguments()) {
    arguments.resize(
        query<cl_uint>(driver.clGetKernelInfo, handle, CL_KERNEL_NUM_ARGS).value_or(0));
  }
}

Kernel::~Kernel() {
  Programs::release(program_);
}

void wrap_kernels(cl_icd_dispatch& table) {
  WG_WRAP(table, clCreateKernel, other, create);
  WG_WRAP(table, clCreateKernelsInProgram, other, create_all);
  WG_WRAP(table, clCloneKernel, other, clone);
  WG_WRAP(table, clRetainKernel, other, retain_in<Kernels>);
  WG_WRAP(table, clReleaseKernel, other, release_in<Kernels>);
  WG_WRAP(table, clSetKernelArg, other, set_value);
  WG_WRAP(table, clSetKernelArgSVMPointer, other, set_pointer);
  WG_WRAP(table, clSetKernelExecInfo, other, set_execution_info);
  WG_WRAP_EXTENSION(Kernel::SetPointer, clSetKernelArgMemPointerINTEL, other, set_pointer);
  WG_WRAP_EXTENSION(Kernel::SetPointer, clSetKernelArgSVMPointerARM, other, set_pointer);
  WG_WRAP_EXTENSION(Kernel::SetValue, clSetKernelExecInfoARM, other, set_execution_info);
}

}  // namespace warpglass::agent::opencl
