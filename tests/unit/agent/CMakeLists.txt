warpglass_unit_test(agent common_test.cpp redirect_test.cpp LINK wg_agent_common)
warpglass_unit_test(repeats repeats_test.cpp LINK wg_agent_names)

if(TARGET wg_cuda_buffers)
  warpglass_unit_test(cuda_buffers cuda_buffers_test.cpp LINK wg_cuda_buffers)
  warpglass_unit_test(cuda_activity cuda_activity_test.cpp ../collect/synthetic_run.cpp
                      LINK wg_cuda_activity wg_collect wg_report)
  if(WARPGLASS_HAS_NVCC)
    target_compile_definitions(cuda_buffers_test PRIVATE WARPGLASS_NVCC="${NVCC}")
  endif()
endif()
