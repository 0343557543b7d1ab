# Each example is a folder with a host program (main.cpp) that serves every API, and its kernels in
# OpenCL C (NAME.cl), CUDA (NAME.cu) and GLSL (KERNEL.comp). `overdraw` draws, so it is Vulkan's alone.
set(examples copies divergence mandelbrot matmul reduction saxpy stencil strided tiny_launches
             transpose)

add_library(example_common STATIC common/example.cpp common/options.cpp common/values.cpp)
target_include_directories(example_common PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})

add_library(example_opencl OBJECT common/opencl_device.cpp)
target_link_libraries(example_opencl PUBLIC example_common OpenCL::OpenCL)
add_custom_target(examples_opencl)

if(WARPGLASS_HAS_NVCC)
  add_library(example_cuda OBJECT common/cuda_device.cpp)
  target_link_libraries(example_cuda PUBLIC example_common cuda_runtime)
  add_custom_target(examples_cuda)
endif()

if(WARPGLASS_HAS_SHADERS)
  set(vulkan_folder ${CMAKE_CURRENT_BINARY_DIR}/vulkan)
  add_library(example_vulkan STATIC common/vulkan_canvas.cpp common/vulkan_gpu.cpp)
  target_link_libraries(example_vulkan PUBLIC example_common ${VULKAN_LOADER})
  add_library(example_vulkan_device OBJECT common/vulkan_device.cpp)
  target_link_libraries(example_vulkan_device PUBLIC example_vulkan)

  add_executable(overdraw overdraw/main.cpp)
  target_link_libraries(overdraw PRIVATE example_vulkan)
  set_target_properties(overdraw PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${vulkan_folder})
  warpglass_shaders(overdraw ${vulkan_folder} overdraw/marble.frag overdraw/tile.vert)
  add_custom_target(examples_vulkan DEPENDS overdraw)
endif()

foreach(name ${examples})
  add_library(example_${name} OBJECT ${name}/main.cpp)
  target_link_libraries(example_${name} PUBLIC example_common)

  set(kernel_path ${CMAKE_CURRENT_SOURCE_DIR}/${name}/${name}.cl)
  file(READ ${kernel_path} kernel_text)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${kernel_path})
  configure_file(common/opencl_source.cpp.in ${name}_source.cpp @ONLY)
  add_executable(opencl_${name} ${CMAKE_CURRENT_BINARY_DIR}/${name}_source.cpp)
  target_link_libraries(opencl_${name} PRIVATE example_${name} example_opencl)
  set_target_properties(opencl_${name} PROPERTIES OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY
                                                  ${CMAKE_CURRENT_BINARY_DIR}/opencl)
  add_dependencies(examples_opencl opencl_${name})

  if(WARPGLASS_HAS_SHADERS)
    add_executable(vulkan_${name})
    target_link_libraries(vulkan_${name} PRIVATE example_${name} example_vulkan_device)
    set_target_properties(vulkan_${name} PROPERTIES OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY
                                                    ${vulkan_folder})
    file(GLOB shaders CONFIGURE_DEPENDS ${name}/*.comp)
    warpglass_shaders(vulkan_${name} ${vulkan_folder} ${shaders})
    add_dependencies(examples_vulkan vulkan_${name})
  endif()

  if(WARPGLASS_HAS_NVCC)
    warpglass_cuda_program(cuda_${name} ${CMAKE_CURRENT_BINARY_DIR}/cuda/${name} ${name}/${name}.cu
                           OPTIONS -I${CMAKE_CURRENT_SOURCE_DIR} LINK example_${name} example_cuda)
    add_dependencies(examples_cuda cuda_${name})
  endif()
endforeach()
