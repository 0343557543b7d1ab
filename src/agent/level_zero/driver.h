// The loader's functions that the agent calls. The tracing layer passes on, untraced, what a hook
// calls.
#pragma once

#include <level_zero/ze_api.h>

#include <array>
#include <cstdio>
#include <string>

#include "base/error.h"

// clang-format off
#define WG_LEVEL_ZERO_FUNCTIONS(X) \
  X(zeCommandListAppendBarrier) X(zeCommandListAppendEventReset) \
  X(zeCommandListAppendLaunchCooperativeKernel) X(zeCommandListAppendLaunchKernel) \
  X(zeCommandListAppendLaunchKernelIndirect) X(zeCommandListAppendMemAdvise) \
  X(zeCommandListAppendMemoryCopy) X(zeCommandListAppendMemoryCopyFromContext) \
  X(zeCommandListAppendMemoryCopyRegion) X(zeCommandListAppendMemoryFill) \
  X(zeCommandListAppendMemoryPrefetch) X(zeCommandListAppendSignalEvent) \
  X(zeCommandListAppendWaitOnEvents) X(zeCommandListAppendWriteGlobalTimestamp) \
  X(zeCommandListClose) X(zeCommandListCreate) X(zeCommandListDestroy) \
  X(zeDeviceGetGlobalTimestamps) X(zeDeviceGetModuleProperties) X(zeDeviceGetProperties) \
  X(zeDriverGetProperties) X(zeEventCreate) X(zeEventDestroy) X(zeEventHostReset) \
  X(zeEventHostSynchronize) X(zeEventPoolCreate) X(zeEventPoolDestroy) \
  X(zeEventQueryKernelTimestamp) X(zeEventQueryStatus) X(zeKernelCreate) X(zeKernelDestroy) \
  X(zeKernelGetProperties) X(zeKernelSetArgumentValue) X(zeKernelSetCacheConfig) \
  X(zeKernelSetGlobalOffsetExp) X(zeKernelSetGroupSize) X(zeKernelSetIndirectAccess) \
  X(zeMemAllocDevice) X(zeMemAllocHost) X(zeMemFree) X(zeMemGetAllocProperties) \
  X(zeModuleCreate) X(zeModuleDestroy)
// clang-format on

namespace warpglass::agent::level_zero {

struct Driver {
// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a member.
#define WG_DECLARE(name) decltype(&::name) name = nullptr;
  WG_LEVEL_ZERO_FUNCTIONS(WG_DECLARE)
#undef WG_DECLARE
};

inline Driver driver;

// Throws base::Error unless the driver did it.
inline void check(ze_result_t status, const char* action, const char* remedy = "") {
  if (status == ZE_RESULT_SUCCESS) return;
  std::array<char, 16> code{};
  std::snprintf(code.data(), code.size(), "%#x", static_cast<unsigned>(status));
  throw base::Error(std::string("the driver refused to ") + action + " (error " + code.data() + ")",
                    remedy);
}

}  // namespace warpglass::agent::level_zero
