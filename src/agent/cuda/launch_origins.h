// The calls whose kernels get an origin: an operator and a Python line.
#pragma once

#include <cupti.h>

#include <algorithm>
#include <array>

#include "agent/cuda/activity.h"
#include "agent/names/origins.h"

namespace warpglass::agent::cuda {

inline constexpr std::array kLaunchingCalls = {
    CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel,
    CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel_ptsz,
    CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx,
    CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx_ptsz,
    CUPTI_DRIVER_TRACE_CBID_cuLaunchCooperativeKernel,
    CUPTI_DRIVER_TRACE_CBID_cuLaunchCooperativeKernel_ptsz,
    CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch,
    CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch_ptsz};

// Takes any of the driver's calls.
inline void note_origin(CUpti_CallbackId id, const CUpti_CallbackData& data) {
  if (data.callbackSite == CUPTI_API_ENTER &&
      std::find(kLaunchingCalls.begin(), kLaunchingCalls.end(), id) != kLaunchingCalls.end()) {
    const bool is_graph = id == CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch ||
                          id == CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch_ptsz;
    names::record_origin(call_id(data.correlationId), is_graph ? nullptr : data.symbolName);
  }
}

}  // namespace warpglass::agent::cuda
