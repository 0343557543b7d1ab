#include "collect/spool_folder.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "base/privacy.h"
#include "wire/archive.h"
#include "wire/records.h"

namespace warpglass::collect {
namespace {

namespace fs = std::filesystem;

constexpr const char* kDescriptionFile = "run";
constexpr std::string_view kDescriptionMark = "warpglass " WARPGLASS_VERSION " run\n";

fs::path name_of_pass(int pass) {
  return fmt::format("pass-{}", pass);
}

}  // namespace

bool RunDescription::cut_short(const wire::SpoolHeader& header) const {
  const bool still_runs = run.wall_ns && !run.exit_status;
  const bool flushed_all = paused_ns && header.awaits_device == 0 &&
                           (header.api != wire::Api::cuda || header.flushed_ns > *paused_ns);
  return header.closed_ns == 0 && !still_runs && !flushed_all;
}

fs::path SpoolFolder::path_for(const fs::path& result) {
  return result.string() + ".spool";
}

SpoolFolder::SpoolFolder(const fs::path& result)
    : result_(result),
      path_(absolute(path_for(result))),
      lock_(open(path_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)) {
  if (!lock_) throw base::system_error("cannot open " + path_for(result).string());
  // Where the file system has no locks, we go on without.
  if (flock(lock_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    throw base::Error("another warpglass process is still writing " + result.string(),
                      "wait for it to end, or have it save now with `warpglass stop`; %p and %r "
                      "in -o keep runs apart");
  }
}

std::optional<SpoolFolder> SpoolFolder::create(const fs::path& result) {
  if (mkdir(path_for(result).c_str(), S_IRWXU) == 0) return SpoolFolder(result);
  if (errno == EEXIST) return std::nullopt;
  throw base::Error(base::system_error("cannot write " + result.string()).what(),
                    "choose another place with -o");
}

std::optional<SpoolFolder> SpoolFolder::adopt(const fs::path& result) {
  std::error_code ignored;
  const fs::path path = path_for(result);
  if (!is_directory(path, ignored)) return std::nullopt;
  // It names libraries, which recovering it would load.
  if (const std::optional<std::string> flaw = base::why_untrusted(path)) {
    throw base::Error(path.string() + " " + *flaw + ", so it is not recovered",
                      "if you trust it, recover a copy that only you can change; for a new run, "
                      "choose another name with -o");
  }
  return SpoolFolder(result);
}

fs::path SpoolFolder::pass_folder(int pass) const {
  return path_ / name_of_pass(pass);
}

fs::path SpoolFolder::pass_folder_for(const fs::path& result, int pass) {
  return path_for(result) / name_of_pass(pass);
}

fs::path SpoolFolder::manifest(std::uint64_t twin) const {
  return path_ / fmt::format("{:016x}.twin", twin);
}

std::vector<fs::path> SpoolFolder::spools(int pass) const {
  return spools_in(pass_folder(pass));
}

std::vector<fs::path> SpoolFolder::spools_in(const fs::path& pass_folder) {
  std::vector<fs::path> paths;
  std::error_code absent;
  for (const fs::directory_entry& entry : fs::directory_iterator(pass_folder, absent)) {
    if (entry.path().extension() == wire::kSpoolExtension) paths.push_back(entry.path());
  }
  std::sort(paths.begin(), paths.end());
  return paths;
}

void SpoolFolder::describe(const RunDescription& description) const {
  base::write_file(path_ / kDescriptionFile,
                   std::string(kDescriptionMark) + wire::encode(description));
}

RunDescription SpoolFolder::description() const {
  const std::string bytes = base::try_read_file(path_ / kDescriptionFile).value_or("");
  try {
    if (!bytes.starts_with(kDescriptionMark)) throw base::Error("no description");
    auto description =
        wire::decode<RunDescription>(std::string_view(bytes).substr(kDescriptionMark.size()));
    if (description.run.passes != 1 && description.run.passes != 2) throw base::Error("damaged");
    return description;
  } catch (const base::Error&) {
    throw base::Error(path_for(result_).string() + " holds no run that this version can recover",
                      "move it away or remove it");
  }
}

void SpoolFolder::remove() const {
  // The description goes first, so that half a folder is never recovered over a whole result.
  std::error_code ignored;
  fs::remove(path_ / kDescriptionFile, ignored);
  remove_all(path_, ignored);
}

}  // namespace warpglass::collect
