#include "serve/results.h"

#include <sys/stat.h>

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/hash.h"
#include "base/text.h"

namespace warpglass::serve {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kIdDigits = 12;

// A link could lead out of the folder, and other users may be able to put one there.
std::vector<fs::path> results_in(const fs::path& folder) {
  std::vector<fs::path> paths;
  std::error_code failure;
  for (fs::directory_iterator entry(folder, failure); !failure && entry != end(entry);
       entry.increment(failure)) {
    std::error_code ignored;
    if (entry->path().extension() == ".wg" && !entry->is_symlink(ignored))
      paths.push_back(entry->path());
  }
  return paths;
}

std::string nanoseconds_in(const Request& request, const std::string& name) {
  std::string digits = request.parameter(name);
  if (digits.empty() || digits.size() > 18 ||
      digits.find_first_not_of("0123456789") != std::string::npos)
    throw base::Error("`" + name + "` must be a whole number of nanoseconds");
  return digits;
}

}  // namespace

Results::Results(std::vector<fs::path> places) : places_(std::move(places)) {
  for (fs::path& place : places_) {
    std::error_code failure;
    fs::path whole = fs::canonical(place, failure);
    if (failure) {
      throw base::Error("cannot open " + place.string() + ": " + failure.message(),
                        "name results, or folders that hold them");
    }
    place = std::move(whole);
  }
}

std::vector<SavedResult> Results::list() const {
  std::set<fs::path> paths;
  for (const fs::path& place : places_) {
    std::error_code ignored;
    const std::vector<fs::path> found =
        fs::is_directory(place, ignored) ? results_in(place) : std::vector{place};
    paths.insert(found.begin(), found.end());
  }
  std::vector<SavedResult> results;
  for (const fs::path& path : paths) {
    struct stat file {};
    if (stat(path.c_str(), &file) != 0 || !S_ISREG(file.st_mode)) continue;
    results.push_back({base::digest({path.native()}).substr(0, kIdDigits), path,
                       static_cast<std::uint64_t>(file.st_size), file.st_mtime});
  }
  std::ranges::stable_sort(results, std::greater(), &SavedResult::saved_at);
  return results;
}

Response Results::page(const Request& request) {
  return render(request, "page", kHtml);
}

Response Results::timeline(const Request& request) {
  return render(request, nanoseconds_in(request, "from") + '-' + nanoseconds_in(request, "to"),
                kPlainText);
}

Response Results::render(const Request& request, const std::string& part, const char* type) {
  const std::vector<SavedResult> known = list();
  const std::string ids = request.parameter("id");
  Job job{{"serve", "--render=" + part}};
  for (const std::string_view id : base::split(ids, ',')) {
    const auto found = std::ranges::find(known, id, &SavedResult::id);
    if (found == known.end())
      return refusal(Status::not_found, "no such result is served; it may have been moved");
    job.arguments.push_back(found->path);
  }
  return readings_.run(job, *request.connection).response(type);
}

}  // namespace warpglass::serve
