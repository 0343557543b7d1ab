// What the writer and the reader of traces must agree on. docs/traces.md gives the same in words.
#pragma once

#include <bit>
#include <cstdint>
#include <string_view>
#include <tuple>

#include "warpglass/trace.h"

namespace warpglass::trace_format {

static_assert(std::endian::native == std::endian::little, "numbers are copied as they lie");

// A zstd frame that decoders skip. The version, in four bytes, completes it.
inline constexpr std::string_view kMagic{"\x50\x2a\x4d\x18\x0c\0\0\0WGTRACE\0", 16};
// Raised only when older readers would misread a file.
inline constexpr std::uint32_t kVersion = 1;
inline constexpr std::string_view kExtension = ".wgtrace";

// Each is one zstd frame, which holds this byte, the body's size in four, and the body.
enum class Chunk : char { header = 'H', sites = 'S', records = 'R', end = 'E' };
inline constexpr std::size_t kChunkLead = 5;
inline constexpr std::size_t kLargestChunk = std::size_t{16} << 20;
// A reader holds all of a file's sites. The bytes are those of their chunks' bodies.
inline constexpr std::uint64_t kMostSites = 1'000'000;
inline constexpr std::uint64_t kMostSiteBytes = std::uint64_t{1} << 30;

// Empty if a trace may have that much.
inline std::string excess_of_sites(std::uint64_t sites, std::uint64_t bytes) {
  if (sites > kMostSites) return "more than " + std::to_string(kMostSites) + " sites";
  if (bytes <= kMostSiteBytes) return {};
  return "more than " + std::to_string(kMostSiteBytes >> 20) + " MiB of sites";
}

// What follows a record's site and flags, in this order.
enum Flag : std::uint8_t {
  new_warp = 1,
  new_mask = 2,
  has_clock = 4,
  strided = 8,
  scattered = 16,
  has_values = 32,
};

// Differences, of either sign, as small numbers.
inline std::uint64_t fold_sign(std::uint64_t difference) {
  return difference << 1 ^ (0 - (difference >> 63));
}

inline std::uint64_t unfold_sign(std::uint64_t folded) {
  return folded >> 1 ^ (0 - (folded & 1));
}

template <typename Self, typename Type>
concept Is = std::is_same_v<std::remove_const_t<Self>, Type>;

// Each lists what the file holds of a struct, in its order there.
auto fields(Is<TraceHeader> auto& r) {
  auto& [lanes, group] = r.shape;
  return std::tie(r.version, r.tool, r.name, r.kernel, r.isa, r.level, r.device.name,
                  r.device.cores, r.pid, r.launch, lanes[0], lanes[1], lanes[2], group[0], group[1],
                  group[2], r.warp_size, r.warps_are_modelled, r.coverage.groups,
                  r.coverage.recorded_groups, r.coverage.cut_records);
}

auto fields(Is<Block> auto& r) {
  return std::tie(r.id, r.function, r.first, r.size);
}

auto fields(Is<ValueShape> auto& r) {
  return std::tie(r.type, r.width);
}

auto fields(Is<Instruction> auto& r) {
  return std::tie(r.id, r.block, r.address, r.opcode, r.text, r.op_class, r.type, r.width, r.value);
}

auto fields(Is<MemoryAccess> auto& r) {
  return std::tie(r.kind, r.space, r.bytes, r.has_address);
}

auto fields(Is<TraceSite> auto& r) {
  return std::tie(r.place, r.block, r.instruction, r.access, r.function, r.file, r.line, r.source);
}

}  // namespace warpglass::trace_format
