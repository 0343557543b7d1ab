// A device's measured ceilings.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/summary.h"
#include "store/ceilings.h"

namespace warpglass::analysis {

enum class RoofKind {
  compute,   // FLOPs: f64, f32, f16, bf16, and tensor_ with f64, tf32, f16, bf16 or f8.
  issue,     // Warp instructions: instructions.
  memory,    // Bytes: l1, shared, l2, dram.
  transfer,  // Bytes: to_device, to_host, to_device_pageable, to_host_pageable.
};

std::string_view name_of(RoofKind kind);
// For people: "tensor BF16", "L1 cache".
std::string title_of_roof(std::string_view name);

struct Roof {
  std::string name;
  RoofKind kind = RoofKind::compute;
  double per_second = 0;
};

struct DeviceRoofs {
  std::vector<Roof> roofs;       // Only those that the device has, in the order above.
  std::string measured;          // When: ISO 8601, UTC.
  std::optional<Remark> remark;  // Why there are none, or why they may be too low.

  std::optional<double> rate(std::string_view name) const;
};

// From one device's rows. Ceilings that this version does not know are left out.
DeviceRoofs roofs_of(const store::CeilingSource& source, const std::vector<store::Ceiling>& rows);

// One for each device of the file, in its order. Throws base::Error.
std::vector<DeviceRoofs> read_roofs(const store::Reader& reader);

}  // namespace warpglass::analysis
