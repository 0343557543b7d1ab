# Objects, since nothing refers to NVTX's entry point and a library would lose it.
add_library(wg_agent_names OBJECT deferred_ranges.cpp origins.cpp python_frames.cpp python_sites.cpp
            repeats.cpp torch_library.cpp)
target_link_libraries(wg_agent_names PUBLIC wg_agent_common ${CMAKE_DL_LIBS})

if(NVTX_INCLUDE_DIR)
  target_sources(wg_agent_names PRIVATE nvtx.cpp)
  target_include_directories(wg_agent_names SYSTEM PRIVATE ${NVTX_INCLUDE_DIR})
else()
  message(STATUS "No NVTX ranges: NVTX's headers were not found (scripts/install cuda gets them)")
endif()
