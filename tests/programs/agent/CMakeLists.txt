set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)

foreach(name answers commands twins)
  add_executable(agent_${name} ${name}.cpp)
  target_link_libraries(agent_${name} PRIVATE OpenCL::OpenCL Threads::Threads)
  target_compile_options(agent_${name} PRIVATE -O0)
endforeach()

warpglass_faults_program(agent_faults opencl faults.cpp LINK OpenCL::OpenCL)
set_target_properties(agent_faults PROPERTIES BUILD_RPATH "\$ORIGIN/loader")

add_library(mock_icd MODULE mock_icd.cpp)
target_include_directories(mock_icd PRIVATE ${PROJECT_SOURCE_DIR}/src)
