warpglass_library(
  collect
  agents.cpp
  assemble.cpp
  capture/file.cpp
  capture/includes.cpp
  capture/index.cpp
  capture/packing.cpp
  catalog.cpp
  ceilings/ceilings.cpp
  ceilings/device_list.cpp
  ceilings/meters.cpp
  counted_launch.cpp
  device_clock.cpp
  drivers.cpp
  filter.cpp
  filter_notices.cpp
  importer.cpp
  isa_dump.cpp
  late_starts.cpp
  launch_notes.cpp
  live_runs.cpp
  name_catalog.cpp
  opencl_loaders.cpp
  origin_index.cpp
  output_name.cpp
  process_table.cpp
  program.cpp
  range_index.cpp
  record_index.cpp
  run_details.cpp
  self_test/gate.cpp
  self_test/verdict.cpp
  session.cpp
  signals.cpp
  spool_folder.cpp
  spool_queues.cpp
  spool_reader.cpp
  spool_survey.cpp
  timeline_rows.cpp
  tool_choice.cpp
  tool_job.cpp
  tool_outcome.cpp
  tool_process.cpp
  tool_runner.cpp
  toolset.cpp
  twin_maker.cpp
  twin_rows.cpp
  twin_server.cpp
  vendor_tools.cpp
  window_keeper.cpp
  worker.cpp
  LINK
  wg_engine
  wg_replay_common
  wg_store
  wg_tools
  fmt::fmt
  nlohmann_json::nlohmann_json
  PkgConfig::libelf
  ${CMAKE_DL_LIBS})
target_include_directories(wg_collect SYSTEM PRIVATE ${OpenCL_INCLUDE_DIRS})

warpglass_library(self_test_kernels self_test/kernels.cpp)
add_executable(warpglass-self-test self_test/program.cpp)
target_link_libraries(warpglass-self-test PRIVATE wg_self_test_kernels ${CMAKE_DL_LIBS})
set_target_properties(warpglass-self-test PROPERTIES RUNTIME_OUTPUT_DIRECTORY
                                                     ${WARPGLASS_AGENT_DIR})

add_subdirectory(ceilings)
add_subdirectory(replay)
