warpglass_library(base cache.cpp cuda_parts.cpp error.cpp files.cpp hash.cpp names.cpp privacy.cpp
                  process.cpp spelling.cpp text.cpp LINK Threads::Threads)
target_compile_definitions(wg_base PUBLIC WARPGLASS_VERSION="${PROJECT_VERSION}")
