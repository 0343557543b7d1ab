#include "report/tool_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <span>

#include "analysis/view_choice.h"
#include "base/text.h"
#include "report/glossary.h"
#include "report/units.h"
#include "report/view_text.h"

namespace warpglass::report {
namespace {

using namespace analysis;
using Notes = std::vector<std::string>;

constexpr std::size_t kToolLines = 48;
constexpr std::size_t kHistogramRows = 12;
constexpr std::size_t kTraces = 2;

// How much of one tool's output to show.
struct ToolLimits {
  std::size_t kernels;
  std::size_t kernels_with_tables;  // The others get only their headlines.
  std::size_t rows;
};

// A tool's screen takes the first that fits.
constexpr std::array kToolLimits{ToolLimits{8, 3, 10}, ToolLimits{8, 3, 6}, ToolLimits{8, 2, 8},
                                 ToolLimits{8, 2, 5},  ToolLimits{6, 2, 3}, ToolLimits{6, 1, 8},
                                 ToolLimits{5, 1, 5},  ToolLimits{3, 1, 3}};

// What one tool has to say of one kernel.
struct Output {
  const KernelSummary* kernel = nullptr;
  std::string label;
  std::string tool;
  std::vector<WorkedView> views;  // Those that have rows.
  Notes notes;

  const ToolUse& use() const { return kernel->tool_uses.at(tool); }
  bool is_empty() const { return views.empty() && notes.empty() && use().traces.empty(); }
};

Output output_of(const Page& page, const KernelSummary& kernel, const std::string& label,
                 const std::string& tool, bool is_whole) {
  const Results& results = kernel.tools.at(tool);
  Output output{&kernel, label, tool, {}, results.notes()};
  if (!has_views(kernel, tool)) return output;
  SourceLines sources(kernel.sources);
  for (const View& view : views_of(results, output.use())) {
    if (view.is_detail && !is_whole) continue;
    const std::size_t rows = is_whole ? kEvery : kHistogramRows;
    WorkedView worked = work_out(view, results, sources,
                                 view.layout == View::Layout::chart ? chart_steps(page) : rows);
    // Only a tool's own view can tell that such rows are of no interest.
    if (!results.views().empty() && !worked.is_sentence()) {
      std::erase_if(worked.rows, [](const ViewRow& row) { return row.is_zero; });
    }
    if (!worked.fault.empty()) {
      output.notes.push_back("The view '" + view.title + "' cannot be shown: " + worked.fault +
                             ".");
    }
    if (!worked.rows.empty()) output.views.push_back(std::move(worked));
  }
  return output;
}

// Takes the notes that all kernels have out of their own.
Notes take_common_notes(std::vector<Output>& outputs) {
  Notes common = outputs.front().notes;
  const auto has = [](const Notes& notes, const std::string& note) {
    return std::find(notes.begin(), notes.end(), note) != notes.end();
  };
  for (const Output& output : outputs) {
    std::erase_if(common, [&](const std::string& note) { return !has(output.notes, note); });
  }
  for (Output& output : outputs) {
    std::erase_if(output.notes, [&](const std::string& note) { return has(common, note); });
  }
  return common;
}

void add_notes(Page& page, const Notes& notes, std::size_t most) {
  for (const std::string& note : std::span(notes).first(std::min(most, notes.size()))) {
    page.paragraph("  Note: ", note, Style::warning, most == kEvery ? kEvery : 4);
  }
  page.rest(notes.size(), most, "note", "notes");
}

void add_trace(Page& page, const store::TraceFile& file) {
  if (!file.path.empty()) {
    page.path("  Trace: ", base::quote_for_shell(file.path),
              fmt::format("{}, {}", format_count(file.records, "record", "records"),
                          format_bytes(file.bytes)));
  }
}

void add_trace_failures(Page& page, const std::vector<TraceSummary>& traces) {
  std::map<std::string, std::uint64_t> lost;
  for (const TraceSummary& each : traces) {
    if (!each.file.failure.empty()) lost[each.file.failure] += each.file.lost_records;
  }
  for (const auto& [failure, records] : lost) {
    page.paragraph("  Note: ",
                   fmt::format("{} could not be written to a trace ({}). Make room, or choose "
                               "another folder with --profile-dir.",
                               format_count(records, "record", "records"), failure),
                   Style::warning, kEvery);
  }
}

void add_traces(Page& page, const std::vector<TraceSummary>& traces, std::size_t most) {
  for (const TraceSummary& each : std::span(traces).first(std::min(most, traces.size()))) {
    add_trace(page, each.file);
  }
  page.rest(traces.size(), most, "trace", "traces");
  add_trace_failures(page, traces);
}

// A view in the order of its keys has no unimportant end, so it gets more room.
std::size_t rows_for(const View& view, std::size_t rows) {
  if (view.layout == View::Layout::histogram) return kEvery;
  return view.sort_by.empty() && rows < kEvery / 3 ? 3 * rows : rows;
}

void add_views(Page& page, std::span<const WorkedView> views, std::size_t rows,
               std::set<std::string>& captions) {
  bool follows_table = false;
  for (const WorkedView& worked : views) {
    if (std::exchange(follows_table, !worked.is_sentence())) page.gap();
    add_view(page, worked, rows_for(worked.view, rows));
    if (captions.insert(worked.view.caption).second) page.aside(worked.view.caption, "  ");
  }
}

// The sentences that come first; or without any, the first view.
std::span<const WorkedView> headlines_of(std::span<const WorkedView> views) {
  std::size_t count = 0;
  while (count < views.size() && views[count].is_sentence()) ++count;
  return views.first(std::min(views.size(), std::max<std::size_t>(count, 1)));
}

// One tool's output for all kernels.
class Screen {
 public:
  Screen(const Page& page, const Summary& summary, const std::vector<std::string>& labels,
         std::string tool)
      : tool_(std::move(tool)) {
    for (std::size_t i = 0; i < labels.size(); ++i) {
      if (!summary.kernels[i].tools.contains(tool_)) continue;
      outputs_.push_back(output_of(page, summary.kernels[i], labels[i], tool_, false));
    }
    common_notes_ = take_common_notes(outputs_);
    for (const Output& output : outputs_) {
      if (output.is_empty() && has_views(*output.kernel, tool_)) silent_.push_back(output.label);
    }
    std::erase_if(outputs_, [](const Output& output) { return output.is_empty(); });
  }

