#include "agent/cuda/recorded_calls.h"

#include <algorithm>
#include <array>
#include <string_view>

#include "agent/cuda/api_names.h"

namespace warpglass::agent::cuda {
namespace {

constexpr std::array kTrivialCalls = std::to_array<std::string_view>({"cuCtxGetApiVersion",
                                                                      "cuCtxGetCurrent",
                                                                      "cuCtxGetDevice",
                                                                      "cuCtxGetLimit",
                                                                      "cuCtxSetCurrent",
                                                                      "cuDeviceGet",
                                                                      "cuDevicePrimaryCtxGetState",
                                                                      "cuDriverGetVersion",
                                                                      "cuGetErrorName",
                                                                      "cuGetErrorString",
                                                                      "cuKernelGetName",
                                                                      "cuStreamGetCaptureInfo",
                                                                      "cuStreamIsCapturing",
                                                                      "cudaGetDevice",
                                                                      "cudaGetErrorName",
                                                                      "cudaGetErrorString",
                                                                      "cudaGetLastError",
                                                                      "cudaPeekAtLastError",
                                                                      "cudaStreamGetCaptureInfo",
                                                                      "cudaStreamIsCapturing"});

// The program's CUPTI may know more calls than our headers do.
constexpr CUpti_CallbackId kIds = 2048;

bool g_by_whole_kinds = false;

bool switch_each(CUpti_ActivityKind kind, bool trivial, bool on) {
  const bool is_runtime = kind == CUPTI_ACTIVITY_KIND_RUNTIME;
  if (!is_runtime && kind != CUPTI_ACTIVITY_KIND_DRIVER) return false;
  const auto domain = is_runtime ? CUPTI_CB_DOMAIN_RUNTIME_API : CUPTI_CB_DOMAIN_DRIVER_API;
  const auto enable_call = is_runtime ? api().enable_runtime_call : api().enable_driver_call;
  if (enable_call == nullptr) return false;
  bool any = false;
  // Each function has an id for each of its versions.
  for (CUpti_CallbackId id = 1; id < kIds; ++id) {
    const char* name = nullptr;
    if (api().cuptiGetCallbackName(domain, id, &name) != CUPTI_SUCCESS || name == nullptr) continue;
    if ((std::ranges::count(kTrivialCalls, plain_call_name(name)) > 0) != trivial) continue;
    any = enable_call(id, on ? 1 : 0) == CUPTI_SUCCESS || any;
  }
  return any;
}

}  // namespace

CUptiResult switch_kind(CUpti_ActivityKind kind, bool on) {
  if (!g_by_whole_kinds && switch_each(kind, false, on)) return CUPTI_SUCCESS;
  if (!on) return api().cuptiActivityDisable(kind);
  const CUptiResult result = api().cuptiActivityEnable(kind);
  switch_each(kind, true, false);
  return result;
}

void switch_whole_kinds_from_now() {
  g_by_whole_kinds = true;
}

}  // namespace warpglass::agent::cuda
