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

include(CheckCXXSourceCompiles)
set(CMAKE_REQUIRED_FLAGS -fsanitize=thread)
check_cxx_source_compiles("int main() {}" HAVE_THREAD_SANITIZER)
unset(CMAKE_REQUIRED_FLAGS)

# warpglass_copy_for_tsan(TARGET OBJECT|MODULE ORIGINALS...) builds their sources again, under
# ThreadSanitizer.
function(warpglass_copy_for_tsan target kind)
  add_library(${target} ${kind})
  foreach(original ${ARGN})
    get_target_property(folder ${original} SOURCE_DIR)
    get_target_property(sources ${original} SOURCES)
    list(TRANSFORM sources PREPEND ${folder}/)
    target_sources(${target} PRIVATE ${sources})
    target_include_directories(${target} SYSTEM
                               PRIVATE $<TARGET_PROPERTY:${original},INCLUDE_DIRECTORIES>)
  endforeach()
  target_compile_options(${target} PRIVATE -fsanitize=thread -O0 -g1)
  set_target_properties(${target} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
endfunction()

# warpglass_faults_program(NAME API SOURCES... [LINK LIBRARIES...] [AGENT_PARTS TARGETS...]) declares
# tests/bin/NAME from a backend for tests/programs/faults, in SOURCES or else in LIBRARIES.
# Where the compiler has ThreadSanitizer, it
# also declares NAME_tsan, and the agent of the API as libAPI_tsan.so.
function(warpglass_faults_program name api)
  cmake_parse_arguments(ARG "" "" "LINK;AGENT_PARTS" ${ARGN})
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
  set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
  if(ARG_UNPARSED_ARGUMENTS)
    add_library(${name}_backend OBJECT ${ARG_UNPARSED_ARGUMENTS})
    target_link_libraries(${name}_backend PUBLIC process_faults ${ARG_LINK})
    target_compile_options(${name}_backend PRIVATE -O0)
  else()
    add_library(${name}_backend INTERFACE)
    target_link_libraries(${name}_backend INTERFACE ${ARG_LINK})
  endif()
  add_executable(${name})
  target_link_libraries(${name} PRIVATE ${name}_backend process_faults)
  if(NOT HAVE_THREAD_SANITIZER)
    return()
  endif()

  # The program only brings the sanitizer's runtime, which has to be there from the start.
  add_executable(${name}_tsan)
  target_link_libraries(${name}_tsan PRIVATE ${name}_backend process_faults)
  target_link_options(${name}_tsan PRIVATE -fsanitize=thread)

  warpglass_copy_for_tsan(${api}_tsan MODULE warpglass_${api} ${ARG_AGENT_PARTS})
  target_link_libraries(${api}_tsan PRIVATE agent_common_tsan wg_wire ${CMAKE_DL_LIBS})
  target_link_options(${api}_tsan PRIVATE -fsanitize=thread LINKER:--no-undefined)
  if(WARPGLASS_PCH)
    target_precompile_headers(${api}_tsan REUSE_FROM agent_common_tsan)
  endif()
endfunction()