  void draw(Page& page, const ToolLimits& limits, std::set<std::string>& captions) const {
    std::size_t with_tables = 0;
    for (const Output& output :
         std::span(outputs_).first(std::min(outputs_.size(), limits.kernels))) {
      const std::span headlines = headlines_of(output.views);
      const bool has_tables =
          headlines.size() < output.views.size() && with_tables++ < limits.kernels_with_tables;
      add_tool_heading(page, *output.kernel, output.label, tool_);
      add_views(page, has_tables ? output.views : headlines, limits.rows, captions);
      add_traces(page, output.use().traces, kTraces);
      add_notes(page, output.notes, limits.rows);
    }
    if (outputs_.size() > limits.kernels) page.gap();
    page.rest(outputs_.size(), limits.kernels, "kernel", "kernels");
    add_ending(page);
  }

 private:
  void add_ending(Page& page) const {
    if (silent_.empty() && common_notes_.empty()) return;
    if (outputs_.size() != 1 || !silent_.empty()) page.gap();
    if (!silent_.empty()) {
      const std::string others =
          silent_.size() > 1
              ? " and " + format_count(silent_.size() - 1, "other kernel", "other kernels")
              : "";
      page.heading(tool_, "  nothing to report for " + silent_.front() + others);
    } else if (outputs_.empty()) {
      page.heading(tool_);
    }
    add_notes(page, common_notes_, kToolLimits.front().rows);
  }

