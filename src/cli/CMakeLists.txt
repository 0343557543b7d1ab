# It runs once, and optimising it would triple the time to compile it. It is linked last, since the
# linker keeps the first copy of each template that it meets.
add_library(wg_parser STATIC parser.cpp)
target_link_libraries(wg_parser PRIVATE wg_base CLI11::CLI11)
target_compile_options(wg_parser PRIVATE -O0)

add_executable(
  warpglass
  analyze.cpp
  analyze_options.cpp
  completions.cpp
  console.cpp
  devices.cpp
  diff.cpp
  doctor.cpp
  explain.cpp
  generate.cpp
  kernel_files.cpp
  main.cpp
  monitor.cpp
  monitor/screen.cpp
  monitor/watch.cpp
  monitor/watched_program.cpp
  occupancy.cpp
  occupancy_options.cpp
  open_results.cpp
  output.cpp
  replay.cpp
  report.cpp
  report_exports.cpp
  report_traces.cpp
  run.cpp
  run_report.cpp
  scopes.cpp
  serve.cpp
  sizes.cpp
  start_stop.cpp
  tool_options.cpp
  tools.cpp)
target_link_libraries(warpglass PRIVATE wg_serve wg_collect wg_offline_report wg_report wg_targets wg_parser)
target_link_libraries(warpglass PRIVATE PkgConfig::ncurses)
set_target_properties(warpglass PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${WARPGLASS_BIN_DIR})

# Whoever builds the program wants its agents too.
add_dependencies(warpglass warpglass-replay warpglass-self-test warpglass-shader warpglass_opencl)
add_dependencies(warpglass warpglass-meter-cuda warpglass-meter-opencl)
foreach(agent warpglass_cuda warpglass_vulkan warpglass_level_zero)
  if(TARGET ${agent})
    add_dependencies(warpglass ${agent})
  endif()
endforeach()
