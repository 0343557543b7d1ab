warpglass_library(replay_common ../capture/blobs.cpp comparison.cpp LINK wg_wire PkgConfig::zstd)
target_include_directories(wg_replay_common SYSTEM PRIVATE ${OpenCL_INCLUDE_DIRS})
target_compile_definitions(wg_replay_common PRIVATE CL_TARGET_OPENCL_VERSION=300)

warpglass_library(replay edits.cpp files.cpp replay.cpp runs.cpp LINK wg_collect)

warpglass_library(opencl_calls runner/opencl.cpp LINK wg_wire OpenCL::OpenCL)
target_compile_definitions(wg_opencl_calls PUBLIC CL_TARGET_OPENCL_VERSION=300
                                                  CL_USE_DEPRECATED_OPENCL_1_2_APIS)

add_executable(warpglass-replay runner/arguments.cpp runner/main.cpp runner/program.cpp
                                runner/trials.cpp)
target_link_libraries(warpglass-replay PRIVATE wg_replay_common wg_opencl_calls)
# A driver may need a newer C++ library than the system's, which must then not be loaded first.
target_link_options(warpglass-replay PRIVATE -static-libstdc++ -static-libgcc)
set_target_properties(warpglass-replay PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${WARPGLASS_AGENT_DIR})
