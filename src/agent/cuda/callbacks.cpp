#include "agent/cuda/callbacks.h"

#include <span>

#include "agent/common/errno_keeper.h"
#include "agent/common/recorder.h"
#include "agent/cuda/call_data.h"
#include "agent/cuda/contexts.h"
#include "agent/cuda/copy_calls.h"
#include "agent/cuda/counter_pool.h"
#include "agent/cuda/counting.h"
#include "agent/cuda/graph_replays.h"
#include "agent/cuda/graphs.h"
#include "agent/cuda/idleness.h"
#include "agent/cuda/kernels.h"
#include "agent/cuda/launch_origins.h"
#include "agent/cuda/launches.h"
#include "agent/cuda/own_work.h"
#include "agent/cuda/probe_buffers.h"
#include "agent/cuda/recording.h"
#include "agent/cuda/subscription.h"
#include "agent/cuda/timed_spans.h"
#include "agent/cuda/twin_fit.h"

namespace warpglass::agent::cuda {
namespace {

// Each of these functions returns a module through its first parameter.
void on_module_call(const CUpti_CallbackData& data) {
  if (data.callbackSite == CUPTI_API_ENTER) return begin_module_load();
  if (result_of(data) != CUDA_SUCCESS) return;
  end_module_load(**static_cast<CUmodule* const*>(data.functionParams));
}

// For functions that take it first.
CUstream stream_of(const CUpti_CallbackData& data) {
  return parameters_of<CUstream>(data);
}

void on_stream_destroy(const CUpti_CallbackData& data) {
  if (data.callbackSite == CUPTI_API_EXIT && result_of(data) == CUDA_SUCCESS) {
    note_stream_destroyed(stream_of(data));
  }
}

// The stream may then await a launch, which would in turn await a twin that is loading.
void on_stream_wait(const CUpti_CallbackData& data) {
  if (data.callbackSite == CUPTI_API_EXIT) return end_submitting();
  note_stream_may_wait();
  if (data.context != nullptr) begin_submitting(home_of(data.context));
}

void on_begin_capture(const CUpti_CallbackData& data) {
  if (data.callbackSite == CUPTI_API_ENTER)
    return note_capture_beginning(data.context, stream_of(data));
  if (result_of(data) != CUDA_SUCCESS) note_capture_ended(stream_of(data));
}

void on_end_capture(const CUpti_CallbackData& data) {
  if (data.callbackSite == CUPTI_API_ENTER) return;
  const CUresult result = result_of(data);
  if (result == CUDA_SUCCESS || result == CUDA_ERROR_STREAM_CAPTURE_INVALIDATED ||
      result == CUDA_ERROR_STREAM_CAPTURE_UNJOINED) {
    note_capture_ended(stream_of(data));
  }
}

// Headers before CUDA 12.8 lack it.
constexpr CUpti_CallbackId kElapsedTimeV2 = 780;

struct Handler {
  CUpti_CallbackId id;
  void (*handle)(const CUpti_CallbackData&);
};

constexpr std::array kWindowHandlers = std::to_array<Handler>({
    {CUPTI_DRIVER_TRACE_CBID_cuProfilerStart, on_profiler_start},
    {CUPTI_DRIVER_TRACE_CBID_cuProfilerStop, on_profiler_stop},
});

constexpr std::array kHandlers = std::to_array<Handler>({
    {CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel, [](const auto& data) { on_launch(data, false); }},
    {CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel_ptsz, [](const auto& data) { on_launch(data, true); }},
    {CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx,
     [](const auto& data) { on_extended_launch(data, false); }},
    {CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx_ptsz,
     [](const auto& data) { on_extended_launch(data, true); }},
    {CUPTI_DRIVER_TRACE_CBID_cuLaunchCooperativeKernel,
     [](const auto& data) { on_cooperative_launch(data, false); }},
    {CUPTI_DRIVER_TRACE_CBID_cuLaunchCooperativeKernel_ptsz,
     [](const auto& data) { on_cooperative_launch(data, true); }},
    {CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch, [](const auto& data) { on_graph_launch(data, false); }},
    {CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch_ptsz,
     [](const auto& data) { on_graph_launch(data, true); }},
    {CUPTI_DRIVER_TRACE_CBID_cuFuncSetCacheConfig, on_set_cache_config},
    {CUPTI_DRIVER_TRACE_CBID_cuKernelSetCacheConfig, on_set_cache_config},
    {CUPTI_DRIVER_TRACE_CBID_cuStreamBeginCapture, on_begin_capture},
    {CUPTI_DRIVER_TRACE_CBID_cuStreamBeginCapture_ptsz, on_begin_capture},
    {CUPTI_DRIVER_TRACE_CBID_cuStreamBeginCapture_v2, on_begin_capture},
    {CUPTI_DRIVER_TRACE_CBID_cuStreamBeginCapture_v2_ptsz, on_begin_capture},
    {CUPTI_DRIVER_TRACE_CBID_cuStreamBeginCaptureToGraph, on_begin_capture},
    {CUPTI_DRIVER_TRACE_CBID_cuStreamBeginCaptureToGraph_ptsz, on_begin_capture},
    {CUPTI_DRIVER_TRACE_CBID_cuStreamEndCapture, on_end_capture},
    {CUPTI_DRIVER_TRACE_CBID_cuStreamEndCapture_ptsz, on_end_capture},
    {CUPTI_DRIVER_TRACE_CBID_cuStreamDestroy_v2, on_stream_destroy},
    {CUPTI_DRIVER_TRACE_CBID_cuLaunchHostFunc, on_stream_wait},
    {CUPTI_DRIVER_TRACE_CBID_cuLaunchHostFunc_ptsz, on_stream_wait},
    {CUPTI_DRIVER_TRACE_CBID_cuStreamAddCallback, on_stream_wait},
    {CUPTI_DRIVER_TRACE_CBID_cuStreamAddCallback_ptsz, on_stream_wait},
    {CUPTI_DRIVER_TRACE_CBID_cuStreamBatchMemOp_v2, on_stream_wait},
    {CUPTI_DRIVER_TRACE_CBID_cuStreamBatchMemOp_v2_ptsz, on_stream_wait},
    {CUPTI_DRIVER_TRACE_CBID_cuStreamWaitValue32_v2, on_stream_wait},
    {CUPTI_DRIVER_TRACE_CBID_cuStreamWaitValue32_v2_ptsz, on_stream_wait},
    {CUPTI_DRIVER_TRACE_CBID_cuStreamWaitValue64_v2, on_stream_wait},
    {CUPTI_DRIVER_TRACE_CBID_cuStreamWaitValue64_v2_ptsz, on_stream_wait},
    {CUPTI_DRIVER_TRACE_CBID_cuWaitExternalSemaphoresAsync, on_stream_wait},
    {CUPTI_DRIVER_TRACE_CBID_cuWaitExternalSemaphoresAsync_ptsz, on_stream_wait},
    WARPGLASS_LOADING_CALL(cuLibraryLoadData, library),
    WARPGLASS_LOADING_CALL(cuLibraryLoadFromFile, library),
    WARPGLASS_LOADING_CALL(cuLibraryGetKernel, library),
    WARPGLASS_LOADING_CALL(cuLibraryGetGlobal, library),
    WARPGLASS_LOADING_CALL(cuLibraryGetManaged, library),
    WARPGLASS_LOADING_CALL(cuKernelGetFunction, kernel),
    WARPGLASS_LOADING_CALL(cuKernelGetAttribute, kernel),
    WARPGLASS_LOADING_CALL(cuKernelSetAttribute, kernel),
    WARPGLASS_LOADING_CALL(cuFuncGetAttribute, hfunc),
    WARPGLASS_LOADING_CALL(cuFuncSetAttribute, hfunc),
    {CUPTI_DRIVER_TRACE_CBID_cuModuleLoad, on_module_call},
    {CUPTI_DRIVER_TRACE_CBID_cuModuleLoadData, on_module_call},
    {CUPTI_DRIVER_TRACE_CBID_cuModuleLoadDataEx, on_module_call},
    {CUPTI_DRIVER_TRACE_CBID_cuModuleLoadFatBinary, on_module_call},
    {CUPTI_DRIVER_TRACE_CBID_cuLibraryGetModule, on_module_call},
    {CUPTI_DRIVER_TRACE_CBID_cuEventRecord, on_event_record},
    {CUPTI_DRIVER_TRACE_CBID_cuEventRecord_ptsz, on_event_record},
    {CUPTI_DRIVER_TRACE_CBID_cuEventRecordWithFlags, on_event_record},
    {CUPTI_DRIVER_TRACE_CBID_cuEventRecordWithFlags_ptsz, on_event_record},
    {CUPTI_DRIVER_TRACE_CBID_cuEventElapsedTime, on_elapsed_time},
    {kElapsedTimeV2, on_elapsed_time},
    {CUPTI_DRIVER_TRACE_CBID_cuEventDestroy_v2, on_event_destroy},
});

constexpr std::array kResourceEvents = {CUPTI_CBID_RESOURCE_MODULE_LOADED,
                                        CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING,
                                        CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING,
                                        CUPTI_CBID_RESOURCE_CONTEXT_CREATED,
                                        CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED,
                                        CUPTI_CBID_RESOURCE_GRAPHNODE_DESTROY_STARTING};

void on_resource(CUpti_CallbackId id, const CUpti_ResourceData& data) {
  const auto* graph = static_cast<const CUpti_GraphData*>(data.resourceDescriptor);
  if (id == CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED)
    return note_node_cloned(graph->node, graph->originalNode);
  if (id == CUPTI_CBID_RESOURCE_GRAPHNODE_DESTROY_STARTING) return note_node_destroyed(graph->node);
  if (id == CUPTI_CBID_RESOURCE_CONTEXT_CREATED) {
    allow_flushes();
    if (is_counting()) note_context_created();
    return;
  }
  if (id == CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING) {
    forget_idleness(data.context);
    forget_kernels_of_context(data.context);
    forget_probe_buffers(data.context);
    return;
  }
  const auto& module = *static_cast<const CUpti_ModuleResourceData*>(data.resourceDescriptor);
  if (id == CUPTI_CBID_RESOURCE_MODULE_LOADED) return note_cubin_loaded(data.context, module);
  note_cubin_unloading(data.context, module.moduleId);
  forget_kernels_of_cubin(data.context, module.moduleId);
}

void CUPTIAPI on_callback(void* /*user*/, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                          const void* data) {
  const ErrnoKeeper keeper;
  try {
    if (domain == CUPTI_CB_DOMAIN_RESOURCE) {
      return on_resource(id, *static_cast<const CUpti_ResourceData*>(data));
    }
    if (InCallback::is_nested()) return;
    const InCallback inside;
    const auto& call = *static_cast<const CUpti_CallbackData*>(data);
    if (note_copy_call(id, call)) return;
    note_programs_call(call.correlationId, id);
    for (const Handler& handler : kWindowHandlers) {
      if (handler.id == id) return handler.handle(call);
    }
    if (is_recording()) note_origin(id, call);
    if (!is_counting()) return;
    for (const Handler& handler : kHandlers) {
      if (handler.id == id) return handler.handle(call);
    }
    on_graph_call(id, call);
  } catch (const std::exception& error) {
    record_notice(std::string("a launch was not counted: ") + error.what());
  }
}

// An older CUPTI refuses the functions that its driver lacks too.
void enable(std::span<const Handler> handlers) {
  for (const Handler& handler : handlers) enable_callback(CUPTI_CB_DOMAIN_DRIVER_API, handler.id);
}

}  // namespace

bool start_callbacks() {
  if (!subscribe(on_callback)) return false;
  enable(kWindowHandlers);
  for (const CUpti_CallbackId id : copy_calls()) enable_callback(CUPTI_CB_DOMAIN_DRIVER_API, id);
  check(enable_callback(CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_CONTEXT_CREATED),
        kCuptiRefused, kUseDriversCupti);
  if (!names::start_origins()) return true;
  for (const CUpti_CallbackId id : kLaunchingCalls) enable_callback(CUPTI_CB_DOMAIN_DRIVER_API, id);
  return true;
}

void start_counting(CollectorClient collector) {
  set_collector(std::move(collector));
  enable(kHandlers);
  for (const CUpti_CallbackId id : graph_calls()) enable_callback(CUPTI_CB_DOMAIN_DRIVER_API, id);
  for (const CUpti_CallbackId id : kResourceEvents) {
    check(enable_callback(CUPTI_CB_DOMAIN_RESOURCE, id), kCuptiRefused, kUseDriversCupti);
  }
}

}  // namespace warpglass::agent::cuda
