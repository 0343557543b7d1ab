add_executable(
  warpglass
  analyze.cpp
  analyze_options.cpp
  console.cpp
  devices.cpp
  diff.cpp
  doctor.cpp
  explain.cpp
  kernel_files.cpp
  main.cpp
  occupancy.cpp
  occupancy_options.cpp
  open_results.cpp
  parser.cpp
  replay.cpp
  report.cpp
  report_exports.cpp
  report_traces.cpp
  run.cpp
  run_report.cpp
  scopes.cpp
  sizes.cpp
  start_stop.cpp
  tool_options.cpp
  tools.cpp)
target_link_libraries(warpglass PRIVATE wg_collect wg_offline_report wg_report wg_targets CLI11::CLI11)
set_target_properties(warpglass PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${WARPGLASS_BIN_DIR})
# These run once, and optimising them would triple the time to compile them.
set_source_files_properties(parser.cpp tools.cpp PROPERTIES COMPILE_OPTIONS -O0)

# Whoever builds the program wants its agents too.
add_dependencies(warpglass warpglass-replay warpglass-self-test warpglass-shader warpglass_opencl)
add_dependencies(warpglass warpglass-meter-cuda warpglass-meter-opencl)
if(TARGET warpglass_cuda)
  add_dependencies(warpglass warpglass_cuda)
endif()
