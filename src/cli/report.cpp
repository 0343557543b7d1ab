
#include <algorithm>
#include <array>

#include "analysis/summary.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/open_results.h"
#include "cli/output.h"
#include "cli/report_options.h"
#include "report/csv.h"
#include "report/json.h"
#include "report/text.h"

namespace warpglass::cli {
namespace {

void check(const ReportOptions& options, bool of_traces) {
  if (options.files.empty()) {
    throw base::Error("no result was given", "write `warpglass report FILE`");
  }
  const auto refuse = [](bool is_wrong, const char* cause) {
    if (is_wrong) throw base::Error(cause, "leave out one of the options");
  };
  const bool has_kernel = !options.kernel.empty();
  const bool has_table = !options.table.empty();
  if (of_traces && (has_kernel || has_table || options.timeline || !options.per.empty())) {
    throw base::Error("--kernel, --per, --table and --timeline do not apply to a trace",
                      "leave them out, or give the result");
  }
  if (of_traces && (options.format == "perfetto" || options.format == "html")) {
    throw base::Error(
        "--format " + options.format + " shows a result's timeline, which a trace lacks",
        "give the result");
  }
  refuse(has_kernel && (streams_timeline(options) || options.timeline || options.format == "json"),
         "--kernel goes only with the plain text report and with CSV tables");
  refuse(options.format == "html" && (has_kernel || options.timeline || !options.per.empty()),
         "--kernel, --per and --timeline do not go with --format html");
  refuse(has_table && options.format != "csv", "--table goes only with --format csv");
  refuse(options.timeline && has_table && options.table != "timeline",
         "--timeline does not go with another --table");
  refuse((options.timeline || streams_timeline(options)) && !options.per.empty(),
         "--per does not go with --timeline");
  refuse(is_summary_table(options.table) && !options.per.empty(),
         "--per goes only with the tools' tables");
  refuse(has_kernel && options.table == "ranks", "--kernel does not go with --table ranks");
}

constexpr std::array kSliceKinds{analysis::SliceKind::launch, analysis::SliceKind::core,
                                 analysis::SliceKind::warp};

std::optional<analysis::SliceKind> parse_per(const std::string& word) {
  if (word.empty()) return std::nullopt;
  for (const analysis::SliceKind kind : kSliceKinds) {
    if (word == name_of(kind)) return kind;
  }
  throw base::Error("a report cannot be split by '" + word + "'",
                    "give --per launch, core or warp");
}

void require_slices(const analysis::Summary& summary, analysis::SliceKind kind) {
  for (const analysis::KernelSummary& kernel : summary.kernels) {
    for (const auto& [tool, use] : kernel.tool_uses) {
      if (use.slices.contains(kind)) return;
    }
  }
  const std::string name(name_of(kind));
  std::string remedy = "repeat the run with `warpglass run --per " + name + "`";
  if (kind != analysis::SliceKind::launch) remedy += " and a tool that records, such as funtime";
  if (kind == analysis::SliceKind::core) remedy += ", on a device that tells its cores apart";
  throw base::Error("the result holds no figures for each " + name, remedy);
}

int export_tables(const ReportOptions& options, const analysis::Summary& summary,
                  std::optional<analysis::SliceKind> per) {
  const report::TableChoice choice{options.table, options.kernel, per};
  if (const auto traces = report::chosen_traces(summary, choice))
    return report_traces(options, *traces);
  const report::TablesCsv tables(summary, choice);
  write_output(options.output, options.files,
               [&](std::ostream& out, const auto& /*terminal*/) { tables.write(out); });
  return 0;
}

int report_results(const ReportOptions& options) {
  const std::optional<analysis::SliceKind> per = parse_per(options.per);
  const OpenResults results(options.files);
  const std::vector<analysis::ResultFile>& files = results.files();
  if (streams_timeline(options)) return export_timeline(options, files);
  if (options.format == "html") return export_page(options, files);
  analysis::SliceKinds kinds;
  if (options.format == "json") kinds.insert(kSliceKinds.begin(), kSliceKinds.end());
  analysis::Summary summary = analysis::summarize(files, per ? analysis::SliceKinds{*per} : kinds);
  const std::optional<analysis::Job> gathered = analysis::gather_job(files, summary);
  const analysis::Job* job = gathered ? &*gathered : nullptr;
  if (per) require_slices(summary, *per);
  if (is_summary_table(options.table)) return export_summary_table(options, summary, job);
  if (options.format == "csv") return export_tables(options, summary, per);
  write_output(
      options.output, options.files, [&](std::ostream& out, const report::Terminal& terminal) {
        if (options.format == "json") {
          const analysis::Diagnosis diagnosis = analysis::diagnose(files, summary);
          report::write_json(out, summary, options.timeline ? &files : nullptr, &diagnosis, job);
        } else if (options.timeline) {
          report::write_timeline(out, files);
        } else if (per) {
          report::write_slices(out, summary, terminal, *per, options.kernel, options.all);
        } else if (!options.kernel.empty()) {
          report::write_kernels(out, summary, terminal, options.kernel);
        } else {
          const analysis::Diagnosis diagnosis = analysis::diagnose(files, summary);
          report::write_text(out, summary, terminal, options.all, &diagnosis, job);
        }
      });
  return 0;
}

int print_report(const ReportOptions& options) {
  const std::vector<std::string> traces = find_traces(options.files);
  check(options, !traces.empty());
  return traces.empty() ? report_results(options) : report_traces(options, traces);
}

}  // namespace

Command report_command() {
  const auto options = std::make_shared<ReportOptions>();
  Command command{"report", "Print the report of saved results"};
  command.arguments = {
      {"FILE", "", &options->files, "Results of `warpglass run`, which are added up; or traces"},
      format_argument(options->format, {"text", "json", "csv", "html", "perfetto"}),
      output_argument(options->output),
      {"-a,--all", "", &options->all, "Every kernel, view, line and API call, not one screenful"},
      {"-k,--kernel", "NAME", &options->kernel,
       "All about the kernels with this in their name, and their whole code"},
      {"--per",
       "PART",
       &options->per,
       "Compare each launch, core or warp, after `run --per PART`",
       "Options",
       {"launch", "core", "warp"}},
      {"--table", "NAME", &options->table,
       "As CSV: kernels, source-lines, timeline or ranks;\nor only TOOL.TABLE, a tool's tables, or "
       "traces"},
      {"--timeline", "", &options->timeline, "List each call and command, in time order"},
  };
  command.footer = "If a run was killed, this recovers FILE from FILE.spool.";
  command.action = [options] { return print_report(*options); };
  return command;
}

}  // namespace warpglass::cli
