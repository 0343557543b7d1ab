#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "cli/console.h"
#include "cli/output.h"
#include "cli/report_options.h"
#include "cli/syntax.h"
#include "model/trace_format.h"
#include "report/csv.h"
#include "report/json.h"
#include "report/text.h"
#include "report/tool_text.h"
#include "report/units.h"

namespace warpglass::cli {
namespace {

namespace fs = std::filesystem;

bool is_trace(const fs::path& path) {
  std::error_code ignored;
  if (path.extension() == trace_format::kExtension) return true;
  if (!fs::is_regular_file(path, ignored)) return false;
  std::string start(trace_format::kMagic.size(), '\0');
  std::ifstream(path).read(start.data(), static_cast<std::streamsize>(start.size()));
  return start == trace_format::kMagic;
}

// By name, with launch 4 before launch 16.
std::vector<std::string> traces_at(const std::string& word) {
  std::error_code ignored;
  if (!fs::is_directory(word, ignored))
    return is_trace(word) ? std::vector{word} : std::vector<std::string>{};
  std::vector<std::string> paths;
  for (const fs::directory_entry& entry : fs::directory_iterator(word, ignored)) {
    if (entry.path().extension() == trace_format::kExtension) paths.push_back(entry.path());
  }
  std::sort(paths.begin(), paths.end(), [](const std::string& a, const std::string& b) {
    return strverscmp(a.c_str(), b.c_str()) < 0;
  });
  return paths;
}

void tell_losses(const std::string& path, std::uint64_t records) {
  if (records == 0) return;
  print_message(fmt::format("{} lacks its last {}, which could not be written", path,
                            report::format_count(records, "record", "records")));
}

// Returns whether the file was sound.
bool export_trace(std::ostream& out, const std::string& path) try {
  TraceReader trace(path);
  const std::string gaps = report::describe_gaps(trace.header().coverage);
  if (!gaps.empty()) print_message(path + " is not the whole launch:" + gaps.substr(1));
  report::write_trace_rows(out, trace);
  tell_losses(path, trace.lost_records());
  return true;
} catch (const TraceError& error) {
  print_message(error.what());
  return false;
}

}  // namespace

std::vector<std::string> find_traces(const std::vector<std::string>& words) {
  std::vector<std::string> paths;
  const std::string* other = nullptr;
  for (const std::string& word : words) {
    const std::vector<std::string> found = traces_at(word);
    paths.insert(paths.end(), found.begin(), found.end());
    if (found.empty()) other = &word;
  }
  if (other != nullptr && !paths.empty()) {
    throw base::Error(paths.front() + " is a trace, but " + *other + " is not",
                      "report traces and results apart");
  }
  return paths;
}

int report_traces(const ReportOptions& options, const std::vector<std::string>& paths) {
  std::vector<std::string> inputs = paths;
  inputs.insert(inputs.end(), options.files.begin(), options.files.end());
  if (options.format == "csv") {
    bool all_sound = true;
    write_output(options.output, inputs,
                 [&](std::ostream& out, const report::Terminal& /*terminal*/) {
                   report::write_trace_heading(out);
                   for (const std::string& path : paths)
                     all_sound = export_trace(out, path) && all_sound;
                 });
    return all_sound ? 0 : kBadInput;
  }
  std::vector<analysis::TraceSums> traces;
  std::vector<std::string> faults;
  for (const std::string& path : paths) {
    try {
      traces.push_back(analysis::sum_trace(path));
      if (!traces.back().fault.empty()) faults.push_back(traces.back().fault);
    } catch (const TraceError& error) {
      faults.emplace_back(error.what());
    }
  }
  if (!traces.empty()) {
    write_output(options.output, inputs, [&](std::ostream& out, const report::Terminal& terminal) {
      options.format == "json" ? report::write_json(out, traces)
                               : report::write_traces(out, traces, terminal, options.all);
    });
  }
  for (const analysis::TraceSums& trace : traces)
    tell_losses(trace.path, trace.lost_records.value_or(0));
  for (const std::string& fault : faults) print_message(fault);
  return faults.empty() ? 0 : kBadInput;
}

}  // namespace warpglass::cli
