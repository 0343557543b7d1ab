#include "monitor/gpu_metrics.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include "monitor/source.h"

namespace warpglass::monitor {
namespace {

// Where a version keeps each field, in bytes; 0 where it has none. All but `throttles` have 16
// bits. The kernel declares them in kgd_pp_interface.h.
struct Layout {
  int format;
  int first_content;
  int last_content;
  std::size_t temperature = 0;
  double degrees = 1;
  std::size_t busy = 0;
  std::size_t memory_busy = 0;
  std::size_t media_busy = 0;
  std::size_t watts = 0;
  std::size_t clock = 0;
  std::size_t memory_clock = 0;
  std::size_t lanes = 0;  // The link's speed follows, in tenths of a GT/s.
  std::size_t throttles = 0;
  std::size_t dram_reads = 0;  // In MB/s. The writes follow.
};

// APUs (formats 2 and 3) differ among themselves in the units of activity and power.
constexpr std::array kLayouts{
    Layout{1, 1, 2, 4, 1, 16, 18, 20, 22, 54, 58, 74},
    Layout{1, 3, 3, 4, 1, 16, 18, 20, 22, 54, 58, 74, 112},
    Layout{1, 4, 5, 4, 1, 12, 14, 16, 10},
    Layout{.format = 2,
           .first_content = 1,
           .last_content = 1,
           .temperature = 4,
           .degrees = 0.01,
           .clock = 76,
           .memory_clock = 80},
    Layout{.format = 2,
           .first_content = 2,
           .last_content = 4,
           .temperature = 4,
           .degrees = 0.01,
           .clock = 76,
           .memory_clock = 80,
           .throttles = 120},
    Layout{.format = 3,
           .first_content = 0,
           .last_content = 0,
           .temperature = 4,
           .degrees = 0.01,
           .busy = 42,
           .media_busy = 44,
           .dram_reads = 94},
};

constexpr std::array<ThrottleBits, 4> kThrottles{{{0xffff, "power"},
                                                  {0xffffULL << 16, "current"},
                                                  {0xffffULL << 32, "thermal"},
                                                  {0xffffULL << 48, "other"}}};

// All ones stand for no value.
template <typename T>
std::optional<T> field(std::string_view bytes, std::size_t offset) {
  T value{};
  if (offset == 0 || offset + sizeof value > bytes.size()) return std::nullopt;
  std::memcpy(&value, bytes.data() + offset, sizeof value);
  return value == static_cast<T>(~T{}) ? std::nullopt : std::optional(value);
}

}  // namespace

std::optional<double> pcie_generation_of(double gigatransfers) {
  constexpr std::array kSpeeds{2.5, 5.0, 8.0, 16.0, 32.0, 64.0, 128.0};
  for (std::size_t index = 0; index < kSpeeds.size(); ++index) {
    if (std::abs(gigatransfers - kSpeeds[index]) < 0.01) return index + 1;
  }
  return std::nullopt;
}

bool read_gpu_metrics(std::string_view bytes, Device& device) {
  if (bytes.size() < 4) return false;
  const auto* layout = std::ranges::find_if(kLayouts, [&](const Layout& each) {
    return bytes[2] == each.format && bytes[3] >= each.first_content &&
           bytes[3] <= each.last_content;
  });
  if (layout == kLayouts.end()) return false;

  const auto word = [&](std::size_t offset) { return field<std::uint16_t>(bytes, offset); };
  const auto set = [&](Metric metric, std::size_t offset, double scale = 1) {
    if (const auto value = word(offset)) device.readings.set(metric, *value * scale);
  };
  // Firmware also leaves zeros in fields that it does not fill.
  const auto set_unless_zero = [&](Metric metric, std::size_t offset, double scale = 1) {
    if (word(offset) != 0) set(metric, offset, scale);
  };
  set(Metric::busy, layout->busy);
  set(Metric::memory_busy, layout->memory_busy);
  set_unless_zero(Metric::temperature, layout->temperature, layout->degrees);
  set_unless_zero(Metric::power, layout->watts);
  set_unless_zero(Metric::clock, layout->clock);
  set_unless_zero(Metric::memory_clock, layout->memory_clock);
  set_unless_zero(Metric::pcie_lanes, layout->lanes);
  if (const auto speed = layout->lanes == 0 ? std::nullopt : word(layout->lanes + 2)) {
    if (const auto generation = pcie_generation_of(*speed / 10.0)) {
      device.readings.set(Metric::pcie_generation, *generation);
    }
  }
  if (const auto media = word(layout->media_busy)) add_engine(device.engines, "media", *media);
  if (const auto reads = word(layout->dram_reads)) {
    const auto writes = word(layout->dram_reads + 2);
    if (writes) device.readings.set(Metric::dram_traffic, (*reads + *writes) * 1e6);
  }
  if (const auto bits = field<std::uint64_t>(bytes, layout->throttles)) {
    add_throttles(device, *bits, kThrottles);
  }
  return true;
}

}  // namespace warpglass::monitor
