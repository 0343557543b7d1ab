if(NOT WARPGLASS_HAS_VULKAN)
  return()
endif()

warpglass_agent(
  vulkan
  abilities.cpp
  bindings.cpp
  calls.cpp
  choice.cpp
  clock.cpp
  command_buffer.cpp
  command_buffers.cpp
  copies.cpp
  counted_launches.cpp
  device.cpp
  hud.cpp
  hud_panel.cpp
  labels.cpp
  launches.cpp
  layer.cpp
  layouts.cpp
  leg.cpp
  machine_code.cpp
  mirror.cpp
  names.cpp
  pipeline.cpp
  pipelines.cpp
  pools.cpp
  queue.cpp
  recipe.cpp
  recording.cpp
  resources.cpp
  shaders.cpp
  submits.cpp
  transfers.cpp
  turn.cpp
  waits.cpp)
# The loader finds it by XDG_DATA_DIRS, which only `warpglass run` points here.
configure_file(warpglass.json ${WARPGLASS_AGENT_DIR}/share/vulkan/implicit_layer.d/warpglass.json
               COPYONLY)
target_include_directories(warpglass_vulkan SYSTEM PRIVATE ${STB_INCLUDE_DIR})
