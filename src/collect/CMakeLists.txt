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
  host/address_space.cpp
  host/call_sites.cpp
  host/look_pace.cpp
  host/module.cpp
  host/perf_ring.cpp
  host/proc_files.cpp
  host/process_tree.cpp
  host/python_lines.cpp
  host/python_stacks.cpp
  host/sample_log.cpp
  host/sampled_process.cpp
  host/sampler.cpp
  host/shrinking_files.cpp
  host/stack_history.cpp
  host/unwinder.cpp
  importer.cpp
  isa_dump.cpp
  label_index.cpp
  late_starts.cpp
  launch_notes.cpp
  live/program_tally.cpp
  live/spool_tail.cpp
  live_runs.cpp
  manifest_file.cpp
  name_catalog.cpp
  level_zero_devices.cpp
  level_zero_drivers.cpp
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
  sensor_log.cpp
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
  vulkan_driver.cpp
  window_keeper.cpp
  worker.cpp
  LINK
  wg_engine
  wg_monitor
  wg_replay_common
  wg_store
  wg_tools
  fmt::fmt
  nlohmann_json::nlohmann_json
  PkgConfig::libdw
  PkgConfig::libelf
  Threads::Threads
  ${CMAKE_DL_LIBS})
target_include_directories(wg_collect SYSTEM PRIVATE ${OpenCL_INCLUDE_DIRS})

if(WARPGLASS_HAS_VULKAN)
  set_source_files_properties(vulkan_driver.cpp PROPERTIES COMPILE_DEFINITIONS WARPGLASS_HAS_VULKAN
                                                           SKIP_PRECOMPILE_HEADERS ON)
endif()

warpglass_library(self_test_kernels self_test/kernels.cpp)
add_executable(warpglass-self-test self_test/program.cpp)
target_link_libraries(warpglass-self-test PRIVATE wg_self_test_kernels ${CMAKE_DL_LIBS})
set_target_properties(warpglass-self-test PROPERTIES RUNTIME_OUTPUT_DIRECTORY
                                                     ${WARPGLASS_AGENT_DIR})

add_subdirectory(ceilings)
add_subdirectory(replay)
