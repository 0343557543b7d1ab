if(NOT WARPGLASS_HAS_SHADERS)
  return()
endif()
set(folder ${PROJECT_BINARY_DIR}/tests/bin/vulkan)

add_library(vulkan_scene_parts STATIC all_queues.cpp scenes.cpp)
target_link_libraries(vulkan_scene_parts PUBLIC example_vulkan)
target_compile_options(vulkan_scene_parts PRIVATE -O0)

add_executable(vulkan_scenes answers.cpp compute.cpp graphics.cpp main.cpp objects.cpp queues.cpp
                             rays.cpp)
target_link_libraries(vulkan_scenes PRIVATE vulkan_scene_parts)
target_include_directories(vulkan_scenes PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_compile_options(vulkan_scenes PRIVATE -O0)
set_target_properties(vulkan_scenes PROPERTIES OUTPUT_NAME scenes RUNTIME_OUTPUT_DIRECTORY ${folder})
file(GLOB shaders CONFIGURE_DEPENDS *.comp *.frag *.geom *.mesh *.r* *.task *.tes? *.vert)
warpglass_shaders(vulkan_scenes ${folder} ${shaders})

add_library(vulkan_faults MODULE faulty_clock.cpp faulty_layer.cpp faulty_queues.cpp
                                 faulty_tally.cpp)
target_compile_options(vulkan_faults PRIVATE -O0)
set_target_properties(vulkan_faults PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${folder})
configure_file(faulty_layer.json ${folder}/faulty_layer.json COPYONLY)

warpglass_faults_program(vulkan_process vulkan backend.cpp LINK vulkan_scene_parts)
foreach(program vulkan_process vulkan_process_tsan)
  if(TARGET ${program})
    # Beside the shaders.
    set_target_properties(${program} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${folder})
    add_dependencies(${program} vulkan_scenes_shaders)
  endif()
endforeach()
