# warpglass_program_like_example(NAME) declares opencl_NAME and cuda_NAME in tests/bin. Like an
# example, they have one host program, NAME.cpp, and their kernels in NAME.cl and NAME.cu.
function(warpglass_program_like_example name)
  set(bin ${PROJECT_BINARY_DIR}/tests/bin)
  add_library(${name}_host OBJECT ${name}.cpp)
  target_link_libraries(${name}_host PUBLIC example_common)

  set(kernel_path ${CMAKE_CURRENT_SOURCE_DIR}/${name}.cl)
  file(READ ${kernel_path} kernel_text)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${kernel_path})
  configure_file(${PROJECT_SOURCE_DIR}/examples/common/opencl_source.cpp.in ${name}_source.cpp
                 @ONLY)
  add_executable(opencl_${name} ${CMAKE_CURRENT_BINARY_DIR}/${name}_source.cpp)
  target_link_libraries(opencl_${name} PRIVATE ${name}_host example_opencl)
  set_target_properties(opencl_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${bin})

  if(WARPGLASS_HAS_NVCC)
    warpglass_cuda_program(cuda_${name} ${bin}/cuda_${name} ${name}.cu
                           OPTIONS -I${PROJECT_SOURCE_DIR}/examples LINK ${name}_host example_cuda)
  endif()
endfunction()
