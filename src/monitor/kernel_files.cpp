#include "monitor/kernel_files.h"

#include <dirent.h>
#include <fcntl.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>
#include <system_error>

#include "base/descriptor.h"
#include "base/text.h"

namespace warpglass::monitor {

std::optional<std::string> read_text(const std::string& path) {
  constexpr std::size_t kMostBytes = 1 << 20;
  // A pipe in a copied tree must not hold us up.
  const base::Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (!file) return std::nullopt;
  std::string text;
  std::array<char, 4096> block;
  while (text.size() < kMostBytes) {
    const ssize_t size = read(file.get(), block.data(), block.size());
    if (size == 0) break;
    if (size < 0) return std::nullopt;
    text.append(block.data(), static_cast<std::size_t>(size));
  }
  return text;
}

std::string read_word(const std::string& path) {
  return std::string(base::trim(read_text(path).value_or("")));
}

std::vector<std::string> names_in(const std::string& folder, std::string_view prefix) {
  std::vector<std::string> names;
  DIR* listing = opendir(folder.c_str());
  if (listing == nullptr) return names;
  while (const dirent* entry = readdir(listing)) {
    const std::string_view name = entry->d_name;
    if (name.starts_with(prefix) && !name.starts_with('.')) names.emplace_back(name);
  }
  closedir(listing);
  std::ranges::sort(names, [](const std::string& a, const std::string& b) {
    return a.size() != b.size() ? a.size() < b.size() : a < b;
  });
  return names;
}

bool path_exists(const std::string& path) {
  return access(path.c_str(), F_OK) == 0;
}

std::optional<std::uint64_t> parse_unsigned(std::string_view text, int radix) {
  text = base::trim(text);
  std::uint64_t number = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, number, radix);
  if (error != std::errc() || stop != end) return std::nullopt;
  return number;
}

std::string_view field_of(std::string_view text, std::string_view key) {
  for (std::size_t at = text.find(key); at != std::string_view::npos; at = text.find(key, at + 1)) {
    if (at != 0 && text[at - 1] != '\n') continue;
    const std::string_view rest = text.substr(at + key.size());
    return base::trim(rest.substr(0, rest.find('\n')));
  }
  return {};
}

FileNumber read_number(const std::string& path, double scale) {
  const std::optional<std::string> text = read_text(path);
  const int cause = errno;
  const auto failed = [&](const std::string& why) {
    return FileNumber{std::nullopt, path.substr(path.rfind('/') + 1) + why};
  };
  if (!text && cause == ENOENT) return failed(" is not offered by the driver");
  if (!text && cause == EACCES) return failed(" can be read only by root");
  if (!text) return failed(" cannot be read: " + std::generic_category().message(cause));
  const std::string_view word = base::trim(*text);
  const bool is_negative = word.starts_with('-');
  const std::optional<std::uint64_t> size = parse_unsigned(word.substr(is_negative ? 1 : 0));
  if (!size) return failed(" holds no number");
  return {static_cast<double>(*size) * (is_negative ? -scale : scale), {}};
}

}  // namespace warpglass::monitor
