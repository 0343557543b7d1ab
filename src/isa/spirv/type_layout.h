// Sizes and offsets of types: as a shader's decorations give them, or else by OpenCL C's rules,
// where a vector of three takes the room of four.
#pragma once

#include <optional>

#include "isa/spirv/module.h"

namespace warpglass::isa::spirv {

// It recurses, so the module must have passed check_extent.
class TypeLayout {
 public:
  TypeLayout(const Module& module, const Definitions& definitions)
      : module_(module), definitions_(definitions) {}

  std::uint64_t size_of(Id type) const { return extent_of(type).size; }
  std::uint64_t offset_of(const Op& structure, std::size_t member) const;
  // From one element of an array, a matrix or a vector to the next.
  std::uint64_t stride_of(const Op& whole) const;
  // What a shader's load or store of it moves, so without any padding.
  std::uint64_t data_bytes_of(Id type) const;
  // The bits of a scalar constant.
  std::optional<std::uint64_t> constant(Id id) const;

 private:
  struct Extent {
    std::uint64_t size = 0;
    std::uint64_t alignment = 1;
  };

  std::optional<std::uint64_t> fold(const Op& op) const;
  std::uint64_t find_data_bytes(Id id) const;
  Extent extent_of(Id id) const;
  Extent find_extent(Id id) const;
  // Of the first members, without padding after them.
  Extent extent_of_members(const Op& structure, std::size_t members) const;

  const Module& module_;
  const Definitions& definitions_;
  // Types and constants share their parts, so each is worked out once.
  mutable std::unordered_map<Id, Extent> extents_;
  mutable std::unordered_map<Id, std::uint64_t> data_bytes_;
  mutable std::unordered_map<Id, std::optional<std::uint64_t>> folded_;
};

}  // namespace warpglass::isa::spirv
