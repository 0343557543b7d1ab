# Libraries that the build needs, and the optional CUDA parts.

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(CLI11 REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(OpenCL REQUIRED)
find_package(yaml-cpp REQUIRED)
pkg_check_modules(libdw REQUIRED IMPORTED_TARGET libdw)
pkg_check_modules(libelf REQUIRED IMPORTED_TARGET libelf)
pkg_check_modules(ncurses REQUIRED IMPORTED_TARGET ncursesw)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)
pkg_check_modules(spirv_tools REQUIRED IMPORTED_TARGET SPIRV-Tools)

if(WARPGLASS_TESTS)
  find_package(GTest REQUIRED)
endif()

include(CheckSymbolExists)
check_symbol_exists(VK_EXT_descriptor_buffer vulkan/vulkan_core.h WARPGLASS_HAS_VULKAN)
if(NOT WARPGLASS_HAS_VULKAN)
  message(WARNING "Building without the Vulkan agent, which needs headers of 1.3.235 or later")
else()
  find_path(STB_INCLUDE_DIR stb/stb_easy_font.h REQUIRED)
endif()

# Where scripts/ puts what it takes from conda-forge; base::data_directory() agrees.
if(DEFINED ENV{XDG_DATA_HOME})
  set(WARPGLASS_DATA_DIR $ENV{XDG_DATA_HOME}/warpglass)
else()
  set(WARPGLASS_DATA_DIR $ENV{HOME}/.local/share/warpglass)
endif()

# The CUDA agent needs only CUPTI's headers; nvcc builds the CUDA examples and test kernels.
option(WARPGLASS_CUDA "Build the CUDA parts where CUPTI's headers and nvcc are found" ON)
if(WARPGLASS_CUDA)
  set(cuda_roots $ENV{CUDA_HOME} $ENV{CUDA_PATH} ${WARPGLASS_DATA_DIR}/cuda /usr/local/cuda
                 $ENV{CONDA_PREFIX})
  set(cuda_includes include extras/CUPTI/include targets/${CMAKE_SYSTEM_PROCESSOR}-linux/include)
  find_path(CUPTI_INCLUDE_DIR cupti.h HINTS ${cuda_roots} PATH_SUFFIXES ${cuda_includes})
  find_path(CUDA_INCLUDE_DIR cuda.h HINTS ${cuda_roots} PATH_SUFFIXES ${cuda_includes})
  find_path(NVTX_INCLUDE_DIR nvtx3/nvToolsExt.h HINTS ${cuda_roots} PATH_SUFFIXES ${cuda_includes})
  find_program(NVCC nvcc HINTS ${cuda_roots} PATH_SUFFIXES bin)
endif()
