// The most that each device was measured to do in a second. `fields` is as in rows.h.
#pragma once

#include "store/rows.h"

namespace warpglass::store {

struct Ceiling {
  static constexpr const char* kTable = "ceilings";
  static constexpr bool kOlderFilesLackIt = true;
  Id device = 0;
  std::string name;  // "f32", "dram".
  std::uint64_t per_second = 0;

  static auto fields(auto& r) { return std::tie(r.device, r.name, r.per_second); }
};

struct CeilingSource {
  static constexpr const char* kTable = "ceiling_sources";
  static constexpr bool kOlderFilesLackIt = true;
  Id device = 0;
  std::string measured;  // ISO 8601, UTC. Empty where the device has no ceilings.
  std::string remark;    // Why it has none, or why they may be too low.
  std::string remedy;

  static auto fields(auto& r) { return std::tie(r.device, r.measured, r.remark, r.remedy); }
};

}  // namespace warpglass::store
