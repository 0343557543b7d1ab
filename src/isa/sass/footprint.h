// What each kernel of a cubin takes of a core, for any generation.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace warpglass::sass {

struct Footprint {
  std::string kernel;
  std::uint32_t sm = 0;
  std::uint32_t registers = 0;
  std::uint64_t shared_bytes = 0;  // Static, without what the driver reserves.
  std::uint32_t stack_bytes = 0;   // Of a lane.
  std::uint32_t barriers = 0;
  std::optional<std::array<std::uint64_t, 3>> group;  // The required one, or else the largest.
  bool requires_group = false;
};

bool is_cubin(std::string_view bytes);
// By name. Throws base::Error if the cubin is damaged or not linked.
std::vector<Footprint> footprints_of(std::string_view cubin);

}  // namespace warpglass::sass
