warpglass_unit_test(advice rules_test.cpp LINK wg_analysis)

if(WARPGLASS_HAS_NVCC)
  warpglass_unit_test(sass_lanes sass_lanes_test.cpp LINK wg_analysis)
  target_compile_definitions(sass_lanes_test PRIVATE WARPGLASS_CUBINS="${CMAKE_CURRENT_BINARY_DIR}")
  foreach(arch 75 90 120)
    if(nvcc_targets MATCHES sm_${arch})
      warpglass_cubin(indices_${arch}_cubin ${CMAKE_CURRENT_BINARY_DIR}/sm_${arch}.cubin indices.cu
                      ARCH ${arch})
      add_dependencies(sass_lanes_test indices_${arch}_cubin)
    endif()
  endforeach()
endif()
