warpglass_unit_test(sass_encoding encoding_test.cpp LINK wg_sass)

if(WARPGLASS_HAS_NVCC)
  warpglass_unit_test(sass_rewriter damage_test.cpp rewriter_test.cpp register_flow_test.cpp
                      LINK wg_engine)
  target_compile_definitions(sass_rewriter_test
                             PRIVATE WARPGLASS_CUBINS="${PROJECT_BINARY_DIR}/tests/cubins")
  add_dependencies(sass_rewriter_test shapes_cubin scenarios_cubin crowded_cubin calls_cubin
                   calls_debug_cubin generation_cubins)

  warpglass_unit_test(sass_generations generations_test.cpp LINK wg_engine wg_self_test_kernels)
  target_compile_definitions(sass_generations_test
                             PRIVATE WARPGLASS_CUBINS="${PROJECT_BINARY_DIR}/tests/cubins"
                                     WARPGLASS_NVCC="${NVCC}")
  add_dependencies(sass_generations_test generation_cubins)

  add_library(sass_emulator STATIC emulator/bench.cpp emulator/emulator.cpp emulator/execute.cpp
                                   emulator/warp.cpp)
  target_include_directories(sass_emulator PUBLIC ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(sass_emulator PUBLIC wg_sass)
  target_compile_options(sass_emulator PRIVATE -O1)
  target_compile_definitions(sass_emulator
                             PUBLIC WARPGLASS_CUBINS="${PROJECT_BINARY_DIR}/tests/cubins")
  add_dependencies(sass_emulator emulated_cubins)
  warpglass_unit_test(sass_probes probes_test.cpp operands_test.cpp LINK sass_emulator wg_engine)
  add_dependencies(sass_probes_test crowded_cubin calls_cubin generation_cubins)
endif()
