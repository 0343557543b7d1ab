warpglass_unit_test(
  collect counts_test.cpp import_test.cpp isolation_test.cpp names_test.cpp occupancy_test.cpp report_test.cpp
  self_test_test.cpp server_test.cpp synthetic_run.cpp windows_test.cpp LINK wg_collect wg_report wg_agent_common)

if(WARPGLASS_HAS_NVCC)
  set(cubin ${CMAKE_CURRENT_BINARY_DIR}/twice.cubin)
  warpglass_cubin(twice_cubin ${cubin} twice.cu)
  warpglass_unit_test(twin_maker cubin_test.cpp LINK wg_collect wg_agent_common)
  target_compile_definitions(twin_maker_test PRIVATE WARPGLASS_CUBIN="${cubin}"
                             WARPGLASS_SAMPLES="${PROJECT_BINARY_DIR}/tests/samples")
  add_dependencies(twin_maker_test twice_cubin samples_in_tree)
endif()
