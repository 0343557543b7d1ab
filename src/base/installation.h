#pragma once

#include <filesystem>
#include <string_view>

namespace warpglass::base {

// Where an agent or a helper program lies, wherever the installation has been moved.
inline std::filesystem::path installed_part(std::string_view name) {
  std::error_code ignored;
  const std::filesystem::path program = std::filesystem::read_symlink("/proc/self/exe", ignored);
  return program.parent_path().parent_path() / "lib/warpglass" / name;
}

}  // namespace warpglass::base
