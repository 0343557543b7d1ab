if(TARGET warpglass_level_zero)
  add_library(level_zero_driver MODULE driver.cpp)
  target_include_directories(level_zero_driver SYSTEM PRIVATE ${OpenCL_INCLUDE_DIRS})
  target_compile_definitions(level_zero_driver PRIVATE CL_TARGET_OPENCL_VERSION=300)
  target_compile_options(level_zero_driver PRIVATE -O0)
  target_link_libraries(level_zero_driver PRIVATE ${CMAKE_DL_LIBS})
  set_target_properties(level_zero_driver PROPERTIES LIBRARY_OUTPUT_DIRECTORY
                                                     ${PROJECT_BINARY_DIR}/tests/lib)
endif()
