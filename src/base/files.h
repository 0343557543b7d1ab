#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace warpglass::base {

// Throws Error, naming the file.
std::string read_file(const std::filesystem::path& path);
// The same, but it stops soon after it has more than `enough` bytes.
std::string read_start(const std::filesystem::path& path, std::size_t enough);
// Empty unless `path` is a regular file that can be read.
std::optional<std::string> try_read_file(const std::filesystem::path& path);
// Readable by the user alone. Other processes see the old file or the whole new one. Throws Error.
void write_file(const std::filesystem::path& path, std::string_view bytes);

// Where the set-up scripts install vendor parts: $XDG_DATA_HOME/warpglass.
std::filesystem::path data_directory();

// A private folder that is removed with all it holds.
class TemporaryDirectory {
 public:
  TemporaryDirectory();
  TemporaryDirectory(const TemporaryDirectory&) = delete;
  TemporaryDirectory& operator=(const TemporaryDirectory&) = delete;
  ~TemporaryDirectory();

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace warpglass::base
