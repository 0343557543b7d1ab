// A compiled kernel as the offline analyzer sees it: the kernel model, and what only machine code
// has.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "warpglass/kernel.h"

namespace warpglass::isa {

enum class Category : std::uint8_t {
  alu,
  transcendental,
  matrix,
  texture,
  interpolation,
  global_read,
  global_write,  // Atomics and a shader's outputs too.
  shared,
  scratch,
  scalar,  // Done once for a whole warp, by a unit of its own.
  control,
};
inline constexpr std::size_t kCategories = static_cast<std::size_t>(Category::control) + 1;

// The smallest part of a register that is followed. Those of the counted file come first.
using Cell = std::uint16_t;
inline constexpr Cell kFirstScalarCell = 4096;
inline constexpr Cell kFirstFlagCell = kFirstScalarCell + 256;
inline constexpr Cell kCells = kFirstFlagCell + 32;

// `to` becomes `from + amount`, or just `amount`.
struct Sum {
  Cell to = 0;
  std::optional<Cell> from;
  std::int32_t amount = 0;
};

// Of a cell with a constant. A relation stands for its opposite too.
struct Comparison {
  enum class Relation : std::uint8_t { equal, less, greater };

  Cell cell = 0;
  Relation relation = Relation::equal;
  std::int32_t bound = 0;
};

// From a name such as "ge" or "NE". `is_swapped` where the constant comes first.
std::optional<Comparison::Relation> relation_named(std::string_view name, bool is_swapped);
// A whole decimal or hexadecimal number of 32 bits, with any sign.
std::optional<std::int32_t> constant_in(std::string_view operand);

struct Operation {
  Category category = Category::alu;
  float lanes = 0;  // That the unit must serve; more than a warp has for a slow instruction.
  float bytes = 0;  // Moved for the whole warp.
  bool needs_integer_unit = false;  // Where that is narrower than the rest of the ALU.
  bool keeps_some_lanes = false;    // What it writes is not wholly replaced.
  bool filters = false;             // A texture's sample, as opposed to a fetch of single texels.
  std::vector<Cell> reads;
  std::vector<Cell> writes;
  std::optional<Sum> sum;
  std::optional<Comparison> comparison;
};

// The compiler's own figures.
struct Allocation {
  std::uint32_t warp_size = 32;
  std::uint32_t registers = 0;  // For each lane; on Intel, for each warp, as are the bytes below.
  std::optional<std::uint32_t> scalar_registers;
  std::optional<std::uint64_t> spill_bytes;
  std::uint64_t scratch_bytes = 0;
  std::uint64_t shared_bytes = 0;  // Static, of a group.
  std::uint32_t barriers = 0;
  std::optional<std::array<std::uint64_t, 3>> group;  // The required one, or else the largest.
  bool requires_group = false;
  bool cu_mode = false;
};

struct MachineKernel {
  Kernel code;                        // It has only its name and ISA if it could not be decoded.
  std::vector<Operation> operations;  // By instruction.
  Allocation allocation;
  std::uint32_t cells_in_register = 1;
  bool takes_images = false;
  std::vector<std::string> warnings;
};

// By a kernel's name: whether its code is to be decoded, besides its figures.
using Wanted = std::function<bool(const std::string&)>;

std::string_view name_of(Category category);

}  // namespace warpglass::isa
