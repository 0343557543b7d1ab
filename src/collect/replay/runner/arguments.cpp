#include "collect/replay/runner/arguments.h"

#include <algorithm>
#include <cstring>

#include "base/error.h"

namespace warpglass::collect::runner {
namespace {

using Argument = wire::CapturedArgument;
using Memory = wire::CapturedMemory;

constexpr std::array<std::size_t, 3> kOrigin{};

Own<cl_mem> create_part(cl_mem parent, cl_mem_flags access, cl_buffer_region region) {
  return create("make a sub-buffer at offset " + std::to_string(region.origin), clReleaseMemObject,
                clCreateSubBuffer, parent, access, CL_BUFFER_CREATE_TYPE_REGION, &region);
}

// Any aligned word that points into an allocation, or to its end, is taken for a pointer.
void move_pointers(std::string& bytes, const auto& moves, bool backwards) {
  std::uint64_t word = 0;
  for (std::size_t at = 0; !moves.empty() && at + sizeof word <= bytes.size(); at += sizeof word) {
    std::memcpy(&word, &bytes[at], sizeof word);
    for (const auto& move : moves) {
      const std::uint64_t offset = word - (backwards ? move.to : move.from);
      if (offset > move.bytes) continue;
      const std::uint64_t moved = (backwards ? move.from : move.to) + offset;
      std::memcpy(&bytes[at], &moved, sizeof moved);
      if (offset < move.bytes) break;  // One allocation's end may be the next one's start.
    }
  }
}

// The driver would take a value for a handle, and crash.
void require_same_kind(cl_kernel kernel, cl_uint index, const Argument& argument) {
  const auto space =
      ask<cl_uint>(clGetKernelArgInfo, kernel, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER);
  const bool takes_memory =
      space == CL_KERNEL_ARG_ADDRESS_GLOBAL || space == CL_KERNEL_ARG_ADDRESS_CONSTANT;
  const std::string name = "argument " + std::to_string(index);
  if (takes_memory && argument.value.find_first_not_of('\0') != std::string::npos) {
    throw base::Error(name + " takes memory, but the capture has a plain value for it",
                      "keep the kernel's arguments as they were");
  }
  if (space == CL_KERNEL_ARG_ADDRESS_PRIVATE && argument.kind == Argument::Kind::memory) {
    throw base::Error(name + " takes a plain value, but the capture has memory for it",
                      "keep the kernel's arguments as they were");
  }
}

}  // namespace

Arguments::Arguments(const Device& device, const wire::CapturedLaunch& launch, Contents inputs)
    : device_(device), launch_(launch), inputs_(std::move(inputs)), places_(launch.memory.size()) {
  create_buffers();
  for (std::size_t i = 0; i < places_.size(); ++i) {
    const Memory& memory = launch.memory[i];
    if (memory.image) places_[i].object = create_image(memory, *memory.image);
    if (memory.kind == Memory::Kind::svm) places_[i] = create_svm(memory);
  }
  for (std::string& bytes : inputs_) bytes = relocated(std::move(bytes));
}

// Parts of one buffer get a common parent only where they overlap, as this device may not allow
// their offsets.
void Arguments::create_buffers() {
  const std::vector<Memory>& all = launch_.memory;
  std::vector<std::size_t> order;
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (all[i].kind == Memory::Kind::buffer) order.push_back(i);
  }
  std::sort(order.begin(), order.end(), [&](std::size_t a, std::size_t b) {
    return std::tie(all[a].allocation, all[a].offset) < std::tie(all[b].allocation, all[b].offset);
  });
  for (auto first = order.begin(); first != order.end();) {
    std::uint64_t end = all[*first].offset + 1;
    auto next = first;
    for (; next != order.end() && all[*next].allocation == all[*first].allocation &&
           all[*next].offset < end;
         ++next) {
      end = std::max(end, all[*next].offset + all[*next].bytes);
    }
    create_overlapping({first, next}, end);
    first = next;
  }
}

