// Sizes as people type them. All throw base::Error, naming `option`.
#pragma once

#include <string>
#include <vector>

#include "device/occupancy.h"

namespace warpglass::cli {

std::uint64_t amount_of(const char* option, const std::string& text);
std::uint64_t positive_amount_of(const char* option, const std::string& text);
// One to three, as in 16x16.
std::vector<std::uint64_t> sizes_of(const char* option, const std::string& text);
// The same, with 1 for those that are left out.
device::Extent extent_of(const char* option, const std::string& text);

}  // namespace warpglass::cli
