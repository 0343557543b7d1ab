warpglass_library(
  targets
  amd.cpp
  compilers.cpp
  input.cpp
  intel.cpp
  nvidia.cpp
  radv.cpp
  targets.cpp
  LINK
  wg_amdgcn
  wg_device
  wg_sass
  wg_spirv
  wg_xe)

add_executable(warpglass-shader shader/interface.cpp shader/main.cpp shader/pipeline.cpp)
target_link_libraries(warpglass-shader PRIVATE wg_targets ${CMAKE_DL_LIBS})
set_target_properties(warpglass-shader PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${WARPGLASS_AGENT_DIR})
