warpglass_library(
  agent_common
  buffer_parts.cpp
  collector_client.cpp
  flusher.cpp
  kernel_names.cpp
  record_file.cpp
  record_pool.cpp
  recorder.cpp
  redirect.cpp
  sampler.cpp
  spirv_scan.cpp
  spool.cpp
  spool_file.cpp
  twin_order.cpp
  LINK wg_wire ${CMAKE_DL_LIBS})
