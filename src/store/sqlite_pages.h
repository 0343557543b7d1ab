// The layout of a table's pages in an SQLite file.
#pragma once

#include <cstddef>
#include <cstdint>

namespace warpglass::store {

inline constexpr std::uint8_t kInteriorPage = 5;
inline constexpr std::uint8_t kLeafPage = 13;
inline constexpr std::size_t kLeafHeaderBytes = 8;  // An interior page's last child follows them.
inline constexpr std::size_t kPageNumberBytes = 4;
inline constexpr std::size_t kPointerBytes = 2;

}  // namespace warpglass::store
