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

bool switch_each(CUpti_CallbackDomain domain, Libraries::EnableCall enable_call, bool on) {
  if (enable_call == nullptr) return false;
  bool any = false;
  // Each function has an id for each of its versions.
  for (CUpti_CallbackId id = 1; id < kIds; ++id) {
    const char* name = nullptr;
    if (api().cuptiGetCallbackName(domain, id, &name) != CUPTI_SUCCESS || name == nullptr) continue;
    if (std::ranges::count(kTrivialCalls, plain_call_name(name)) > 0) continue;
    any = enable_call(id, on ? 1 : 0) == CUPTI_SUCCESS || any;
  }
  return any;
}

}  // namespace

bool switch_calls(CUpti_ActivityKind kind, bool on) {
  if (kind == CUPTI_ACTIVITY_KIND_RUNTIME) {
    return switch_each(CUPTI_CB_DOMAIN_RUNTIME_API, api().enable_runtime_call, on);
  }
  return kind == CUPTI_ACTIVITY_KIND_DRIVER &&
         switch_each(CUPTI_CB_DOMAIN_DRIVER_API, api().enable_driver_call, on);
}

}  // namespace warpglass::agent::cuda
