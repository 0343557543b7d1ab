if(NOT (WARPGLASS_CUDA AND CUPTI_INCLUDE_DIR AND CUDA_INCLUDE_DIR))
  message(STATUS "No CUDA agent: CUPTI's headers were not found (scripts/install cuda gets them)")
  return()
endif()

file(STRINGS ${CUDA_INCLUDE_DIR}/cuda.h cuda_version REGEX "^#define CUDA_VERSION ")
string(REGEX MATCH "[0-9]+" cuda_version "${cuda_version}")
if(cuda_version LESS 12040)
  message(STATUS "No CUDA agent: it needs the headers of CUDA 12.4 or later")
  return()
endif()

warpglass_library(cuda_libraries libraries.cpp LINK wg_base ${CMAKE_DL_LIBS})
target_include_directories(wg_cuda_libraries SYSTEM PUBLIC ${CUPTI_INCLUDE_DIR} ${CUDA_INCLUDE_DIR})

# Apart, so that tests can run them on a driver of their own.
warpglass_library(cuda_buffers contexts.cpp counter_pool.cpp modules.cpp own_work.cpp
                  probe_buffers.cpp record_copier.cpp LINK wg_agent_common wg_cuda_libraries)
warpglass_library(cuda_activity activity.cpp api_names.cpp copy_calls.cpp graph_launches.cpp
                  recorded_calls.cpp resources.cpp LINK wg_cuda_buffers)

warpglass_agent(
  cuda
  callbacks.cpp
  counting.cpp
  graph_nodes.cpp
  graph_replays.cpp
  graphs.cpp
  guest.cpp
  idleness.cpp
  injection.cpp
  kernels.cpp
  launches.cpp
  recording.cpp
  subscription.cpp
  timed_spans.cpp
  twin.cpp
  twin_arguments.cpp
  twin_fit.cpp
  LINK wg_agent_names wg_cuda_activity)
