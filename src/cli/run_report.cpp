#include "cli/run_report.h"

#include <unistd.h>

#include <fstream>
#include <sstream>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "cli/console.h"
#include "report/html/html.h"
#include "report/text.h"

namespace warpglass::cli {
namespace {

namespace fs = std::filesystem;

bool may_replace(const fs::path& path, const fs::path& result) {
  std::error_code ignored;
  const fs::file_status status = fs::symlink_status(path, ignored);
  if (!fs::is_regular_file(status)) return !fs::exists(status);
  const std::string ours = report::page_start(result);
  std::string start(ours.size(), '\0');
  std::ifstream(path).read(start.data(), std::ssize(start));
  return start == ours;
}

// Whoever may read the result may read the page.
fs::path save_page(report::HtmlReport& page, const fs::path& result) {
  const std::string remedy =
      "use `warpglass report " + base::quote_for_shell(result.native()) + " --format html -o FILE`";
  fs::path path = fs::path(result).replace_extension(".html");
  if (!may_replace(path, result)) path = result.native() + ".html";
  if (!may_replace(path, result)) {
    throw base::Error("no page was written, as " + path.native() + " holds something else", remedy);
  }
  const std::string html = page.html();
  try {
    base::write_file(path, html);
  } catch (const base::Error& error) {
    throw base::Error(error.what(), remedy);
  }
  std::error_code ignored;
  const fs::file_status status = fs::status(result, ignored);
  if (fs::exists(status)) fs::permissions(path, status.permissions(), ignored);
  return path;
}

std::string text_of(const analysis::Summary& summary, const analysis::Diagnosis& diagnosis) {
  std::ostringstream text;
  text << '\n';
  report::write_text(text, summary, report::Terminal::of(STDERR_FILENO), false, &diagnosis);
  return text.str();
}

}  // namespace

void remove_stale_page(const std::string& result) {
  for (const fs::path& path :
       {fs::path(result).replace_extension(".html"), fs::path(result + ".html")}) {
    if (std::error_code ignored; may_replace(path, result)) fs::remove(path, ignored);
  }
}

std::string report_on_run(const analysis::ResultFile& result, RunReports wanted) {
  if (!wanted.page) {
    const analysis::Summary summary = analysis::summarize({result});
    return text_of(summary, analysis::diagnose({result}, summary));
  }
  report::HtmlReport page({result});
  const std::string text = wanted.text ? text_of(page.summary(), page.diagnosis()) : "";
  try {
    const fs::path path = save_page(page, result.name);
    return wanted.text ? text + "Open: " + report::printable(path.native()) + "\n" : "";
  } catch (const base::Error& error) {
    return text + describe(error);
  }
}

}  // namespace warpglass::cli
