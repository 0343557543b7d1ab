# What `cmake --install` gives. No file in it names the prefix, so the whole may be moved. The
# folders are fixed, since the program finds its agents at ../lib/warpglass.

install(TARGETS warpglass DESTINATION bin)
install(TARGETS warpglass_opencl warpglass_opencl_preload warpglass-replay warpglass-self-test
                wg_model wg_trace DESTINATION lib/warpglass)
install(TARGETS warpglass-meter-cuda warpglass-meter-opencl warpglass-shader DESTINATION lib/warpglass)
if(TARGET warpglass_cuda)
  install(TARGETS warpglass_cuda DESTINATION lib/warpglass)
endif()
if(TARGET warpglass_vulkan)
  install(TARGETS warpglass_vulkan DESTINATION lib/warpglass)
  install(DIRECTORY ${WARPGLASS_AGENT_DIR}/share DESTINATION lib/warpglass)
endif()
add_dependencies(warpglass wg_trace)

install(DIRECTORY include/warpglass DESTINATION include)
install(DIRECTORY docs/ DESTINATION share/doc/warpglass/docs)
install(DIRECTORY examples/tools DESTINATION share/doc/warpglass/examples)
install(FILES LICENSE README.md DESTINATION share/doc/warpglass)

include(CMakePackageConfigHelpers)
set(config ${PROJECT_BINARY_DIR}/WarpglassConfig)
configure_package_config_file(cmake/WarpglassConfig.cmake.in ${config}.cmake
                              INSTALL_DESTINATION lib/cmake/Warpglass NO_SET_AND_CHECK_MACRO)
write_basic_package_version_file(${config}Version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${config}.cmake ${config}Version.cmake DESTINATION lib/cmake/Warpglass)
