// The HTML report: one file that needs no other, and no network.
#pragma once

#include <filesystem>
#include <future>
#include <optional>
#include <string>
#include <vector>

#include "analysis/advice/advice.h"
#include "analysis/ranks.h"

namespace warpglass::report {

// What a page starts with, if it is of this result and `others` more.
std::string page_start(const std::filesystem::path& result, std::size_t others = 0);

// False in a build without the packages of web/.
bool can_write_html();
// Throws base::Error in such a build.
void require_html();

// Analyses results as for any report, while other threads pack what only the page needs.
class HtmlReport {
 public:
  explicit HtmlReport(const std::vector<analysis::ResultFile>& files);  // Throws base::Error.

  const analysis::Summary& summary() const { return summary_; }
  const analysis::Diagnosis& diagnosis() const { return diagnosis_; }
  // Only once. With a part from a server, the page may ask that for more. Throws base::Error.
  std::string html(const std::string& servers_part = {});

 private:
  std::future<std::string> timeline_;
  analysis::Summary summary_;
  std::optional<analysis::Job> job_;
  std::future<std::string> details_;  // It reads `summary_`, so it must end first.
  analysis::Diagnosis diagnosis_;
};

}  // namespace warpglass::report
