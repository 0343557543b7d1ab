// Sizes as people type them. All throw base::Error, naming `option`.
#pragma once

#include <string>

#include "device/occupancy.h"

namespace warpglass::cli {

std::uint64_t amount_of(const char* option, const std::string& text);
std::uint64_t positive_amount_of(const char* option, const std::string& text);
device::Extent extent_of(const char* option, const std::string& text);

}  // namespace warpglass::cli
