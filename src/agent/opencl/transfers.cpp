// Every command but a launch: copies, fills, maps, migrations and markers.
#include <span>

#include "agent/opencl/memory.h"
#include "agent/opencl/queues.h"
#include "agent/opencl/wrapper.h"

// Wraps an enqueue. Its describer runs only after the driver has accepted the arguments, and gets
// those between the queue and the wait list.
#define WG_COMMAND(function, ...) WG_WRAP(table, function, enqueue, Enqueue{__VA_ARGS__})
#define WG_EXTENSION_COMMAND(function, ...) \
  WG_WRAP_EXTENSION(function##_fn, function, enqueue, Enqueue{__VA_ARGS__})

namespace warpglass::agent::opencl {
namespace {

using enum wire::CommandKind;
using std::size_t;

struct Work {
  wire::CommandKind kind = other;
  std::uint64_t bytes = 0;
  cl_bool blocking = CL_FALSE;
  wire::CopyEnds ends;
};

void track(Call& call, cl_command_queue queue, const Events& events, const Work& work,
           cl_event event) {
  call.set_blocking(work.blocking != CL_FALSE);
  track_command(call, queue, events, {.bytes = work.bytes, .kind = work.kind}, event, nullptr, {},
                work.ends);
}

template <typename Describer>
struct Enqueue {
  Describer describe;

  auto operator()(Call& call, auto real, cl_command_queue queue, auto... rest) const {
    // A map returns its pointer, so its error code follows the event.
    constexpr bool kIsMap = std::is_pointer_v<decltype(real(queue, rest...))>;
    constexpr size_t kEvent = sizeof...(rest) - (kIsMap ? 2 : 1);
    std::tuple arguments(rest...);
    cl_event event = nullptr;
    const Events events{std::get<kEvent - 2>(arguments), std::get<kEvent - 1>(arguments),
                        std::exchange(std::get<kEvent>(arguments), &event)};
    const auto result = std::apply([&](auto... ours) { return real(queue, ours...); }, arguments);

    bool accepted = false;
    if constexpr (kIsMap) {
      accepted = *std::get<kEvent + 1>(arguments) == CL_SUCCESS;
    } else {
      accepted = result == CL_SUCCESS;
    }
    if (accepted) {
      const Work work = describe(rest...);
      if constexpr (kIsMap) note_mapping(result, work.bytes);
      track(call, queue, events, work, event);
    } else {
      events.hand_over_after_failure(event);
    }
    return result;
  }
};

template <typename Describer>
Enqueue(Describer) -> Enqueue<Describer>;

std::uint64_t volume(const size_t* region) {
  return region == nullptr ? 0 : std::uint64_t{region[0]} * region[1] * region[2];
}

std::uint64_t image_bytes(cl_mem image, const size_t* region) {
  return volume(region) *
         query<size_t>(driver.clGetImageInfo, image, CL_IMAGE_ELEMENT_SIZE).value_or(0);
}

std::uint64_t place_of(const void* handle_or_address, size_t offset = 0) {
  return reinterpret_cast<std::uintptr_t>(handle_or_address) + offset;
}

// A corner has no byte offset of its own, but any number will do that tells corners apart.
size_t offset_of(const size_t* corner) {
  return corner == nullptr ? 0 : corner[0] + (corner[1] << 24) + (corner[2] << 44);
}

wire::CopyEnds ends_of(wire::CommandKind kind, std::uint64_t on_device, std::uint64_t on_host) {
  return kind == copy_to_host ? wire::CopyEnds{on_device, on_host}
                              : wire::CopyEnds{on_host, on_device};
}

template <wire::CommandKind kKind>
constexpr auto kBufferCopy =
    [](cl_mem buffer, cl_bool blocking, size_t offset, size_t bytes, const void* host, auto...) {
      return Work{kKind, bytes, blocking, ends_of(kKind, place_of(buffer, offset), place_of(host))};
    };
template <wire::CommandKind kKind>
constexpr auto kRectangleCopy = [](cl_mem buffer, cl_bool blocking, const size_t* corner,
                                   const size_t* host_corner, const size_t* region, size_t, size_t,
                                   size_t, size_t, const void* host, auto...) {
  return Work{
      kKind, volume(region), blocking,
      ends_of(kKind, place_of(buffer, offset_of(corner)), place_of(host, offset_of(host_corner)))};
};
template <wire::CommandKind kKind>
constexpr auto kImageCopy = [](cl_mem image, cl_bool blocking, const size_t* corner,
                               const size_t* region, size_t, size_t, const void* host, auto...) {
  return Work{kKind, image_bytes(image, region), blocking,
              ends_of(kKind, place_of(image, offset_of(corner)), place_of(host))};
};
constexpr auto kPointerCopy = [](cl_bool blocking, void* to, const void* from, size_t bytes,
                                 auto...) {
  const wire::CopyEnds ends{place_of(from), place_of(to)};
  if (is_device_pointer(to)) {
    return Work{is_device_pointer(from) ? copy_on_device : copy_to_device, bytes, blocking, ends};
  }
  return Work{is_device_pointer(from) ? copy_to_host : copy_on_host, bytes, blocking, ends};
};
constexpr auto kPointerFill = [](void*, const void*, size_t, size_t bytes, auto...) {
  return Work{fill, bytes};
};
constexpr auto kNoData = [](auto...) { return Work{}; };

void wrap_buffer_commands(cl_icd_dispatch& table) {
  WG_COMMAND(clEnqueueReadBuffer, kBufferCopy<copy_to_host>);
  WG_COMMAND(clEnqueueWriteBuffer, kBufferCopy<copy_to_device>);
  WG_COMMAND(clEnqueueReadBufferRect, kRectangleCopy<copy_to_host>);
  WG_COMMAND(clEnqueueWriteBufferRect, kRectangleCopy<copy_to_device>);
  WG_COMMAND(clEnqueueCopyBuffer, [](cl_mem from, cl_mem to, size_t from_offset, size_t to_offset,
                                     size_t bytes, auto...) {
    return Work{
        copy_on_device, bytes, CL_FALSE, {place_of(from, from_offset), place_of(to, to_offset)}};
  });
  WG_COMMAND(clEnqueueCopyBufferRect,
             [](cl_mem, cl_mem, const size_t*, const size_t*, const size_t* region, auto...) {
               return Work{copy_on_device, volume(region)};
             });
  WG_COMMAND(clEnqueueFillBuffer, [](cl_mem, const void*, size_t, size_t, size_t bytes, auto...) {
    return Work{fill, bytes};
  });
  WG_COMMAND(clEnqueueMapBuffer,
             [](cl_mem, cl_bool blocking, cl_map_flags, size_t, size_t bytes, auto...) {
               return Work{map, bytes, blocking};
             });
  WG_COMMAND(clEnqueueUnmapMemObject, [](cl_mem, void* pointer, auto...) {
    return Work{unmap, end_mapping(pointer)};
  });
  WG_COMMAND(clEnqueueMigrateMemObjects, [](cl_uint count, const cl_mem* objects, auto...) {
    Work work{migrate};
    for (cl_mem memory : std::span(objects, count)) work.bytes += memory_size(memory);
    return work;
  });
}

void wrap_image_commands(cl_icd_dispatch& table) {
  WG_COMMAND(clEnqueueReadImage, kImageCopy<copy_to_host>);
  WG_COMMAND(clEnqueueWriteImage, kImageCopy<copy_to_device>);
  WG_COMMAND(clEnqueueCopyImage,
             [](cl_mem image, cl_mem, const size_t*, const size_t*, const size_t* region, auto...) {
               return Work{copy_on_device, image_bytes(image, region)};
             });
  WG_COMMAND(clEnqueueCopyImageToBuffer,
             [](cl_mem image, cl_mem, const size_t*, const size_t* region, auto...) {
               return Work{copy_on_device, image_bytes(image, region)};
             });
  WG_COMMAND(clEnqueueCopyBufferToImage,
             [](cl_mem, cl_mem image, size_t, const size_t*, const size_t* region, auto...) {
               return Work{copy_on_device, image_bytes(image, region)};
             });
  WG_COMMAND(clEnqueueFillImage,
             [](cl_mem image, const void*, const size_t*, const size_t* region, auto...) {
               return Work{fill, image_bytes(image, region)};
             });
  WG_COMMAND(clEnqueueMapImage, [](cl_mem image, cl_bool blocking, cl_map_flags, const size_t*,
                                   const size_t* region, auto...) {
    return Work{map, image_bytes(image, region), blocking};
  });
}

// Once it is enqueued, the command may free the pointers for another thread to get.
cl_int free_svm(Call& call, auto real, cl_command_queue queue, cl_uint count, void** pointers,
                auto... rest) {
  if (pointers != nullptr) {
    for (void* pointer : std::span(pointers, count)) forget_allocation(pointer);
  }
  return Enqueue{kNoData}(call, real, queue, count, pointers, rest...);
}

void wrap_pointer_commands(cl_icd_dispatch& table) {
  WG_COMMAND(clEnqueueSVMMemcpy, kPointerCopy);
  WG_COMMAND(clEnqueueSVMMemFill, kPointerFill);
  WG_COMMAND(clEnqueueSVMMap,
             [](cl_bool blocking, cl_map_flags, void* pointer, size_t bytes, auto...) {
               note_mapping(pointer, bytes);
               return Work{map, bytes, blocking};
             });
  WG_COMMAND(clEnqueueSVMUnmap, [](void* pointer, auto...) {
    return Work{unmap, end_mapping(pointer)};
  });
  WG_COMMAND(clEnqueueSVMMigrateMem,
             [](cl_uint count, const void** pointers, const size_t* sizes, auto...) {
               Work work{migrate};
               for (cl_uint i = 0; i < count; ++i) {
                 const bool whole = sizes == nullptr || sizes[i] == 0;
                 work.bytes += whole ? allocation_size(pointers[i]) : sizes[i];
               }
               return work;
             });
  WG_WRAP(table, clEnqueueSVMFree, enqueue, free_svm);

  WG_EXTENSION_COMMAND(clEnqueueMemcpyINTEL, kPointerCopy);
  WG_EXTENSION_COMMAND(clEnqueueMemFillINTEL, kPointerFill);
  WG_EXTENSION_COMMAND(clEnqueueMemsetINTEL, [](void*, cl_int, size_t bytes, auto...) {
    return Work{fill, bytes};
  });
  WG_EXTENSION_COMMAND(clEnqueueMigrateMemINTEL, [](const void*, size_t bytes, auto...) {
    return Work{migrate, bytes};
  });
  WG_EXTENSION_COMMAND(clEnqueueMemAdviseINTEL, kNoData);
}

// Without an event this call is an error, so we cannot add ours.
cl_int enqueue_marker(Call& call, auto real, cl_command_queue queue, cl_event* wanted) {
  if (wanted == nullptr) return real(queue, wanted);
  cl_event event = nullptr;
  const cl_int status = real(queue, &event);
  if (status == CL_SUCCESS) track(call, queue, {0, nullptr, wanted}, Work{}, event);
  return status;
}

cl_int enqueue_wait(Call& /*call*/, auto real, cl_command_queue handle, auto... events) {
  if (Queue* queue = Queue::find(handle)) queue->note_wait_list();
  return real(handle, events...);
}

cl_int enqueue_command_buffer(Call& /*call*/, auto real, auto... arguments) {
  record_notice("the commands inside OpenCL command buffers are neither timed nor counted",
                "enqueue them one by one");
  return real(arguments...);
}

void wrap_other_commands(cl_icd_dispatch& table) {
  WG_COMMAND(clEnqueueNativeKernel, kNoData);
  WG_COMMAND(clEnqueueMarkerWithWaitList, kNoData);
  WG_COMMAND(clEnqueueBarrierWithWaitList, kNoData);
  WG_COMMAND(clEnqueueAcquireGLObjects, kNoData);
  WG_COMMAND(clEnqueueReleaseGLObjects, kNoData);
  WG_COMMAND(clEnqueueAcquireEGLObjectsKHR, kNoData);
  WG_COMMAND(clEnqueueReleaseEGLObjectsKHR, kNoData);
  WG_WRAP(table, clEnqueueMarker, enqueue, enqueue_marker);
  WG_WRAP(table, clEnqueueBarrier, enqueue, pass_on);
  WG_WRAP(table, clEnqueueWaitForEvents, enqueue, enqueue_wait);
  using EnqueueCommandBuffer =
      cl_int (*)(cl_uint, cl_command_queue*, void*, cl_uint, const cl_event*, cl_event*);
  WG_WRAP_EXTENSION(EnqueueCommandBuffer, clEnqueueCommandBufferKHR, enqueue,
                    enqueue_command_buffer);
}

}  // namespace

void wrap_transfers(cl_icd_dispatch& table) {
  wrap_buffer_commands(table);
  wrap_image_commands(table);
  wrap_pointer_commands(table);
  wrap_other_commands(table);
}

}  // namespace warpglass::agent::opencl
