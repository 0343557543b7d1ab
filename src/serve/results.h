// The saved results that the page may open. A request names them by id, and never by a path.
#pragma once

#include "serve/job.h"

namespace warpglass::serve {

struct SavedResult {
  std::string id;
  std::filesystem::path path;
  std::uint64_t bytes = 0;
  std::int64_t saved_at = 0;  // In seconds since 1970.
};

class Results {
 public:
  // Files, and folders for the *.wg files right in them. Throws base::Error if one is missing.
  explicit Results(std::vector<std::filesystem::path> places);

  // As they are now, the newest first.
  std::vector<SavedResult> list() const;
  // The HTML report of those in the parameter `id`, and a stretch of its timeline in full detail.
  // They throw base::Error for a bad parameter.
  Response page(const Request& request);
  Response timeline(const Request& request);

 private:
  Response render(const Request& request, const std::string& part, const char* type);

  std::vector<std::filesystem::path> places_;
  JobQueue readings_{2};
};

}  // namespace warpglass::serve
