// Sizes and offsets of types, by OpenCL C's rules: a vector of three takes the room of four.
#pragma once

#include <optional>

#include "isa/spirv/module.h"

namespace warpglass::isa::spirv {

class TypeLayout {
 public:
  TypeLayout(const Module& module, const Definitions& definitions)
      : module_(module), definitions_(definitions) {}

  std::uint64_t size_of(Id type) const { return extent_of(type).size; }
  std::uint64_t offset_of(const Op& structure, std::size_t member) const;
  // The bits of a scalar constant.
  std::optional<std::uint64_t> constant(Id id) const;

 private:
  struct Extent {
    std::uint64_t size = 0;
    std::uint64_t alignment = 1;
  };

  Extent extent_of(Id id) const;
  // Of the first members, without padding after them.
  Extent extent_of_members(const Op& structure, std::size_t members) const;

  const Module& module_;
  const Definitions& definitions_;
};

}  // namespace warpglass::isa::spirv
