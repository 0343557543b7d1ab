if(NOT WARPGLASS_HAS_NVCC)
  return()
endif()

set(bin ${PROJECT_BINARY_DIR}/tests/bin)
warpglass_cuda_program(cuda_shapes ${bin}/cuda_shapes shapes.cu)
warpglass_cuda_program(cuda_scenarios ${bin}/cuda_scenarios scenarios.cu OPTIONS NO_LINEINFO)
warpglass_cuda_program(cuda_launches ${bin}/cuda_launches launches.cu OPTIONS NO_LINEINFO)
warpglass_cuda_program(cuda_server ${bin}/cuda_server server.cu OPTIONS NO_LINEINFO)
warpglass_cuda_program(cuda_steady ${bin}/cuda_steady steady.cu OPTIONS NO_LINEINFO)
warpglass_cuda_program(cuda_crowded ${bin}/cuda_crowded crowded.cu OPTIONS NO_LINEINFO ARCH 90a)
warpglass_cuda_program(cuda_calls ${bin}/cuda_calls calls.cu)
warpglass_cuda_program(cuda_calls_debug ${bin}/cuda_calls_debug calls.cu OPTIONS NO_LINEINFO -G)
# nvcc itself links this one, as its device code needs linking too.
warpglass_nvcc(${bin}/cuda_calls_linked calls.cu -rdc=true)
add_custom_target(cuda_calls_linked ALL DEPENDS ${bin}/cuda_calls_linked)
warpglass_cuda_program(cuda_graphs ${bin}/cuda_graphs graphs.cu OPTIONS NO_LINEINFO)
warpglass_cuda_program(cuda_tool_forms ${bin}/cuda_tool_forms tool_forms.cu)

if(TARGET warpglass_cuda)
  set(backend ${CMAKE_CURRENT_BINARY_DIR}/faults.o)
  warpglass_nvcc(${backend} faults.cu -c -Xcompiler=-fPIC)
  add_library(cuda_faults_backend STATIC ${backend})
  set_target_properties(cuda_faults_backend PROPERTIES LINKER_LANGUAGE CXX)
  warpglass_faults_program(cuda_agent_faults cuda LINK cuda_faults_backend cuda_runtime
                           AGENT_PARTS wg_agent_names wg_cuda_activity wg_cuda_buffers wg_cuda_libraries)
endif()

set(cubins ${PROJECT_BINARY_DIR}/tests/cubins)
warpglass_cubin(shapes_cubin ${cubins}/shapes.cubin shapes.cu)
warpglass_cubin(scenarios_cubin ${cubins}/scenarios.cubin scenarios.cu NO_LINEINFO)
warpglass_cubin(crowded_cubin ${cubins}/crowded.cubin crowded.cu NO_LINEINFO ARCH 90a)
warpglass_cubin(calls_cubin ${cubins}/calls.cubin calls.cu)
warpglass_cubin(calls_debug_cubin ${cubins}/calls_debug.cubin calls.cu NO_LINEINFO -G)

# One cubin for each generation that this nvcc knows.
add_custom_target(generation_cubins)
execute_process(COMMAND ${NVCC} --list-gpu-code OUTPUT_VARIABLE known)
foreach(arch 75 80 86 89 100a 120)
  string(REGEX MATCH "[0-9]+" sm ${arch})
  if(known MATCHES "sm_${sm}\n")
    warpglass_cubin(sm_${sm}_cubin ${cubins}/sm_${sm}.cubin generations.cu ARCH ${arch}
                    -I${PROJECT_SOURCE_DIR}/examples)
    add_dependencies(generation_cubins sm_${sm}_cubin)
  endif()
endforeach()

# One for each encoding.
add_custom_target(emulated_cubins)
foreach(sm 75 86 90 120)
  warpglass_cubin(emulated_${sm}_cubin ${cubins}/emulated_${sm}.cubin emulated.cu ARCH ${sm})
  add_dependencies(emulated_cubins emulated_${sm}_cubin)
endforeach()