void Arguments::create_overlapping(const std::vector<std::size_t>& indices, std::uint64_t end) {
  const Memory& first = launch_.memory[indices[0]];
  if (indices.size() == 1) {
    places_[indices[0]].object = create_buffer(first.access, first.bytes);
    return;
  }
  const Own<cl_mem> parent = create_buffer(CL_MEM_READ_WRITE, end - first.offset);
  others_.push_back(parent);
  for (const std::size_t index : indices) {
    const Memory& memory = launch_.memory[index];
    const cl_buffer_region region{memory.offset - first.offset, memory.bytes};
    const bool is_whole = memory.bytes == end - first.offset;
    places_[index] = {
        .object = is_whole ? parent : create_part(parent.get(), memory.access, region),
        .parent = parent.get(),
        .offset = region.origin};
  }
}

Own<cl_mem> Arguments::create_buffer(cl_mem_flags access, std::size_t bytes) const {
  return create("allocate " + std::to_string(bytes) + " bytes", clReleaseMemObject, clCreateBuffer,
                device_.context.get(), access, bytes, nullptr);
}

Own<cl_mem> Arguments::create_image(const Memory& memory, const wire::CapturedImage& image) {
  const cl_image_format format{image.channel_order, image.channel_type};
  cl_image_desc shape{.image_type = image.type, .image_width = image.width};
  if (image.type == CL_MEM_OBJECT_IMAGE1D_ARRAY) {
    shape.image_array_size = image.height;
  } else if (image.type == CL_MEM_OBJECT_IMAGE1D_BUFFER) {
    shape.buffer = static_cast<cl_mem>(
        others_.emplace_back(create_buffer(CL_MEM_READ_WRITE, memory.bytes)).get());
  } else if (image.type != CL_MEM_OBJECT_IMAGE1D) {
    shape.image_height = image.height;
  }
  if (image.type == CL_MEM_OBJECT_IMAGE2D_ARRAY) shape.image_array_size = image.depth;
  if (image.type == CL_MEM_OBJECT_IMAGE3D) shape.image_depth = image.depth;
  Own<cl_mem> object = create("make an image", clReleaseMemObject, clCreateImage,
                              device_.context.get(), memory.access, &format, &shape, nullptr);
  const auto pixel = ask<std::size_t>(clGetImageInfo, object.get(), CL_IMAGE_ELEMENT_SIZE);
  if (pixel * image.width * image.height * image.depth != memory.bytes) {
    throw base::Error("an image has another size on this device than in the capture");
  }
  return object;
}

// Where the device has no shared virtual memory, a buffer will do until pointers are stored.
Arguments::Place Arguments::create_svm(const Memory& memory) {
  cl_context context = device_.context.get();
  const bool has_svm =
      ask<cl_bitfield>(clGetDeviceInfo, device_.id, CL_DEVICE_SVM_CAPABILITIES) != 0;
  void* pointer = has_svm ? clSVMAlloc(context, CL_MEM_READ_WRITE, memory.bytes, 0) : nullptr;
  moves_.push_back({memory.offset, reinterpret_cast<std::uintptr_t>(pointer), memory.bytes});
  if (pointer == nullptr) return {create_buffer(CL_MEM_READ_WRITE, memory.bytes)};
  return {.pointer = {pointer, [context](void* freed) { clSVMFree(context, freed); }}};
}

std::string Arguments::relocated(std::string bytes) const {
  if (std::all_of(moves_.begin(), moves_.end(), [](const Move& move) { return move.to != 0; })) {
    move_pointers(bytes, moves_, false);
    return bytes;
  }
  std::string moved = bytes;
  move_pointers(moved, moves_, false);
  if (moved == bytes) return bytes;
  throw base::Error("its memory holds pointers, and this device has no shared virtual memory",
                    "choose another with --device");
}

