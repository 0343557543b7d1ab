#include "base/files.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <cstdlib>

#include "base/descriptor.h"
#include "base/environment.h"
#include "base/error.h"

namespace warpglass::base {

std::string read_file(const std::filesystem::path& path) {
  return read_start(path, SIZE_MAX);
}

std::string read_start(const std::filesystem::path& path, std::size_t enough) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) throw system_error("cannot open " + path.string());
  std::string bytes;
  if (struct stat status{}; fstat(file.get(), &status) == 0) {
    bytes.reserve(std::min<std::size_t>(status.st_size, enough));
  }
  std::array<char, 65536> buffer;
  while (const ssize_t size = TEMP_FAILURE_RETRY(read(file.get(), buffer.data(), buffer.size()))) {
    if (size < 0) throw system_error("cannot read " + path.string());
    bytes.append(buffer.data(), static_cast<std::size_t>(size));
    if (bytes.size() > enough) break;
  }
  return bytes;
}

std::optional<std::string> try_read_file(const std::filesystem::path& path) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored)) return std::nullopt;
  try {
    return read_file(path);
  } catch (const Error&) {
    return std::nullopt;
  }
}

void write_file(const std::filesystem::path& path, std::string_view bytes) {
  std::string draft = path.string() + ".XXXXXX";
  const Descriptor file(mkostemp(draft.data(), O_CLOEXEC));
  if (!file) throw system_error("cannot create " + path.string());
  fchmod(file.get(), S_IRUSR | S_IWUSR);  // Agents write under the program's umask.
  while (!bytes.empty()) {
    const ssize_t size = TEMP_FAILURE_RETRY(write(file.get(), bytes.data(), bytes.size()));
    if (size < 0) break;
    bytes.remove_prefix(static_cast<std::size_t>(size));
  }
  if (bytes.empty() && std::rename(draft.c_str(), path.c_str()) == 0) return;
  const int cause = errno;
  unlink(draft.c_str());
  errno = cause;
  throw system_error("cannot write " + path.string());
}

std::filesystem::path data_directory() {
  const std::string fallback = environment("HOME").value_or("") + "/.local/share";
  return std::filesystem::path(environment("XDG_DATA_HOME").value_or(fallback)) / "warpglass";
}

TemporaryDirectory::TemporaryDirectory() {
  const std::string parent = environment("TMPDIR").value_or("/tmp");
  std::string pattern = parent + "/warpglass-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) {
    throw Error(system_error("cannot create a folder in " + parent).what(),
                "set TMPDIR to a folder that you can write to");
  }
  path_ = std::filesystem::absolute(pattern);
}

TemporaryDirectory::~TemporaryDirectory() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace warpglass::base
