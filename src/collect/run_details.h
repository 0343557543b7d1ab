// Finds a run's place in its job, and keeps that in the spool folder until the result is written.
#pragma once

#include <cstdint>
#include <optional>

#include "collect/spool_folder.h"
#include "isa/recording.h"
#include "store/run_details.h"

namespace warpglass::collect {

// The rank, ranks and job that the launcher's variables give.
store::RunDetails place_in_job();

// `start_ns` is the result's time zero, on the monotonic clock. Throws base::Error.
void keep_details(const SpoolFolder& folder, std::uint64_t start_ns, const isa::Scope& scope);
// Empty if the folder has none, or they are damaged.
std::optional<store::RunDetails> kept_details(const SpoolFolder& folder);

}  // namespace warpglass::collect
