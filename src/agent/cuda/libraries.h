// The driver and CUPTI, found at run time so that one agent serves CUDA 12 and 13.
#pragma once

#include <cupti.h>

#include <cstdint>
#include <string>

// The names are macros where a function has several versions, and so pick the header's version.
#define WARPGLASS_DRIVER_FUNCTIONS(X)            \
  X(cuCtxGetCurrent)                             \
  X(cuCtxGetDevice)                              \
  X(cuCtxGetLimit)                               \
  X(cuCtxPopCurrent)                             \
  X(cuCtxPushCurrent)                            \
  X(cuCtxSetLimit)                               \
  X(cuDeviceGetAttribute)                        \
  X(cuDeviceGetUuid_v2)                          \
  X(cuDevicePrimaryCtxRelease)                   \
  X(cuDevicePrimaryCtxRetain)                    \
  X(cuDriverGetVersion)                          \
  X(cuEventCreate)                               \
  X(cuEventQuery)                                \
  X(cuFuncGetAttribute)                          \
  X(cuFuncGetModule)                             \
  X(cuFuncSetAttribute)                          \
  X(cuFuncSetCacheConfig)                        \
  X(cuGetErrorName)                              \
  X(cuGraphChildGraphNodeGetGraph)               \
  X(cuGraphCreate)                               \
  X(cuGraphDestroy)                              \
  X(cuGraphExecGetFlags)                         \
  X(cuGraphExecKernelNodeSetParams)              \
  X(cuGraphGetNodes)                             \
  X(cuGraphKernelNodeGetAttribute)               \
  X(cuGraphKernelNodeGetParams)                  \
  X(cuGraphLaunch)                               \
  X(cuGraphMemcpyNodeGetParams)                  \
  X(cuGraphMemsetNodeGetParams)                  \
  X(cuGraphNodeGetEnabled)                       \
  X(cuGraphNodeGetType)                          \
  X(cuKernelGetFunction)                         \
  X(cuLaunchKernel)                              \
  X(cuLaunchKernelEx)                            \
  X(cuLibraryGetModule)                          \
  X(cuMemAlloc)                                  \
  X(cuMemFree)                                   \
  X(cuMemHostGetDevicePointer)                   \
  X(cuMemHostRegister)                           \
  X(cuMemcpyDtoDAsync)                           \
  X(cuMemcpyDtoHAsync)                           \
  X(cuMemsetD32Async)                            \
  X(cuModuleGetFunction)                         \
  X(cuModuleGetGlobal)                           \
  X(cuModuleLoadData)                            \
  X(cuModuleUnload)                              \
  X(cuOccupancyMaxActiveBlocksPerMultiprocessor) \
  X(cuOccupancyMaxActiveClusters)                \
  X(cuStreamGetCtx)                              \
  X(cuStreamIsCapturing)                         \
  X(cuStreamWriteValue32)                        \
  X(cuThreadExchangeStreamCaptureMode)

// These are null before CUDA 12.4.
#define WARPGLASS_NEWER_DRIVER_FUNCTIONS(X) \
  X(cuCtxGetDevResource)                    \
  X(cuFuncGetName)                          \
  X(cuFuncGetParamInfo)                     \
  X(cuGraphNodeGetDependencies_v2)          \
  X(cuKernelGetName)                        \
  X(cuStreamGetGreenCtx)

#define WARPGLASS_CUPTI_FUNCTIONS(X)        \
  X(cuptiActivityDisable)                   \
  X(cuptiActivityDisableContext)            \
  X(cuptiActivityEnable)                    \
  X(cuptiActivityEnableAndDump)             \
  X(cuptiActivityEnableContext)             \
  X(cuptiActivityFlushAll)                  \
  X(cuptiActivityGetNextRecord)             \
  X(cuptiActivityGetNumDroppedRecords)      \
  X(cuptiActivityRegisterCallbacks)         \
  X(cuptiActivityRegisterTimestampCallback) \
  X(cuptiEnableCallback)                    \
  X(cuptiEnableDomain)                      \
  X(cuptiGetCallbackName)                   \
  X(cuptiGetGraphNodeId)                    \
  X(cuptiGetResultString)                   \
  X(cuptiSetThreadIdType)                   \
  X(cuptiSubscribe)

namespace warpglass::agent::cuda {

inline constexpr const char* kCuptiRefused = "CUDA calls were not recorded, as CUPTI refused";
inline constexpr const char* kUseDriversCupti =
    "stop any other profiler or debugger, and use the CUPTI of the driver's CUDA";

struct Libraries {
  // NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a member.
#define WARPGLASS_MEMBER(name) decltype(&::name) name = nullptr;
  WARPGLASS_DRIVER_FUNCTIONS(WARPGLASS_MEMBER)
  WARPGLASS_NEWER_DRIVER_FUNCTIONS(WARPGLASS_MEMBER)
  WARPGLASS_CUPTI_FUNCTIONS(WARPGLASS_MEMBER)
#undef WARPGLASS_MEMBER
  using EnableCall = CUptiResult (*)(CUpti_CallbackId, std::uint8_t);
  EnableCall enable_runtime_call = nullptr;  // Both are null with an early CUPTI 12.
  EnableCall enable_driver_call = nullptr;
  CUresult (*record_context_event)(CUcontext, CUevent) = nullptr;  // Null before CUDA 12.5.
  void* cupti = nullptr;                                           // From dlopen.
  int driver_version = 0;                                          // 13000 for CUDA 13.0.
};

// Throws base::Error if either library cannot be had.
void load_libraries();
const Libraries& api();
// The path of a CUPTI that the program has loaded beside the one that we use; empty if none.
std::string second_cupti();

// Throws base::Error, "<action>: <the error's name>", unless the result is success.
void check(CUresult result, const char* action);
void check(CUptiResult result, const char* action, const std::string& remedy = {});

}  // namespace warpglass::agent::cuda
