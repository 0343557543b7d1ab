#include "isa/sass/generation.h"

#include <fmt/core.h>

#include <array>

#include "base/error.h"

namespace warpglass::sass {
namespace {

using enum Encoding;

struct GenerationRow {
  std::uint32_t sm;
  Encoding encoding;
  int warps_in_core;
};

// Before CUDA 13, sm_110 was called sm_101.
constexpr std::array kRows = std::to_array<GenerationRow>({
    {75, turing, 32},
    {80, ampere, 64},
    {86, ampere, 48},
    {87, ampere, 48},
    {88, ampere, 48},
    {89, ampere, 48},
    {90, hopper, 64},
    {100, blackwell, 64},
    {101, blackwell, 48},
    {103, blackwell, 64},
    {110, blackwell, 48},
    {120, blackwell, 48},
    {121, blackwell, 48},
});

std::uint32_t first_argument_offset(Encoding encoding) {
  if (encoding == blackwell) return 0x380;
  return encoding == hopper ? 0x210 : 0x160;
}

}  // namespace

std::optional<Generation> find_generation(std::uint32_t sm) {
  for (const GenerationRow& row : kRows) {
    if (row.sm != sm) continue;
    const std::uint32_t first = first_argument_offset(row.encoding);
    return Generation{.sm = sm,
                      .encoding = row.encoding,
                      .first_argument_offset = first,
                      .first_large_argument_offset = row.encoding < hopper ? 0x1a80 : first,
                      .group_size_offset = row.encoding == blackwell ? 0x360U : 0,
                      .group_count_offset = row.encoding == blackwell ? 0x370U : 0xc,
                      .warps_in_quarter = row.warps_in_core / 4,
                      .sums_over_lanes = row.encoding >= ampere,
                      .elects = row.encoding >= hopper,
                      .has_run = sm == 90};
  }
  return std::nullopt;
}

Generation generation_of(std::uint32_t sm) {
  if (const std::optional<Generation> generation = find_generation(sm)) return *generation;
  throw base::Error(fmt::format("its code is for sm_{}, which we do not rewrite", sm),
                    fmt::format("counts need one of {}", kRewrittenGenerations));
}

}  // namespace warpglass::sass
