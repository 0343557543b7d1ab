if(TARGET warpglass_level_zero)
  add_library(level_zero_driver MODULE driver.cpp)
  target_include_directories(level_zero_driver SYSTEM PRIVATE ${OpenCL_INCLUDE_DIRS})
  target_compile_definitions(level_zero_driver PRIVATE CL_TARGET_OPENCL_VERSION=300)
  target_compile_options(level_zero_driver PRIVATE -O0)
  target_link_libraries(level_zero_driver PRIVATE ${CMAKE_DL_LIBS})
  set_target_properties(level_zero_driver PROPERTIES LIBRARY_OUTPUT_DIRECTORY
                                                     ${PROJECT_BINARY_DIR}/tests/lib)

  find_library(LEVEL_ZERO_LOADER ze_loader)
  if(LEVEL_ZERO_LOADER)
    warpglass_faults_program(level_zero_faults level_zero answers.cpp faults.cpp
                             LINK ${LEVEL_ZERO_LOADER})
  endif()
endif()
