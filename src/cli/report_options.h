// What the parts of `warpglass report` share: those for results, for exports and for traces.
#pragma once

#include <string>
#include <vector>

#include "analysis/ranks.h"

namespace warpglass::cli {

struct ReportOptions {
  std::vector<std::string> files;
  std::string format = "text";
  std::string output;
  std::string kernel;
  std::string per;
  std::string table;
  bool all = false;
  bool timeline = false;
};

// The exports of docs/exports.md. Those of the timeline need no summary. Those that write return
// the exit status.
bool streams_timeline(const ReportOptions& options);
bool is_summary_table(const std::string& table);
int export_timeline(const ReportOptions& options, const std::vector<analysis::ResultFile>& files);
int export_page(const ReportOptions& options, const std::vector<analysis::ResultFile>& files);
int export_summary_table(const ReportOptions& options, const analysis::Summary& summary,
                         const analysis::Job* job);

// The trace files that `words` name, also as folders; empty if they name none. Throws base::Error
// if only some do.
std::vector<std::string> find_traces(const std::vector<std::string>& words);
// Gives what each file holds, and says on stderr what it lacks. Returns the exit status.
int report_traces(const ReportOptions& options, const std::vector<std::string>& paths);

}  // namespace warpglass::cli
