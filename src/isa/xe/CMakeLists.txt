warpglass_library(xe listing.cpp zebin.cpp LINK wg_isa_common yaml-cpp)
