// A device's ceilings: from the cache, or measured and then kept there.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/cache.h"
#include "collect/ceilings/meters.h"
#include "collect/spool_folder.h"
#include "store/ceilings.h"

namespace warpglass::collect {

// Set by the user: the default of `run --ceilings`.
inline constexpr const char* kCeilingsVariable = "WARPGLASS_CEILINGS";

enum class Measuring {
  skip,   // Only the cache is asked.
  once,   // If the cache has nothing, and the device is idle.
  again,  // Whatever the cache has, and however busy the device is.
};

// From the option if it was given, else from the variable. Throws base::Error.
Measuring choose_measuring(const std::optional<std::string>& option);

struct CeilingPlan {
  Measuring measuring = Measuring::skip;
  std::string reason_to_skip = "they were not measured";
  std::function<void(const std::string&)> say = [](const std::string&) {};
  std::function<MeterOutcome(const std::string&, const MeterRequest&)> meter = ask_meter;
};

// For a run that has ended. It skips where measuring could disturb the program or hold up its end.
CeilingPlan plan_after(const RunDescription& run, Measuring wanted);

// Rows for a result, with no device's id yet.
struct DeviceCeilings {
  store::CeilingSource source;
  std::vector<store::Ceiling> rows;
  bool has_failed = false;  // They were wanted, and the source says why there are none.

  static auto fields(auto& self) { return std::tie(self.source, self.rows, self.has_failed); }
};

DeviceCeilings find_ceilings(const MachineDevice& device, const CeilingPlan& plan,
                             const base::Cache& cache);

}  // namespace warpglass::collect
