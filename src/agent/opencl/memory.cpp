#include "agent/opencl/memory.h"

#include <atomic>
#include <map>
#include <mutex>
#include <shared_mutex>
#include <unordered_map>

#include "agent/common/handle_table.h"
#include "agent/opencl/settings.h"
#include "agent/opencl/wrapper.h"

namespace warpglass::agent::opencl {
namespace {

// A program may release a buffer that is still mapped, so old mappings are forgotten.
constexpr std::size_t kMostMappings = 65536;

struct Allocations {
  std::shared_mutex mutex;
  std::map<std::uintptr_t, std::uint64_t> sizes;
};

struct Mappings {
  std::mutex mutex;
  std::unordered_multimap<const void*, std::uint64_t> sizes;
};

std::uintptr_t address(const void* pointer) {
  return reinterpret_cast<std::uintptr_t>(pointer);
}

// Memory objects and samplers, each with its serial number.
using Objects = HandleTable<void*, std::uint64_t>;
std::atomic<std::uint64_t> g_last_serial{0};

auto create_object(Call& /*call*/, auto real, auto... arguments) {
  auto* handle = real(arguments...);
  if (handle != nullptr && settings().follows_arguments()) {
    constexpr bool kIsSampler = std::is_same_v<decltype(handle), cl_sampler>;
    Objects::insert(handle, std::make_unique<std::uint64_t>((g_last_serial += 2) + kIsSampler));
  }
  return handle;
}

cl_mem create_memory(Call& call, auto real, auto... arguments) {
  cl_mem memory = create_object(call, real, arguments...);
  if (memory != nullptr) call.set_bytes(memory_size(memory));
  return memory;
}

void* note_allocation(Call& call, void* pointer, std::size_t bytes) {
  if (pointer == nullptr) return nullptr;
  call.set_bytes(bytes);
  auto& allocations = per_process<Allocations>();
  const std::lock_guard lock(allocations.mutex);
  allocations.sizes[address(pointer)] = bytes;
  return pointer;
}

void* allocate_svm(Call& call, auto real, cl_context context, cl_svm_mem_flags flags,
                   std::size_t bytes, cl_uint alignment) {
  return note_allocation(call, real(context, flags, bytes, alignment), bytes);
}

void* allocate_unified(Call& call, auto real, cl_context context, cl_device_id device,
                       const cl_ulong* properties, std::size_t bytes, auto... rest) {
  return note_allocation(call, real(context, device, properties, bytes, rest...), bytes);
}

void* allocate_on_host(Call& call, auto real, cl_context context, const cl_ulong* properties,
                       std::size_t bytes, auto... rest) {
  void* pointer = real(context, properties, bytes, rest...);
  if (pointer != nullptr) call.set_bytes(bytes);
  return pointer;
}

auto free_pointer(Call& /*call*/, auto real, cl_context context, void* pointer) {
  forget_allocation(pointer);
  return real(context, pointer);
}

}  // namespace

std::uint64_t memory_size(cl_mem memory) {
  return query<std::size_t>(driver.clGetMemObjectInfo, memory, CL_MEM_SIZE).value_or(0);
}

std::uint64_t object_serial(void* handle) {
  const std::uint64_t* serial = Objects::find(handle);
  return serial == nullptr ? 0 : *serial;
}

Allocation allocation_around(const void* pointer) {
  auto& allocations = per_process<Allocations>();
  const std::shared_lock lock(allocations.mutex);
  const auto above = allocations.sizes.upper_bound(address(pointer));
  if (above == allocations.sizes.begin()) return {};
  const auto& [start, bytes] = *std::prev(above);
  if (address(pointer) - start >= bytes) return {};
  return {reinterpret_cast<const void*>(start), bytes};
}

bool is_device_pointer(const void* pointer) {
  return allocation_around(pointer).bytes != 0;
}

std::uint64_t allocation_size(const void* pointer) {
  auto& allocations = per_process<Allocations>();
  const std::shared_lock lock(allocations.mutex);
  const auto found = allocations.sizes.find(address(pointer));
  return found == allocations.sizes.end() ? 0 : found->second;
}

void forget_allocation(const void* pointer) {
  auto& allocations = per_process<Allocations>();
  const std::lock_guard lock(allocations.mutex);
  allocations.sizes.erase(address(pointer));
}

void note_mapping(const void* pointer, std::uint64_t bytes) {
  auto& mappings = per_process<Mappings>();
  const std::lock_guard lock(mappings.mutex);
  if (mappings.sizes.size() == kMostMappings) mappings.sizes.clear();
  mappings.sizes.emplace(pointer, bytes);
}

std::uint64_t end_mapping(const void* pointer) {
  auto& mappings = per_process<Mappings>();
  const std::lock_guard lock(mappings.mutex);
  const auto mapping = mappings.sizes.extract(pointer);
  return mapping ? mapping.mapped() : 0;
}

void wrap_memory(cl_icd_dispatch& table) {
  WG_WRAP(table, clCreateBuffer, allocate, create_memory);
  WG_WRAP(table, clCreateBufferWithProperties, allocate, create_memory);
  WG_WRAP(table, clCreateImage, allocate, create_memory);
  WG_WRAP(table, clCreateImage2D, allocate, create_memory);
  WG_WRAP(table, clCreateImage3D, allocate, create_memory);
  WG_WRAP(table, clCreateImageWithProperties, allocate, create_memory);
  WG_WRAP(table, clCreatePipe, allocate, create_memory);
  WG_WRAP(table, clCreateSubBuffer, other, create_object);
  WG_WRAP(table, clCreateFromGLBuffer, other, create_object);
  WG_WRAP(table, clCreateFromGLTexture, other, create_object);
  WG_WRAP(table, clCreateFromGLTexture2D, other, create_object);
  WG_WRAP(table, clCreateFromGLTexture3D, other, create_object);
  WG_WRAP(table, clCreateFromGLRenderbuffer, other, create_object);
  WG_WRAP(table, clCreateFromEGLImageKHR, other, create_object);
  WG_WRAP(table, clCreateSampler, other, create_object);
  WG_WRAP(table, clCreateSamplerWithProperties, other, create_object);
  WG_WRAP(table, clRetainMemObject, other, retain_in<Objects>);
  WG_WRAP(table, clReleaseMemObject, other, release_in<Objects>);
  WG_WRAP(table, clRetainSampler, other, retain_in<Objects>);
  WG_WRAP(table, clReleaseSampler, other, release_in<Objects>);
  WG_WRAP(table, clSVMAlloc, allocate, allocate_svm);
  WG_WRAP(table, clSVMFree, other, free_pointer);

  WG_WRAP_EXTENSION(clHostMemAllocINTEL_fn, clHostMemAllocINTEL, allocate, allocate_on_host);
  WG_WRAP_EXTENSION(clDeviceMemAllocINTEL_fn, clDeviceMemAllocINTEL, allocate, allocate_unified);
  WG_WRAP_EXTENSION(clSharedMemAllocINTEL_fn, clSharedMemAllocINTEL, allocate, allocate_unified);
  WG_WRAP_EXTENSION(clMemFreeINTEL_fn, clMemFreeINTEL, other, free_pointer);
  WG_WRAP_EXTENSION(clMemBlockingFreeINTEL_fn, clMemBlockingFreeINTEL, wait, free_pointer);
}

}  // namespace warpglass::agent::opencl
