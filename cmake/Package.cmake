# What `cmake --install` gives. No file in it names the prefix, so the whole may be moved. The
# folders are fixed, since the program finds its agents at ../lib/warpglass.

set_target_properties(warpglass PROPERTIES INSTALL_RPATH $ORIGIN/../lib/warpglass)
set_target_properties(warpglass-shader PROPERTIES INSTALL_RPATH $ORIGIN)
install(TARGETS warpglass RUNTIME_DEPENDENCY_SET needed DESTINATION bin)
install(TARGETS warpglass_opencl warpglass_opencl_preload warpglass-replay warpglass-self-test
                warpglass-meter-cuda warpglass-meter-opencl warpglass-shader wg_model wg_trace
        DESTINATION lib/warpglass)
foreach(agent cuda vulkan level_zero level_zero_preload)
  if(TARGET warpglass_${agent})
    install(TARGETS warpglass_${agent} DESTINATION lib/warpglass)
  endif()
endforeach()
if(TARGET warpglass_vulkan)
  install(DIRECTORY ${WARPGLASS_AGENT_DIR}/share DESTINATION lib/warpglass)
endif()
if(TARGET warpglass_http)
  install(TARGETS warpglass_http RUNTIME_DEPENDENCY_SET needed DESTINATION lib/warpglass)
endif()
# Those that change their names between releases, or that small systems lack. The .deb has none.
install(RUNTIME_DEPENDENCY_SET needed DESTINATION lib/warpglass COMPONENT libraries
        PRE_INCLUDE_REGEXES "^lib(cpp-httplib|dw|elf|fmt|sqlite3|yaml-cpp)\\.so" PRE_EXCLUDE_REGEXES .)
add_dependencies(warpglass wg_trace)

install(DIRECTORY include/warpglass DESTINATION include)
install(DIRECTORY docs/ DESTINATION share/doc/warpglass/docs)
install(DIRECTORY examples/tools DESTINATION share/doc/warpglass/examples)
# The pages link to these.
install(DIRECTORY include/warpglass DESTINATION share/doc/warpglass/include)
install(FILES tests/integration/trace_reader.py DESTINATION share/doc/warpglass/tests/integration)
install(FILES LICENSE NOTICE README.md DESTINATION share/doc/warpglass)

foreach(package libcli11-dev libcpp-httplib-dev libdw-dev libfmt-dev libsqlite3-dev libstb-dev
                libstdc++6 libxxhash-dev libyaml-cpp-dev nlohmann-json3-dev spirv-headers spirv-tools)
  install(FILES /usr/share/doc/${package}/copyright DESTINATION share/doc/warpglass/licenses
          RENAME ${package} OPTIONAL)
endforeach()
# Those files only point to these texts.
foreach(licence GPL-2 GPL-3 LGPL-3)
  install(FILES /usr/share/common-licenses/${licence} DESTINATION share/doc/warpglass/licenses
          OPTIONAL)
endforeach()
file(GLOB bundled RELATIVE ${PROJECT_SOURCE_DIR}/web/node_modules web/node_modules/d3-*)
foreach(package ${bundled} fzstd internmap preact)
  install(FILES web/node_modules/${package}/LICENSE DESTINATION share/doc/warpglass/licenses
          RENAME ${package} OPTIONAL)
endforeach()

# warpglass_generated(WHAT FOLDER NAME) installs what `warpglass generate WHAT` prints.
function(warpglass_generated what folder name)
  set(file ${PROJECT_BINARY_DIR}/generated/${what})
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/generated)
  install(CODE "execute_process(COMMAND \"$<TARGET_FILE:warpglass>\" generate ${what}
                                OUTPUT_FILE \"${file}\" COMMAND_ERROR_IS_FATAL ANY)")
  install(FILES ${file} DESTINATION ${folder} RENAME ${name})
endfunction()
warpglass_generated(man share/man/man1 warpglass.1)
warpglass_generated(bash share/bash-completion/completions warpglass)
warpglass_generated(zsh share/zsh/vendor-completions _warpglass)
warpglass_generated(fish share/fish/vendor_completions.d warpglass.fish)

include(CMakePackageConfigHelpers)
set(config ${PROJECT_BINARY_DIR}/WarpglassConfig)
configure_package_config_file(cmake/WarpglassConfig.cmake.in ${config}.cmake
                              INSTALL_DESTINATION lib/cmake/Warpglass NO_SET_AND_CHECK_MACRO)
write_basic_package_version_file(${config}Version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${config}.cmake ${config}Version.cmake DESTINATION lib/cmake/Warpglass)

set(CPACK_GENERATOR TGZ DEB)
set(CPACK_PACKAGE_NAME warpglass)
set(CPACK_PACKAGE_FILE_NAME warpglass-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "GPU profiler for CUDA, OpenCL, Vulkan and Level Zero")
set(CPACK_PACKAGE_DESCRIPTION "Shows why an unmodified GPU program is slow, down to the source line.")
set(CPACK_PACKAGE_CONTACT "The Warpglass project")
set(CPACK_PROJECT_CONFIG_FILE ${CMAKE_CURRENT_LIST_DIR}/PackageKinds.cmake)
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "clang-15, llvm-15, llvm-spirv-15")
include(CPack)
