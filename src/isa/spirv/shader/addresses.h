// Where a shader's pointers lead.
//
// Only those by device address are numbers. Each bound buffer, and each variable in shared memory,
// gets an aligned start of its own, to which the shader's own offsets are added.
#pragma once

#include <optional>

#include "isa/spirv/word_code.h"
#include "warpglass/kernel.h"

namespace warpglass::isa::spirv {

// Empty for a stage's inputs and outputs, and for the handles of images.
std::optional<MemorySpace> space_in_shader(const Definitions& definitions, Id pointer);

// Whether the array that a variable holds is one of buffers, which lie apart.
bool holds_several_buffers(const Definitions& definitions, const Op& variable);
// What the index into such an array is multiplied by.
inline constexpr std::uint64_t kBufferAddressStep = std::uint64_t{1} << 32;

bool has_address_in_shader(const Definitions& definitions, Id pointer);
// Straight code, for a pointer that has one.
Id address_in_shader(WordCode& code, const Definitions& original, Id pointer);

}  // namespace warpglass::isa::spirv
