// Where CPython keeps its frames. Agents read them from inside, and the sampler from outside.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string_view>

namespace warpglass::wire::python {

enum class Position {
  bytes,    // An int: the offset in the bytecode.
  units,    // An int: half of that.
  address,  // Of the instruction, inside the code object.
};

// Offsets in a 64-bit build with the GIL. A minor version keeps them through all its releases.
struct Layout {
  std::string_view version;
  std::size_t thread_frame;                  // In PyThreadState.
  std::optional<std::size_t> c_frame_frame;  // Where that holds a _PyCFrame, in that.
  std::size_t frame_caller;
  std::size_t frame_code;
  std::size_t frame_position;
  Position position;
  std::size_t code_first_line;
  std::size_t code_file;  // The function's name follows it.
  std::size_t code_line_table;
  std::size_t code_size;  // With Position::address, where the bytecode starts.
  std::size_t ascii_size;
  std::size_t compact_size;
};

inline constexpr std::array kLayouts{
    Layout{"3.8.", 24, {}, 24, 32, 104, Position::bytes, 40, 104, 120, 176, 48, 72},
    Layout{"3.9.", 24, {}, 24, 32, 104, Position::bytes, 40, 104, 120, 176, 48, 72},
    Layout{"3.10.", 24, {}, 24, 32, 96, Position::units, 40, 104, 120, 176, 48, 72},
    Layout{"3.11.", 56, 8, 48, 32, 56, Position::address, 72, 112, 136, 184, 48, 72},
    Layout{"3.12.", 56, 0, 8, 0, 56, Position::address, 68, 112, 136, 192, 40, 56},
    Layout{"3.13.", 72, {}, 8, 0, 56, Position::address, 68, 112, 136, 200, 40, 56},
    Layout{"3.14.", 72, {}, 8, 0, 56, Position::address, 68, 112, 136, 208, 40, 56}};

inline constexpr std::size_t kObjectType = 8;
inline constexpr std::size_t kTypeObjectSize = 32;
inline constexpr std::size_t kLength = 16;
inline constexpr std::size_t kTextState = 32;
inline constexpr std::size_t kBytesData = 32;

}  // namespace warpglass::wire::python