  std::string tool_;
  std::vector<Output> outputs_;
  std::vector<std::string> silent_;  // The labels of the kernels that have no output.
  Notes common_notes_;
};

}  // namespace

void ToolText::add_screens(const Summary& summary, const std::vector<std::string>& labels) {
  std::set<std::string> tools;
  for (const KernelSummary& kernel : summary.kernels) {
    for (const auto& [tool, use] : kernel.tool_uses) {
      tools.insert(tool);
      take_terms_from(use);
    }
  }
  for (const std::string& tool : tools) {
    const Screen screen(page_, summary, labels, tool);
    const auto fits = [&](const ToolLimits& limits) {
      Page trial(page_.terminal());
      std::set<std::string> captions;
      screen.draw(trial, limits, captions);
      return trial.lines().size() <= kToolLines;
    };
    screen.draw(page_, *std::find_if(kToolLimits.begin(), kToolLimits.end() - 1, fits), captions_);
  }
}

void ToolText::add_whole(const KernelSummary& kernel, const std::string& label,
                         std::size_t most_rows) {
  for (const auto& [tool, use] : kernel.tool_uses) {
    const Output output = output_of(page_, kernel, label, tool, true);
    if (output.is_empty() && !has_views(kernel, tool)) continue;
    take_terms_from(use);
    add_tool_heading(page_, kernel, label, tool);
    if (output.is_empty()) page_.line("  nothing to report");
    add_views(page_, output.views, most_rows, captions_);
    add_traces(page_, use.traces, most_rows);
    add_notes(page_, output.notes, kEvery);
  }
}

void ToolText::take_terms_from(const ToolUse& use) {
  any_sampled_ = any_sampled_ || use.is_sampled();
  any_modelled_warps_ = any_modelled_warps_ || use.warps_are_modelled;
  any_trace_ = any_trace_ || !use.traces.empty();
}

void ToolText::explain() {
  if (any_modelled_warps_ || any_sampled_ || any_trace_) page_.gap();
  if (any_modelled_warps_) {
    page_.aside(legend_of("modelled_warps"));
  }
  if (any_sampled_) {
    page_.aside(legend_of("sampled"));
  }
  if (any_trace_) page_.aside("`warpglass report TRACE --format csv` lists a trace's records.");
}

bool has_views(const KernelSummary& kernel, const std::string& tool) {
  return &kernel.tools.at(tool) != kernel.hotspots();
}

std::string describe_gaps(const Coverage& coverage) {
  std::string text;
  if (coverage.recorded_groups < coverage.groups) {
    text += fmt::format(", sampled {} of {} groups", format_exact(coverage.recorded_groups),
                        format_exact(coverage.groups));
  }
  if (coverage.cut_records > 0) {
    text += ", " + format_count(coverage.cut_records, "record", "records") + " cut";
  }
  if (coverage.cut_lifetimes > 0) {
    text += ", " + format_count(coverage.cut_lifetimes, "lifetime", "lifetimes") + " cut";
  }
  return text;
}

void add_tool_heading(Page& page, const KernelSummary& kernel, const std::string& label,
                      const std::string& tool) {
  const ToolUse& use = kernel.tool_uses.at(tool);
  const store::Twin& twin = kernel.twins.front();
  const std::string title = label + ": " + tool;
  const std::string facts = fmt::format(
      "{} in {} of {}{}",
      use.warps_are_modelled ? fmt::format("modelled warps of {}", use.warp_size) : "measured",
      format_exact(use.launches > 0 ? use.launches : kernel.counted_launches),
      format_count(kernel.launches, "launch", "launches"), describe_gaps(use.coverage));
  const std::string code =
      twin.level == "native" ? " (native " + twin.isa + " code)" : " (portable code)";
  const bool fits = width_of(printable(title)) + 2 + facts.size() + code.size() <= page.width();
  page.gap();
  page.heading(title, fits ? "  " + facts + code : code);
  if (!fits) page.aside(facts, "  ");
}

}  // namespace warpglass::report
