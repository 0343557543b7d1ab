warpglass_library(amdgcn code_object.cpp instructions.cpp listing.cpp LINK wg_isa_common
                  nlohmann_json::nlohmann_json)
