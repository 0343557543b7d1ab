check_symbol_exists(ZE_MODULE_PROGRAM_EXP_NAME level_zero/ze_api.h WARPGLASS_HAS_LEVEL_ZERO)
if(NOT WARPGLASS_HAS_LEVEL_ZERO)
  message(STATUS "Building without the Level Zero agent, which needs the headers in libze-dev")
  return()
endif()

warpglass_agent(
  level_zero
  appends.cpp
  context.cpp
  device.cpp
  events.cpp
  kernels.cpp
  lists.cpp
  queue.cpp
  tracer.cpp
  trip.cpp
  LINK ${CMAKE_DL_LIBS})
warpglass_preload(level_zero)
