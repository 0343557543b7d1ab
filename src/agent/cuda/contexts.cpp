#include "agent/cuda/contexts.h"

#include <atomic>
#include <bit>

#include "agent/common/device_choice.h"
#include "agent/common/spool.h"

namespace warpglass::agent::cuda {
namespace {

std::atomic<std::uint64_t> g_created{0};

// Most programs have one, and their launches then need to ask the driver nothing.
bool has_several_contexts() {
  return g_created.load(std::memory_order_relaxed) > 1;
}

bool is_current(CUcontext context) {
  CUcontext current = nullptr;
  return api().cuCtxGetCurrent(&current) == CUDA_SUCCESS && current == context;
}

}  // namespace

void note_context_created() {
  ++g_created;
}

CUcontext home_of(CUcontext context) {
  if (!has_several_contexts() || api().cuStreamGetGreenCtx == nullptr) return context;
  const CurrentContext current(context);
  CUgreenCtx green = nullptr;
  CUdevice device = 0;
  CUcontext primary = nullptr;
  api().cuStreamGetGreenCtx(CU_STREAM_LEGACY, &green);
  if (green == nullptr || api().cuCtxGetDevice(&device) != CUDA_SUCCESS ||
      api().cuDevicePrimaryCtxRetain(&primary, device) != CUDA_SUCCESS) {
    return context;
  }
  api().cuDevicePrimaryCtxRelease(device);  // The green context keeps it alive.
  return primary;
}

bool is_on_chosen_device(CUcontext context) {
  if (chosen_device().empty()) return true;
  const CurrentContext current(context);
  CUdevice device = 0;
  CUuuid uuid{};
  return api().cuCtxGetDevice(&device) == CUDA_SUCCESS &&
         api().cuDeviceGetUuid_v2(&uuid, device) == CUDA_SUCCESS &&
         is_chosen_device(wire::key_of_gpu(std::bit_cast<wire::Uuid>(uuid)));
}

StreamContexts contexts_of(CUstream stream, const CUpti_CallbackData& call) {
  if (!has_several_contexts() && call.context != nullptr) return {call.context, call.context};
  CUcontext own = nullptr;
  if (api().cuStreamGetCtx(stream, &own) != CUDA_SUCCESS) return {};
  // CUPTI names the home of the current context.
  return {own, own == call.context ? own : home_of(own)};
}

StreamIdentity::StreamIdentity(CUstream stream, CUcontext own)
    : stream_(stream == nullptr ? CU_STREAM_LEGACY : stream),
      context_(own),
      thread_(stream == CU_STREAM_PER_THREAD ? thread_id() : 0) {}

CurrentContext::CurrentContext(CUcontext context)
    : pushed_(!is_current(context) && api().cuCtxPushCurrent(context) == CUDA_SUCCESS) {}

CurrentContext::~CurrentContext() {
  CUcontext popped = nullptr;
  if (pushed_) api().cuCtxPopCurrent(&popped);
}

}  // namespace warpglass::agent::cuda
