// The buffer of a twin whose CounterLayout has `recording`, in 64-bit words:
//
//   counters | ProbeControl, at control_offset() | lifetimes, at data_offset() | records
//
// Before a launch the agent zeroes the counters and writes the control; the rest may hold anything.
// Afterwards it saves the words from data_offset() up to used_words() in a file.
//
// A lifetime is two words, in the slot `group * warps in a group + warp`. Each warp writes its own,
// unless that lies beyond `lifetime_slots`.
//   0  the clock at entry
//   1  the clock's low 48 bits at the last exit | location << 48
//
// A record takes its place by an atomic addition of its size to `cursor`. One that would end beyond
// `end` writes nothing, and adds to `cut_words` and `cut_records`.
//   0  the site's index | mask << 32
//   1  group | warp << 32 | location << 48
//      the clock, if the site has one
//      an address for each lane of the mask, lowest first, if the site has them
//      likewise each lane's value, padded to whole words with anything
//
// A location is core << 6 | slot, or 0. Without warps, each lane is a warp with the mask 1.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>

#include "wire/messages.h"

namespace warpglass::wire {

inline constexpr std::uint32_t kLifetimeWords = 2;
inline constexpr std::uint32_t kRecordHeaderWords = 2;
inline constexpr int kSlotBits = 6;
inline constexpr std::uint64_t kMostRecordingBytes = std::uint64_t{16} << 30;  // Below 2^32 words.

// Neighbours share cache lines, so groups are sampled in runs.
inline constexpr int kSampleRunBits = 2;
// The golden ratio spreads the runs evenly, whatever the shape of the launch.
inline constexpr std::uint32_t kSampleFactor = 0x9e3779b9;

struct ProbeControl {
  // Twins only read these.
  std::uint32_t lifetime_slots = 0;
  std::uint32_t end = 0;  // In words from data_offset(), as `cursor` is.
  std::uint32_t sample_limit = UINT32_MAX;
  // Lanes in a group, which the driver may have chosen. A twin's first group writes it.
  std::array<std::uint32_t, 3> group{};

  std::uint64_t cursor = 0;  // It starts after the lifetimes.
  std::uint64_t cut_words = 0;
  std::uint64_t cut_records = 0;

  // For shaders alone, whose lifetimes and records lie apart from the rest.
  std::uint64_t data_address = 0;
  std::uint64_t tickets = 0;              // Taken so far; see kTicketsInGroup.
  std::array<std::uint32_t, 3> groups{};  // Of a dispatch, as its first group tells.
  std::uint32_t unused = 0;

  // Only groups in the sample make records.
  bool samples(std::uint32_t group_index) const {
    return (group_index >> kSampleRunBits) * kSampleFactor <= sample_limit;
  }
  // The size of a shader's launch, once it has run.
  std::optional<std::array<std::uint64_t, 3>> told_lanes() const {
    if (data_address == 0) return std::nullopt;
    if (groups[0] == 0) return {{tickets, 1, 1}};
    const auto side = [&](std::size_t i) { return std::uint64_t{groups.at(i)} * group.at(i); };
    return {{side(0), side(1), side(2)}};
  }
  std::uint64_t used_words() const { return cursor - cut_words; }
};

inline constexpr std::size_t kControlBytes = 128;

inline std::size_t control_offset(const CounterLayout& layout) {
  return (layout.bytes() + kControlBytes - 1) / kControlBytes * kControlBytes;
}

inline std::size_t data_offset(const CounterLayout& layout) {
  return control_offset(layout) + kControlBytes;
}

struct LaunchShape {
  std::array<std::uint64_t, 3> lanes{};
  std::array<std::uint32_t, 3> group{};  // Zeros where the driver chooses.

  bool has_group() const { return group[0] != 0 && group[1] != 0 && group[2] != 0; }
};

// How many the launch needs; without a group size, whichever the driver chooses.
std::uint64_t lifetime_slots(const RecordLayout& layout, const LaunchShape& shape);
// The room that the launch can use from data_offset() on.
std::uint64_t wanted_data_bytes(const RecordLayout& layout, const LaunchShape& shape);
// For a launch that has `data_bytes` of that room. Beside records, lifetimes take half at most.
ProbeControl first_control(const RecordLayout& layout, const LaunchShape& shape,
                           std::uint64_t data_bytes);

// The file with the words of a RecordedRecord. It is shorter than used_words() if the disk filled.
inline std::string recorded_path(const std::string& spool_path, std::uint64_t call) {
  return spool_path + "." + std::to_string(call) + ".records";
}

}  // namespace warpglass::wire
