// A twin's manifest, as it waits in the spool folder. Both functions throw base::Error.
#pragma once

#include "collect/spool_folder.h"
#include "engine/twin.h"

namespace warpglass::collect {

// `encoded` is what engine::encode_manifest made.
void keep_manifest(const SpoolFolder& folder, std::uint64_t twin, std::string_view encoded);
engine::TwinManifest kept_manifest(const SpoolFolder& folder, std::uint64_t twin);

}  // namespace warpglass::collect
