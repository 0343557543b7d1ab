// CUPTI's record of a copy has no addresses, so they are taken from its call.
#pragma once

#include <optional>
#include <span>

#include "agent/cuda/libraries.h"
#include "wire/copy_ends.h"

namespace warpglass::agent::cuda {

// The driver's calls that copy one run of bytes.
std::span<const CUpti_CallbackId> copy_calls();
// Takes any of the driver's calls, and returns whether it is one of those.
bool note_copy_call(CUpti_CallbackId id, const CUpti_CallbackData& data);
// Empty for another call, or where a later copy has taken its place.
std::optional<wire::CopyEnds> ends_of_copy(std::uint32_t correlation);

}  // namespace warpglass::agent::cuda
