warpglass_library(
  serve
  confinement.cpp
  guard.cpp
  job.cpp
  json.cpp
  listener.cpp
  live.cpp
  prometheus.cpp
  results.cpp
  site.cpp
  workbench.cpp
  LINK
  wg_monitor
  wg_report
  wg_targets
  ${CMAKE_DL_LIBS})

# Distributions have cpp-httplib only as a shared library, whose name changes with each version. So
# a module links it, and an installation carries its own copy.
pkg_check_modules(httplib IMPORTED_TARGET cpp-httplib)
if(NOT httplib_FOUND)
  message(WARNING "Building without `warpglass serve`, which needs cpp-httplib")
  return()
endif()
add_library(warpglass_http MODULE http_library.cpp)
target_include_directories(warpglass_http PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(warpglass_http PRIVATE PkgConfig::httplib)
set_target_properties(warpglass_http PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${WARPGLASS_AGENT_DIR}
                                                INSTALL_RPATH $ORIGIN)
add_dependencies(wg_serve warpglass_http)
