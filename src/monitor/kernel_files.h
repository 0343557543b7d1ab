// Reading sysfs and procfs, where any file may be missing, vanish or hold nonsense.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace warpglass::monitor {

// At most the first MiB. Without a value, errno says why.
std::optional<std::string> read_text(const std::string& path);
// Trimmed; empty if it cannot be read.
std::string read_word(const std::string& path);
// The names in a folder that begin with `prefix`, shorter ones first: card2 before card10.
std::vector<std::string> names_in(const std::string& folder, std::string_view prefix = {});
bool path_exists(const std::string& path);

// The whole of `text`, but for white space around it.
std::optional<std::uint64_t> parse_unsigned(std::string_view text, int radix = 10);
// The trimmed rest of the first line that begins with `key`.
std::string_view field_of(std::string_view text, std::string_view key);

// A file that holds one integer.
struct FileNumber {
  std::optional<double> value;
  std::string problem;  // Why there is none, naming the file.
};
FileNumber read_number(const std::string& path, double scale = 1);

}  // namespace warpglass::monitor
