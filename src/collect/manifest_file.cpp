#include "collect/manifest_file.h"

#include "base/error.h"
#include "base/files.h"
#include "base/seal.h"

namespace warpglass::collect {

void keep_manifest(const SpoolFolder& folder, std::uint64_t twin, std::string_view encoded) {
  base::write_file(folder.manifest(twin), base::seal(std::to_string(twin), encoded));
}

engine::TwinManifest kept_manifest(const SpoolFolder& folder, std::uint64_t twin) {
  const std::optional<std::string> encoded =
      base::unseal(std::to_string(twin), base::read_file(folder.manifest(twin)));
  if (!encoded) throw base::Error("its file is damaged");
  return engine::decode_manifest(*encoded);
}

}  // namespace warpglass::collect
