#include "report/html/html.h"

#include <sstream>

#include "base/error.h"
#include "report/glossary.h"
#include "report/html/assets.h"
#include "report/html/markup.h"
#include "report/html/parts.h"
#include "report/json.h"
#include "report/text.h"

namespace warpglass::report {
namespace {

using namespace analysis;

// Where no thread can be had, the work is done when it is asked for.
constexpr auto kBeside = std::launch::async | std::launch::deferred;

std::string head_of(const std::string& servers_part) {
  return std::string(
             "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
             "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; img-src "
             "data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'; base-uri 'none'; "
             "form-action 'none'") +
         (servers_part.empty() ? "" : "; connect-src 'self'") +
         "\">\n<link rel=\"icon\" href=\"data:,\">\n" + servers_part;
}

std::vector<std::filesystem::path> paths_of(const std::vector<ResultFile>& files) {
  std::vector<std::filesystem::path> paths;
  paths.reserve(files.size());
  for (const ResultFile& file : files) paths.push_back(file.reader->path());
  return paths;
}

// For viewers that run no scripts, as some CI servers' do.
void write_plain_report(std::ostream& out, const Summary& summary, const Diagnosis& diagnosis,
                        const Job* job) {
  std::stringstream text;
  write_text(text, summary, Terminal(), false, &diagnosis, job);
  out << "<noscript><p>The charts need JavaScript. This is the text report.</p><pre>\n";
  for (std::string line; std::getline(text, line);) out << escaped(line) << '\n';
  out << "</pre></noscript>\n";
}

}  // namespace

std::string page_start(const std::filesystem::path& result, std::size_t others) {
  const std::string more = others > 0 ? " and " + std::to_string(others) + " more" : "";
  return "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n<title>" +
         escaped(result.filename().native()) + more + " - Warpglass</title>\n";
}

bool can_write_html() {
  return !page_script().empty();
}

void require_html() {
  if (can_write_html()) return;
  throw base::Error("this build has no HTML report, as the packages of web/ were missing",
                    "run `scripts/install build`, which needs npm, then build again");
}

HtmlReport::HtmlReport(const std::vector<ResultFile>& files)
    : timeline_(std::async(kBeside, timeline_parts, paths_of(files))),
      summary_(summarize(files)),
      job_(gather_job(files, summary_)),
      details_(std::async(kBeside, detail_parts, std::cref(summary_))),
      diagnosis_(diagnose(files, summary_)) {}

std::string HtmlReport::html(const std::string& servers_part) {
  const Job* job = job_ ? &*job_ : nullptr;
  std::ostringstream outline;
  write_outline_json(outline, summary_, diagnosis_, job);
  std::ostringstream terms;
  write_terms_json(terms, glossary());
  std::ostringstream out;
  out << page_start(summary_.runs.at(0).file, summary_.runs.size() - 1) << head_of(servers_part)
      << "<style>" << page_style() << "</style>\n</head>\n<body>\n";
  write_plain_report(out, summary_, diagnosis_, job);
  out << "<div id=\"app\"></div>\n"
      << json_part("report", outline.str()) << json_part("terms", terms.str()) << details_.get()
      << timeline_.get() << "<script>" << page_script() << "</script>\n</body>\n</html>\n";
  return std::move(out).str();
}

}  // namespace warpglass::report
