// The origin of a launch: the PyTorch operators and the Python line that made it.
#pragma once

#include <cstdint>

namespace warpglass::agent::names {

// Call once, before any launch. False where launches will have no origins, as in a C++ program.
bool start_origins();

// Call on the launching thread, during the call with this id. `kernel` is its name, if it has one.
void record_origin(std::uint64_t call, const char* kernel);

}  // namespace warpglass::agent::names
