warpglass_library(
  monitor
  cpu.cpp
  drm_files.cpp
  fdinfo.cpp
  gpm.cpp
  gpu_metrics.cpp
  hwmon.cpp
  kernel_files.cpp
  metrics.cpp
  monitor.cpp
  nvml.cpp
  rapl.cpp
  sample.cpp
  source.cpp
  sysfs.cpp
  LINK
  wg_device
  fmt::fmt
  ${CMAKE_DL_LIBS})

find_path(SYSMAN_INCLUDE_DIR level_zero/zes_api.h)
if(SYSMAN_INCLUDE_DIR)
  target_sources(wg_monitor PRIVATE level_zero.cpp metric_streamer.cpp sysman.cpp)
  target_include_directories(wg_monitor SYSTEM PRIVATE ${SYSMAN_INCLUDE_DIR})
  set_source_files_properties(monitor.cpp PROPERTIES COMPILE_DEFINITIONS
                                                     WARPGLASS_MONITOR_LEVEL_ZERO)
else()
  message(WARNING "Building the monitor without Level Zero, whose headers are missing")
endif()
