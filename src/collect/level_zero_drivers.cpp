#include "collect/level_zero_drivers.h"

#include <algorithm>

#include "base/environment.h"
#include "base/files.h"
#include "base/text.h"

namespace warpglass::collect {
namespace {

namespace fs = std::filesystem;

constexpr const char* kIntelDriver = "libze_intel_gpu.so.1";

bool has_intel_gpu() {
  std::error_code ignored;
  if (fs::exists("/dev/dxg", ignored)) return true;  // WSL does not tell the vendor.
  return std::any_of(fs::directory_iterator("/sys/class/drm", ignored), {}, [](const auto& node) {
    return base::try_read_file(node.path() / "device/vendor").value_or("").starts_with("0x8086");
  });
}

bool has_intel_driver() {
  const std::string folders = base::environment("LD_LIBRARY_PATH").value_or("");
  std::error_code ignored;
  for (const std::string_view folder : base::split(folders, ':')) {
    if (exists(fs::path(folder) / kIntelDriver, ignored)) return true;
  }
  return base::contains(base::try_read_file("/etc/ld.so.cache").value_or(""), kIntelDriver);
}

}  // namespace

std::optional<std::string> find_level_zero_driver() {
  const std::optional<std::string> choice = base::environment("WARPGLASS_LEVEL_ZERO");
  if (choice == "0") return std::nullopt;
  if (auto named = base::environment("ZE_ENABLE_ALT_DRIVERS")) return named;
  if (has_intel_gpu() && has_intel_driver()) return kIntelDriver;
  return choice ? std::optional<std::string>("the program's own") : std::nullopt;
}

}  // namespace warpglass::collect
