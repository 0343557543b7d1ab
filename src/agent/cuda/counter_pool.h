// Counter buffers for twins, from a bounded amount of memory in each context.
#pragma once

#include <cstddef>
#include <vector>

#include "agent/common/buffer_parts.h"
#include "agent/cuda/libraries.h"

namespace warpglass::agent::cuda {

inline constexpr std::size_t kLargestCounterBuffer = std::size_t{60} << 20;

// The counters of one launch, or of all in a graph's replay.
struct CounterBuffer {
  CUcontext context = nullptr;
  CUdeviceptr address = 0;
  std::size_t bytes = 0;
};

// A buffer that is zero for the next work on `stream`. Throws base::Error if none is free.
CounterBuffer take_counter_buffer(CUcontext context, CUstream stream, std::size_t bytes);

// From now on a stream may be waiting for the thread that launches. The driver's queue must not
// fill up with our commands meanwhile, so only a few buffers are lent at once.
void note_stream_may_wait();
// Throws base::Error if no more may be lent. Call it before any command that precedes a buffer's.
void require_room_in_queues(CUcontext context);

// Chains the copy home behind the launches; `harvest_counters` then records their parts.
void return_counter_buffer(const CounterBuffer& buffer, CUstream stream,
                           std::vector<BufferPart> parts);

// Records the counts that have come home. It calls no driver function, so any thread may run it at
// any time.
void harvest_counters();

void forget_counter_pool(CUcontext context);

}  // namespace warpglass::agent::cuda
