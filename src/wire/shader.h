// The stages of Vulkan's shaders, and how a shader's twin finds its buffer.
//
// A twin takes no argument and no descriptor. Each launch has a table of 64-bit device addresses,
// with one slot for each of its shaders, which leads to that shader's buffer. The table's own
// address is in a push constant. A ray-tracing shader keeps the program's layout, so it reads that
// address from a mailbox, where 0 means that the launch is not counted.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <tuple>

namespace warpglass::wire {

// In the order of the bits of VkShaderStageFlags.
enum class Stage : std::uint8_t {
  vertex,
  tessellation_control,
  tessellation_evaluation,
  geometry,
  fragment,
  compute,
  task,
  mesh,
  ray_generation,
  any_hit,
  closest_hit,
  miss,
  intersection,
  callable,
};

struct StageFacts {
  std::string_view name;
  std::string_view ending;  // A shader's name as a kernel has it.
  std::string_view type;    // For --filter.
  std::uint32_t execution_model;
  std::uint32_t slot;  // Ray-tracing shaders get theirs from kSlotConstant.
};

inline constexpr std::array<StageFacts, 14> kStages{{
    {"vertex", ".vert", "vs", 0, 0},
    {"tessellation_control", ".tesc", "hs", 1, 1},
    {"tessellation_evaluation", ".tese", "ds", 2, 2},
    {"geometry", ".geom", "gs", 3, 3},
    {"fragment", ".frag", "ps", 4, 4},
    {"compute", ".comp", "cs", 5, 0},
    {"task", ".task", "as", 5364, 0},
    {"mesh", ".mesh", "ms", 5365, 1},
    {"ray_generation", ".rgen", "rt", 5313, 0},
    {"any_hit", ".rahit", "rt", 5315, 0},
    {"closest_hit", ".rchit", "rt", 5316, 0},
    {"miss", ".rmiss", "rt", 5317, 0},
    {"intersection", ".rint", "rt", 5314, 0},
    {"callable", ".rcall", "rt", 5318, 0},
}};

inline const StageFacts& facts_of(Stage stage) {
  return kStages.at(static_cast<std::size_t>(stage));
}

inline bool traces_rays(Stage stage) {
  return stage >= Stage::ray_generation;
}

// Empty for a kernel that is no shader.
inline std::optional<Stage> stage_of(std::string_view kernel) {
  for (std::size_t index = 0; index < kStages.size(); ++index) {
    if (kernel.ends_with(kStages.at(index).ending)) return static_cast<Stage>(index);
  }
  return std::nullopt;
}

// The ids of a ray-tracing twin's specialisation constants, of 32 and 64 bits.
inline constexpr std::uint32_t kSlotConstant = 0x7ffffff0;
inline constexpr std::uint32_t kMailboxConstant = kSlotConstant + 1;

// Only compute shaders' lanes have a place in a grid. The others take a ticket as they start, and
// this many tickets make a group.
inline constexpr std::uint32_t kTicketsInGroup = 32;

// What a twin may assume about its device and its pipeline.
struct ShaderTarget {
  std::uint32_t push_offset = 0;  // Of the table's address.
  bool has_int64_atomics = false;
  bool has_subgroup_sums = false;  // In this stage.
  bool has_clock = false;
  bool may_lose_coverage = false;  // The pipeline may turn a fragment's alpha into coverage.

  static auto fields(auto& self) {
    return std::tie(self.push_offset, self.has_int64_atomics, self.has_subgroup_sums,
                    self.has_clock, self.may_lose_coverage);
  }
};

}  // namespace warpglass::wire
