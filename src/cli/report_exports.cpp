#include "base/error.h"
#include "cli/output.h"
#include "cli/report_options.h"
#include "report/exports.h"
#include "report/html/html.h"
#include "report/kernel_table.h"

namespace warpglass::cli {

bool streams_timeline(const ReportOptions& options) {
  return options.format == "perfetto" ||
         (options.format == "csv" && (options.timeline || options.table == "timeline"));
}

bool is_summary_table(const std::string& table) {
  return table == "kernels" || table == "source-lines" || table == "ranks";
}

int export_timeline(const ReportOptions& options, const std::vector<analysis::ResultFile>& files) {
  write_output(
      options.output, options.files, [&](std::ostream& out, const report::Terminal& /*terminal*/) {
        (options.format == "csv" ? report::write_timeline_csv : report::write_perfetto)(out, files);
      });
  return 0;
}

int export_page(const ReportOptions& options, const std::vector<analysis::ResultFile>& files) {
  report::require_html();
  // A damaged result must not cost the file that the page would replace.
  const std::string html = report::HtmlReport(files).html();
  write_output(options.output, options.files,
               [&](std::ostream& out, const auto& /*terminal*/) { out << html; });
  return 0;
}

int export_summary_table(const ReportOptions& options, const analysis::Summary& summary,
                         const analysis::Job* job) {
  if (options.table == "ranks" && job == nullptr) {
    throw base::Error("--table ranks needs several results, each of a rank",
                      "give the results of all ranks of a job under mpirun or srun");
  }
  const std::vector<std::size_t> kernels = report::kernels_called(
      summary, report::label_kernels(summary, report::Terminal().width), options.kernel);
  write_output(options.output, options.files,
               [&](std::ostream& out, const report::Terminal& /*terminal*/) {
                 if (options.table == "ranks") return report::write_ranks_csv(out, summary, *job);
                 (options.table == "kernels" ? report::write_kernels_csv : report::write_lines_csv)(
                     out, summary, kernels);
               });
  return 0;
}

}  // namespace warpglass::cli
