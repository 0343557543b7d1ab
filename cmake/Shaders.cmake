# Vulkan's examples and test programs need its loader and glslang.
find_library(VULKAN_LOADER vulkan)
find_program(GLSLANG glslangValidator)
if(WARPGLASS_HAS_VULKAN AND VULKAN_LOADER AND GLSLANG)
  set(WARPGLASS_HAS_SHADERS ON)
endif()

# warpglass_shaders(TARGET FOLDER SOURCES...) compiles each to FOLDER/shaders/NAME.spv, with lines.
function(warpglass_shaders target folder)
  file(MAKE_DIRECTORY ${folder}/shaders)
  foreach(source ${ARGN})
    cmake_path(ABSOLUTE_PATH source)
    cmake_path(GET source FILENAME name)
    set(module ${folder}/shaders/${name}.spv)
    add_custom_command(
      OUTPUT ${module}
      COMMAND ${GLSLANG} --quiet -g --target-env vulkan1.2 --depfile ${module}.d -o ${module} ${source}
      DEPENDS ${source}
      DEPFILE ${module}.d)
    list(APPEND modules ${module})
  endforeach()
  add_custom_target(${target}_shaders DEPENDS ${modules})
  add_dependencies(${target} ${target}_shaders)
endfunction()
