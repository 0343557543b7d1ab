warpglass_library(meter meter/meter.cpp meter/ptx.cpp LINK wg_wire)

# One program for each API, so that neither needs the other's libraries.
add_executable(warpglass-meter-cuda meter/cuda_meter.cpp)
target_link_libraries(warpglass-meter-cuda PRIVATE wg_meter ${CMAKE_DL_LIBS})
add_executable(warpglass-meter-opencl meter/host_cores.cpp meter/opencl_meter.cpp)
target_link_libraries(warpglass-meter-opencl PRIVATE wg_meter wg_opencl_calls)
foreach(meter warpglass-meter-cuda warpglass-meter-opencl)
  # A driver may need a newer C++ library than the system's, which must then not be loaded first.
  target_link_options(${meter} PRIVATE -static-libstdc++ -static-libgcc)
  set_target_properties(${meter} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${WARPGLASS_AGENT_DIR})
endforeach()
