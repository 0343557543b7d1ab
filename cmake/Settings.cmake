# Compiler settings, output folders and the helpers that declare our targets.

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

find_program(CCACHE ccache)
if(CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  # With these, checkouts share one cache.
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_NOHASHDIR=1
                                  ${CCACHE})
endif()

add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers)
if(CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  # It mistakes a `this` in a fold for unused, and warns of libstdc++ 12's own std::stable_sort.
  add_compile_options(-Wno-unused-lambda-capture -Wno-deprecated-declarations)
endif()
if(WARPGLASS_WERROR)
  add_compile_options(-Werror)
endif()
if(WARPGLASS_SANITIZE)
  set(CMAKE_CXX_FLAGS_RELEASE "-O0 -g1 -D_GLIBCXX_ASSERTIONS")
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
endif()
include_directories(${PROJECT_SOURCE_DIR}/include)

# The program finds its agents at ../lib/warpglass, in the build tree as when installed.
set(WARPGLASS_BIN_DIR ${PROJECT_BINARY_DIR}/bin)
set(WARPGLASS_AGENT_DIR ${PROJECT_BINARY_DIR}/lib/warpglass)

# warpglass_library(NAME SOURCES... [LINK LIBRARIES...]) declares the static library wg_NAME.
function(warpglass_library name)
  cmake_parse_arguments(ARG "" "" "LINK" ${ARGN})
  add_library(wg_${name} STATIC ${ARG_UNPARSED_ARGUMENTS})
  target_include_directories(wg_${name} PUBLIC ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(wg_${name} PUBLIC ${ARG_LINK})
  if(WARPGLASS_SANITIZE)
    # As one file, a library compiles in a third of the time. Clang's precompiled headers would
    # gain little then, and ccache cannot share their users among checkouts.
    set_target_properties(wg_${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  else()
    warpglass_share_headers(wg_${name} libraries)
  endif()
endfunction()

# warpglass_agent(NAME SOURCES... [LINK LIBRARIES...]) declares libwarpglass_NAME.so. Drivers bring
# their own C++ runtime, so an agent carries a private one and exports only what exports.map lists.
function(warpglass_agent name)
  cmake_parse_arguments(ARG "" "" "LINK" ${ARGN})
  set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
  add_library(warpglass_${name} MODULE ${ARG_UNPARSED_ARGUMENTS})
  target_link_libraries(warpglass_${name} PRIVATE wg_agent_common ${ARG_LINK})
  warpglass_share_headers(warpglass_${name} libraries)
  target_link_options(warpglass_${name} PRIVATE -static-libstdc++ -static-libgcc
                      LINKER:--version-script=${exports} LINKER:-z,nodelete LINKER:--no-undefined)
  set_target_properties(warpglass_${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY
                        ${WARPGLASS_AGENT_DIR} LINK_DEPENDS ${exports})
endfunction()

# warpglass_preload(NAME) declares libwarpglass_NAME_preload.so from preload.cpp, which loads that
# agent. It needs tail calls, also in a build without optimisation.
function(warpglass_preload name)
  set(target warpglass_${name}_preload)
  add_library(${target} MODULE preload.cpp)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_compile_options(${target} PRIVATE -O2 -fno-exceptions -fno-sanitize=all)
  target_link_libraries(${target} PRIVATE ${CMAKE_DL_LIBS})
  target_link_options(${target} PRIVATE LINKER:--as-needed)
  set_target_properties(${target} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${WARPGLASS_AGENT_DIR})
  add_dependencies(warpglass_${name} ${target})
endfunction()

add_custom_target(unit_tests)

# warpglass_unit_test(NAME SOURCES... [LINK LIBRARIES...]) declares the GoogleTest program NAME_test.
function(warpglass_unit_test name)
  cmake_parse_arguments(ARG "" "" "LINK" ${ARGN})
  add_executable(${name}_test ${ARG_UNPARSED_ARGUMENTS})
  target_include_directories(${name}_test PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(${name}_test PRIVATE ${ARG_LINK} GTest::gmock GTest::gtest_main)
  # Unoptimised tests compile in half the time.
  target_compile_options(${name}_test PRIVATE -O0)
  warpglass_share_headers(${name}_test unit_tests)
  add_dependencies(unit_tests ${name}_test)
  if(WARPGLASS_UNIT_TESTS)
    add_test(NAME unit.${name} COMMAND ${name}_test)
    # Some tests crash a child on purpose.
    set_tests_properties(unit.${name} PROPERTIES ENVIRONMENT ASAN_OPTIONS=handle_segv=0)
  else()
    set_target_properties(${name}_test PROPERTIES EXCLUDE_FROM_ALL ON)
  endif()
endfunction()
