// The little that an agent needs to know of a SPIR-V module. A damaged one only gives less.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>

#include "wire/messages.h"

namespace warpglass::agent {

// The first source file that it names, without the folder.
std::string source_name_in(std::string_view module);

// Of a compute shader. Zeros where it takes arithmetic to know.
std::array<std::uint32_t, 3> group_size_in(std::string_view module, std::string_view entry,
                                           std::span<const wire::SpecializationConstant> constants);

// The bytes of each specialisation constant, by its id.
std::map<std::uint32_t, std::size_t> constant_sizes_in(std::string_view module);

}  // namespace warpglass::agent
