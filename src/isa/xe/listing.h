#pragma once

#include "isa/common/flow_builder.h"

namespace warpglass::xe {

inline constexpr std::uint32_t kCellBytes = 4;

// The instructions in the output of `iga64 -d -Xprint-pc -Xprint-deps`.
std::vector<isa::Listed> parse_listing(std::string_view text, std::uint32_t register_bytes);

}  // namespace warpglass::xe
