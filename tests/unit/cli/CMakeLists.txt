warpglass_unit_test(cli choosing_test.cpp ${PROJECT_SOURCE_DIR}/src/cli/scopes.cpp LINK wg_collect)

if(WARPGLASS_HAS_NVCC)
  warpglass_unit_test(samples samples_test.cpp LINK sass_emulator wg_engine wg_tools)
  target_compile_definitions(samples_test PRIVATE WARPGLASS_TESTS="${PROJECT_BINARY_DIR}/tests")
  add_dependencies(samples_test samples_in_tree nans_cubin)
endif()
