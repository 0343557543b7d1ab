#include "base/cache.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <vector>

#include "base/descriptor.h"
#include "base/environment.h"
#include "base/error.h"
#include "base/files.h"
#include "base/hash.h"
#include "base/privacy.h"
#include "base/seal.h"

namespace warpglass::base {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t kScansPerCapacity = 64;
constexpr std::string_view kExtension = ".entry";

// Its room on the disk. Even the empty ones that failed steps leave must count.
std::uint64_t room_for(std::uint64_t bytes) {
  constexpr std::uint64_t kBlockBytes = 4096;
  return (bytes / kBlockBytes + 1) * kBlockBytes;
}

// The folder may hold other things. A writer that is killed leaves a draft, NAME.entry.XXXXXX.
bool is_entry_or_draft(const fs::path& path) {
  return path.extension() == kExtension || path.stem().extension() == kExtension;
}

// Only such a file can be one that we wrote.
bool is_private_file(const struct stat& status) {
  return S_ISREG(status.st_mode) && status.st_uid == geteuid() &&
         (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

// The file is checked once it is open, since others may be able to move a folder above it.
std::optional<std::string> read_entry(const fs::path& path, std::uint64_t most_bytes) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
  struct stat status {};
  if (!file || fstat(file.get(), &status) != 0 || !is_private_file(status) ||
      room_for(status.st_size) > most_bytes) {
    return std::nullopt;
  }
  std::string bytes(status.st_size, '\0');
  if (TEMP_FAILURE_RETRY(read(file.get(), bytes.data(), bytes.size())) != status.st_size) {
    return std::nullopt;
  }
  return unseal(path.filename().native(), std::move(bytes));
}

// Removes what could neither serve as the entry's lock nor be replaced by it.
void clear_place(const fs::path& entry) {
  struct stat status {};
  if (lstat(entry.c_str(), &status) != 0) return;
  if (is_private_file(status) && access(entry.c_str(), R_OK | W_OK) == 0) return;
  std::error_code ignored;
  fs::remove_all(entry, ignored);
}

// The version number alone would serve stale entries to whoever is changing the rewriters.
std::string this_build() {
  struct stat program {};
  stat("/proc/self/exe", &program);
  return WARPGLASS_VERSION " " + std::to_string(program.st_size) + " " +
         std::to_string(program.st_mtim.tv_sec) + "." + std::to_string(program.st_mtim.tv_nsec);
}

}  // namespace

Cache::Cache(fs::path folder, std::string version, std::uint64_t capacity)
    : folder_(std::move(folder)), version_(std::move(version)), capacity_(capacity) {
  make_private_folder(folder_);
}

Cache Cache::for_user() {
  const std::string home = environment("HOME").value_or("") + "/.cache";
  const std::string usual = environment("XDG_CACHE_HOME").value_or(home) + "/warpglass";
  return {environment("WARPGLASS_CACHE_DIR").value_or(usual), this_build()};
}

fs::path Cache::entry_path(Inputs inputs) const {
  return folder_ / digest({version_, digest(inputs)}).append(kExtension);
}

std::optional<std::string> Cache::find(Inputs inputs) const {
  if (why_untrusted(folder_)) return std::nullopt;
  const fs::path path = entry_path(inputs);
  std::optional<std::string> value = read_entry(path, capacity_);
  if (value) utimensat(AT_FDCWD, path.c_str(), nullptr, 0);
  return value;
}

void Cache::store(Inputs inputs, std::string_view value) const {
  if (why_untrusted(folder_) || room_for(value.size()) > capacity_) return;
  try {
    const fs::path path = entry_path(inputs);
    clear_place(path);
    write_file(path, seal(path.filename().native(), value));
    // Listing a full cache takes longer than most steps. So an entry's name draws lots for it,
    // with odds that grow with the entry's size.
    const std::uint64_t between_scans = capacity_ / kScansPerCapacity + 1;
    if (hash64(path.native()) % between_scans < room_for(value.size())) evict_oldest();
  } catch (const std::runtime_error&) {
    // The caller has its value; only the next run loses.
  }
}

std::string Cache::find_or_make(Inputs inputs, const std::function<std::string()>& make) const {
  if (why_untrusted(folder_)) return make();
  if (auto value = find(inputs)) return *std::move(value);
  const fs::path path = entry_path(inputs);
  clear_place(path);
  // The entry's own file is the lock. While it is empty, it reads as a miss.
  const Descriptor lock(open(path.c_str(), O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600));
  if (lock) TEMP_FAILURE_RETRY(flock(lock.get(), LOCK_EX));
  if (auto value = find(inputs)) return *std::move(value);
  std::string value = make();
  store(inputs, value);
  return value;
}

void Cache::evict_oldest() const {
  struct Entry {
    fs::file_time_type used;
    std::uint64_t size;
    fs::path path;
  };
  std::vector<Entry> entries;
  std::uint64_t total = 0;
  for (const fs::directory_entry& file : fs::directory_iterator(folder_)) {
    if (!is_entry_or_draft(file.path())) continue;
    std::error_code gone;
    const std::uint64_t size = room_for(file.file_size(gone));
    if (gone) continue;
    entries.push_back({file.last_write_time(gone), size, file.path()});
    total += size;
  }
  if (total <= capacity_) return;
  std::sort(entries.begin(), entries.end(),
            [](const Entry& a, const Entry& b) { return a.used < b.used; });
  for (const Entry& entry : entries) {
    if (total <= capacity_) break;
    unlink(entry.path.c_str());
    total -= entry.size;
  }
}

}  // namespace warpglass::base
