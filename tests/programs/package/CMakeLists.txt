set(package ${PROJECT_BINARY_DIR}/tests/package)
file(GLOB samples ${PROJECT_SOURCE_DIR}/examples/tools/*.cpp)
file(GLOB installed ${PROJECT_SOURCE_DIR}/include/warpglass/* ${PROJECT_SOURCE_DIR}/cmake/*
     ${PROJECT_SOURCE_DIR}/examples/tools/*)
list(APPEND installed warpglass warpglass_opencl warpglass-replay warpglass-self-test wg_trace)
if(TARGET warpglass_cuda)
  list(APPEND installed warpglass_cuda)
endif()

# As a user would: install, move the whole, and build the installed samples with nothing else.
add_custom_command(
  OUTPUT ${package}/built
  COMMAND ${CMAKE_COMMAND} -E rm -rf ${package}/staged ${package}/moved
  COMMAND ${CMAKE_COMMAND} --install ${PROJECT_BINARY_DIR} --prefix ${package}/staged > /dev/null
  COMMAND ${CMAKE_COMMAND} -E rename ${package}/staged ${package}/moved
  COMMAND ${CMAKE_COMMAND} -S ${package}/moved/share/doc/warpglass/examples/tools
          -B ${package}/samples -G ${CMAKE_GENERATOR} -DCMAKE_PREFIX_PATH=${package}/moved
          -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER} "-DCMAKE_CXX_FLAGS=${CMAKE_CXX_FLAGS}"
  COMMAND ${CMAKE_COMMAND} --build ${package}/samples --parallel 1
  COMMAND ${CMAKE_COMMAND} -E touch ${package}/built
  DEPENDS ${installed}
  COMMENT "Building the sample tools against the installed package"
  VERBATIM)
add_custom_target(sample_tools ALL DEPENDS ${package}/built)

# The unit tests and the linter do without an installation.
add_custom_target(samples_in_tree)
foreach(sample ${samples})
  cmake_path(GET sample STEM name)
  add_library(${name} MODULE EXCLUDE_FROM_ALL ${sample})
  target_link_libraries(${name} PRIVATE wg_model)
  target_compile_options(${name} PRIVATE -O0)
  set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/samples)
  add_dependencies(samples_in_tree ${name})
endforeach()

add_library(unruly_tool MODULE unruly_tool.cpp)
target_link_libraries(unruly_tool PRIVATE wg_model)
target_compile_options(unruly_tool PRIVATE -O0)
set_target_properties(unruly_tool PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})
add_dependencies(sample_tools unruly_tool)

if(WARPGLASS_HAS_NVCC)
  warpglass_cuda_program(cuda_nans ${PROJECT_BINARY_DIR}/tests/bin/cuda_nans nans.cu)
  warpglass_cubin(nans_cubin ${PROJECT_BINARY_DIR}/tests/cubins/nans.cubin nans.cu)
endif()
