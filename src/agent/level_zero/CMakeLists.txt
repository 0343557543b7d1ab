check_symbol_exists(ZE_MODULE_PROGRAM_EXP_NAME level_zero/ze_api.h WARPGLASS_HAS_LEVEL_ZERO)
if(NOT WARPGLASS_HAS_LEVEL_ZERO)
  message(STATUS "Building without the Level Zero agent, which needs the headers in libze-dev")
  return()
endif()

warpglass_agent(
  level_zero
  appends.cpp
  context.cpp
  kernels.cpp
  lists.cpp
  queue.cpp
  tracer.cpp
  trip.cpp
  LINK ${CMAKE_DL_LIBS})

# It needs tail calls, also in a build without optimisation.
add_library(warpglass_level_zero_preload MODULE preload.cpp)
target_compile_options(warpglass_level_zero_preload PRIVATE -O2 -fno-exceptions -fno-sanitize=all)
target_link_libraries(warpglass_level_zero_preload PRIVATE ${CMAKE_DL_LIBS})
target_link_options(warpglass_level_zero_preload PRIVATE LINKER:--as-needed)
set_target_properties(warpglass_level_zero_preload PROPERTIES LIBRARY_OUTPUT_DIRECTORY
                      ${WARPGLASS_AGENT_DIR})
add_dependencies(warpglass_level_zero warpglass_level_zero_preload)