void Arguments::give_to(cl_kernel kernel) {
  const auto count = ask<cl_uint>(clGetKernelInfo, kernel, CL_KERNEL_NUM_ARGS);
  if (count != launch_.arguments.size()) {
    throw base::Error("it takes " + std::to_string(count) + " arguments, but the capture has " +
                          std::to_string(launch_.arguments.size()),
                      "keep the kernel's arguments as they were");
  }
  for (cl_uint i = 0; i < count; ++i) {
    require_same_kind(kernel, i, launch_.arguments[i]);
    check(set(kernel, i, launch_.arguments[i]), "set argument " + std::to_string(i));
  }
  std::vector<void*> pointers;
  for (const Place& place : places_) {
    if (place.pointer) pointers.push_back(place.pointer.get());
  }
  if (pointers.empty()) return;
  check(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, pointers.size() * sizeof(void*),
                            pointers.data()),
        "let it use shared virtual memory");
}

cl_int Arguments::set(cl_kernel kernel, cl_uint index, const Argument& argument) {
  const auto set_handle = [&](const void* handle) {
    return clSetKernelArg(kernel, index, sizeof handle, &handle);
  };
  if (argument.kind == Argument::Kind::value) {
    return clSetKernelArg(kernel, index, argument.value.size(), relocated(argument.value).data());
  }
  if (argument.kind == Argument::Kind::empty) {
    return clSetKernelArg(kernel, index, argument.size, nullptr);
  }
  if (argument.kind == Argument::Kind::sampler) {
    const auto& [normalized, addressing, filter] = argument.sampler;
    others_.push_back(create("make a sampler", clReleaseSampler, clCreateSampler,
                             device_.context.get(), normalized, addressing, filter));
    return set_handle(others_.back().get());
  }
  const Place& place = places_[argument.memory];
  if (place.pointer) {
    return clSetKernelArgSVMPointer(kernel, index,
                                    static_cast<char*>(place.pointer.get()) + argument.offset);
  }
  if (argument.offset == 0) return set_handle(place.object.get());
  const std::uint64_t rest = launch_.memory[argument.memory].bytes - argument.offset;
  others_.push_back(create_part(place.object.get(), CL_MEM_READ_WRITE, {argument.offset, rest}));
  return set_handle(others_.back().get());
}

void Arguments::transfer(std::size_t index, char* bytes, bool is_write) const {
  cl_command_queue queue = device_.queue.get();
  const Memory& memory = launch_.memory[index];
  const Place& place = places_[index];
  cl_mem object = place.parent != nullptr ? place.parent : place.object.get();
  void* pointer = place.pointer.get();
  const auto either = [is_write](auto put, auto get, auto... arguments) {
    return is_write ? put(arguments..., 0, nullptr, nullptr)
                    : get(arguments..., 0, nullptr, nullptr);
  };
  cl_int status = CL_SUCCESS;
  if (pointer != nullptr) {
    status = clEnqueueSVMMemcpy(queue, CL_TRUE, is_write ? pointer : bytes,
                                is_write ? bytes : pointer, memory.bytes, 0, nullptr, nullptr);
  } else if (memory.image) {
    status = either(clEnqueueWriteImage, clEnqueueReadImage, queue, object, CL_TRUE, kOrigin.data(),
                    memory.image->region().data(), 0, 0, bytes);
  } else {
    status = either(clEnqueueWriteBuffer, clEnqueueReadBuffer, queue, object, CL_TRUE, place.offset,
                    memory.bytes, bytes);
  }
  check(status, is_write ? "write its inputs" : "read its outputs");
}

void Arguments::restore_inputs() const {
  for (std::size_t i = 0; i < inputs_.size(); ++i) {
    transfer(i, const_cast<char*>(inputs_[i].data()), true);
  }
  check(clFinish(device_.queue.get()), "write its inputs");
}

Contents Arguments::read() const {
  std::vector<Move> made = moves_;
  std::erase_if(made, [](const Move& move) { return move.to == 0; });
  Contents contents;
  for (std::size_t i = 0; i < inputs_.size(); ++i) {
    transfer(i, contents.emplace_back(inputs_[i].size(), '\0').data(), false);
    move_pointers(contents.back(), made, true);
  }
  return contents;
}

}  // namespace warpglass::collect::runner
