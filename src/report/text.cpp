#include "report/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/process.h"
#include "base/text.h"
#include "report/details_text.h"
#include "report/diagnosis_text.h"
#include "report/kernel_table.h"
#include "report/kernel_text.h"
#include "report/names_text.h"
#include "report/occupancy_text.h"
#include "report/page.h"
#include "report/ranks_text.h"
#include "report/roofline_text.h"
#include "report/sensors_text.h"
#include "report/tool_text.h"
#include "report/units.h"
#include "report/windows_text.h"

namespace warpglass::report {
namespace {

using namespace analysis;
using Fit = Column::Fit;

constexpr std::size_t kScreenLines = 40;
constexpr std::size_t kScreenRoofs = 3;
constexpr std::size_t kScreenFindings = 2;

// How much of each list to show.
struct Limits {
  std::size_t kernels;
  std::size_t counted;  // Kernels whose counts are shown.
  std::size_t lines;
  std::size_t copies;
  std::size_t calls;
  std::size_t places;  // Runs and devices.
  std::size_t remarks;
  std::size_t remark_lines;
  std::size_t ranges;
  std::size_t python_lines;
};

// The report takes the first that fits the screen.
constexpr std::array kScreenLimits{
    Limits{10, 3, 10, 6, 4, 4, 8, 4, 12, 6}, Limits{10, 3, 6, 5, 3, 4, 8, 4, 10, 5},
    Limits{8, 3, 4, 4, 3, 4, 6, 3, 8, 4},    Limits{8, 2, 5, 4, 3, 3, 6, 3, 8, 4},
    Limits{8, 2, 4, 3, 0, 2, 5, 3, 8, 4},    Limits{8, 1, 5, 3, 0, 2, 5, 2, 6, 3},
    Limits{8, 1, 4, 2, 0, 2, 4, 2, 6, 0},    Limits{8, 1, 4, 1, 0, 2, 3, 2, 5, 0},
    Limits{6, 1, 3, 1, 0, 2, 3, 2, 5, 0},    Limits{6, 1, 3, 0, 0, 2, 3, 2, 4, 0},
    Limits{5, 1, 3, 0, 0, 2, 2, 2, 4, 0},    Limits{4, 1, 3, 0, 0, 1, 3, 1, 3, 0},
    Limits{3, 1, 2, 0, 0, 1, 2, 1, 2, 0}};
constexpr Limits kNoLimits{kEvery, kEvery, kEvery, kEvery, kEvery,
                           kEvery, kEvery, kEvery, kEvery, kEvery};
// A library's kernels can have thousands of instructions each.
constexpr std::size_t kLongestListing = 100;

template <typename T>
std::span<const T> first(const std::vector<T>& items, std::size_t most) {
  return std::span(items).first(std::min(items.size(), most));
}

std::string ending_of(const store::Run& run) {
  if (!run.wall_ns) return "its end was not recorded";
  const std::string time = format_time(*run.wall_ns);
  if (!run.exit_status) return "still running after " + time;
  if (run.signal) return "ended by " + base::describe_signal(*run.signal) + " after " + time;
  if (*run.exit_status == 0) return "ran for " + time;
  return fmt::format("exited with status {} after {}", *run.exit_status, time);
}

// A long path to the program gives way before its name and arguments do.
std::string command_line(const std::string& command, std::size_t width) {
  const std::size_t name = command.rfind('/', command.find(' '));
  if (command.size() <= width || name == std::string::npos || command[0] == '\'') return command;
  return "..." + command.substr(name);
}

std::string_view label_of(store::CommandKind kind) {
  using enum store::CommandKind;
  if (kind == copy_to_device) return "host to device";
  if (kind == copy_to_host) return "device to host";
  if (kind == copy_on_device) return "on the device";
  return kind == copy_on_host ? "on the host" : store::name_of(kind);
}

std::string time_or_dash(const std::optional<Statistics>& times, Nanoseconds Statistics::*figure) {
  return times ? format_time(*times.*figure) : "-";
}

std::string describe_frames(const FrameSummary& frames) {
  std::string text = format_count(frames.frames(), "frame", "frames");
  if (const std::optional<Statistics>& times = frames.unmodified) {
    text += fmt::format(", {:.1f} a second: median {}, p95 {}, p99 {}, longest {}",
                        frames.per_second().value_or(0), format_time(times->median_ns),
                        format_time(times->p95_ns), format_time(frames.p99_ns),
                        format_time(times->max_ns));
  }
  if (frames.counted) {
    text += fmt::format("; {} counted, at a median of {}", format_exact(frames.counted->samples),
                        format_time(frames.counted->median_ns));
  }
  return text;
}

bool shows_tools(const Summary& summary) {
  return std::any_of(
      summary.kernels.begin(), summary.kernels.end(), [](const KernelSummary& kernel) {
        return std::any_of(kernel.tools.begin(), kernel.tools.end(),
                           [&](const auto& tool) { return has_views(kernel, tool.first); });
      });
}

SliceKinds kept_slices(const Summary& summary) {
  SliceKinds kinds;
  for (const KernelSummary& kernel : summary.kernels) {
    for (const auto& [tool, use] : kernel.tool_uses) {
      for (const auto& [kind, slices] : use.slices) kinds.insert(kind);
    }
  }
  return kinds;
}

class TextReport {
 public:
  TextReport(const Summary& summary, const Diagnosis* diagnosis, const Job* job,
             const Terminal& terminal, const Limits& limits, bool with_tools)
      : summary_(summary),
        limits_(limits),
        all_(limits.kernels == kEvery),
        page_(terminal),
        tools_(page_),
        labels_(label_kernels(summary, terminal.width)) {
    job != nullptr ? add_job(page_, summary_, *job, labels_, limits_.kernels) : add_header();
    if (diagnosis != nullptr)
      add_diagnosis(page_, *diagnosis, labels_, all_ ? kEvery : kScreenFindings);
    add_kernel_table(page_, summary_, labels_, limits_.kernels);
    add_ranges(page_, summary_, labels_, limits_.ranges, all_);
    add_python_lines(page_, summary_, limits_.python_lines);
    if (!all_ && diagnosis != nullptr)
      add_nearest_roofs(page_, diagnosis->roofline, labels_, kScreenRoofs);
    // Whoever chose a tool came for that.
    if (all_ || !shows_tools(summary)) {
      add_occupancy_table(page_, summary_, labels_, std::min(limits_.counted, limits_.copies));
      add_sampled_kernels(page_, summary_, labels_, limits_.counted);
      add_copies();
      add_calls();
    }
    if (all_ && diagnosis != nullptr) add_offload(page_, summary_, diagnosis->offload, labels_);
    if (all_ && diagnosis != nullptr) add_roofline(page_, summary_, diagnosis->roofline, labels_);
    if (all_) add_processes();
    all_ ? add_every_kernel() : add_counted_kernels();
    if (!all_ && with_tools) tools_.add_screens(summary_, labels_);
    add_remarks();
    tools_.explain();
    add_footer();
  }

  const Page& page() const { return page_; }

 private:
  void add_header() {
    for (const RunSummary& each : first(summary_.runs, limits_.places)) {
      page_.heading(command_line(each.run.command, page_.width()));
      std::string facts = ending_of(each.run);
      if (summary_.runs.size() == 1 && summary_.overhead_ns > 0) {
        // Threads that wait side by side can add up to more than the run.
        const bool fits = summary_.overhead_ns <= each.run.wall_ns;
        facts += (fits ? ", of which " : "; its threads together spent ") +
                 format_time(summary_.overhead_ns) + " waiting for Warpglass";
      }
      if (each.run.passes == 2) facts += "; counts come from a second pass";
      const bool failed = !each.run.wall_ns || each.run.exit_status.value_or(0) != 0;
      page_.line("  " + facts, failed ? Style::warning : Style::plain);
      if (each.windows) {
        page_.paragraph("  ", describe_windows(each, limits_.places), Style::plain, kEvery);
      }
    }
    page_.rest(summary_.runs.size(), limits_.places, "run", "runs");
    std::vector<DeviceSummary> used;
    std::copy_if(summary_.devices.begin(), summary_.devices.end(), std::back_inserter(used),
                 [](const DeviceSummary& each) { return each.commands > 0; });
    for (const DeviceSummary& each : first(used, limits_.places)) {
      const std::string share = describe_busy_share(summary_.runs[each.run], each);
      const std::size_t room = std::max(page_.width() - share.size(), std::size_t{44}) - 36;
      page_.line(
          fmt::format("  {} ({}) was busy for {}{}", clip_end(printable(each.device.name), room),
                      store::title_of_api(each.device.api), format_time(each.busy_ns), share));
    }
    page_.rest(used.size(), limits_.places, "device", "devices");
    add_energy(page_, summary_, limits_.places);
    for (const FrameSummary& each : first(summary_.frames, limits_.places)) {
      page_.paragraph("  ", describe_frames(each), Style::plain, kEvery);
    }
    page_.rest(summary_.frames.size(), limits_.places, "swapchain", "swapchains");
  }

  void add_copies() {
    if (summary_.transfers.empty() || limits_.copies == 0) return;
    std::vector<Cells> rows;
    for (const TransferSummary& each : first(summary_.transfers, limits_.copies)) {
      const std::optional<double> rate = each.gigabytes_per_second();
      rows.push_back({std::string(label_of(each.kind)), format_exact(each.count),
                      format_bytes(each.bytes), time_or_dash(each.times, &Statistics::total_ns),
                      rate ? format_rate(*rate) : "-"});
    }
    page_.gap();
    page_.table({{"Copies", Fit::elastic}, {"count"}, {"size"}, {"total"}, {"speed"}},
                std::move(rows), true);
    page_.rest(summary_.transfers.size(), limits_.copies, "kind", "kinds");
  }

  void add_calls() {
    std::vector<Cells> rows;
    for (const CallSummary& each : first(summary_.calls, limits_.calls)) {
      rows.push_back({each.name, format_exact(each.count), format_time(each.time_ns),
                      format_time(each.max_ns),
                      each.errors > 0 ? format_count(each.errors, "error", "errors") : ""});
    }
    if (rows.empty()) return;
    page_.gap();
    page_.table({{all_ ? "API calls" : "Slowest API calls", Fit::elastic},
                 {"count"},
                 {"total"},
                 {"longest"},
                 {"", Fit::text, Style::warning}},
                std::move(rows), true);
  }

  void add_processes() {
    std::vector<Cells> rows;
    for (const ProcessSummary& each : summary_.processes) {
      if (each.process.pass != 1) continue;
      rows.push_back({each.process.command, std::to_string(each.process.pid),
                      format_exact(each.calls), format_exact(each.commands)});
    }
    if (rows.empty()) return;
    page_.gap();
    page_.table({{"Processes", Fit::elastic}, {"pid"}, {"calls"}, {"commands"}}, std::move(rows),
                true);
  }

  void add_counted_kernels() {
    std::size_t shown = 0;
    bool any_unrolled = false;
    for (std::size_t i = 0; i < std::min(labels_.size(), limits_.kernels); ++i) {
      const KernelSummary& kernel = summary_.kernels[i];
      if (!kernel.counts || shown++ >= limits_.counted) continue;
      page_.gap();
      add_counts(page_, kernel, labels_[i], limits_.lines, limits_.lines);
      any_unrolled = any_unrolled || may_have_unrolled_lines(kernel);
    }
    if (any_unrolled) explain_unrolled_lines(page_);
  }

  void add_every_kernel() {
    for (std::size_t i = 0; i < labels_.size(); ++i) {
      const KernelSummary& kernel = summary_.kernels[i];
      if (!kernel.counts && kernel.origins.empty() && kernel.hash == 0 && kernel.tools.empty())
        continue;
      add_details(page_, summary_, kernel, labels_[i], kLongestListing);
      tools_.add_whole(kernel, labels_[i], kLongestListing);
    }
    if (std::any_of(summary_.kernels.begin(), summary_.kernels.end(), may_have_unrolled_lines)) {
      explain_unrolled_lines(page_);
    }
  }

  struct SkipGroup {
    Remark reason;
    std::vector<std::size_t> kernels;
    Nanoseconds time_ns = 0;
  };

  // The kernels that lack all their counts, or else some, by reason. The longest group comes first.
  std::vector<SkipGroup> skip_groups(bool wholly) const {
    std::vector<SkipGroup> groups;
    for (std::size_t i = 0; i < labels_.size(); ++i) {
      const KernelSummary& kernel = summary_.kernels[i];
      if (kernel.skip.has_value() != wholly) continue;
      for (const Remark& remark : kernel.skip ? std::vector{*kernel.skip} : kernel.notes) {
        auto group = std::find_if(groups.begin(), groups.end(),
                                  [&](const SkipGroup& each) { return each.reason == remark; });
        if (group == groups.end()) group = groups.insert(group, {remark});
        group->kernels.push_back(i);
        group->time_ns += kernel.time_ns.value_or(0);
      }
    }
    std::stable_sort(groups.begin(), groups.end(),
                     [](const SkipGroup& a, const SkipGroup& b) { return a.time_ns > b.time_ns; });
    return groups;
  }

  void gather_skips(std::vector<Remark>& remarks, bool wholly) const {
    for (const auto& [remark, kernels, time_ns] : skip_groups(wholly)) {
      std::string names;
      for (const std::size_t i : first(kernels, all_ ? kEvery : 1)) {
        names += (names.empty() ? "" : ", ") + labels_[i];
      }
      if (!all_ && kernels.size() > 1) names += fmt::format(" and {} more", kernels.size() - 1);
      if (wholly && kernels.size() > 1) {
        names += fmt::format(" ({} of the time)",
                             format_share(fraction_of(time_ns, kernel_time(summary_))));
      }
      const char* lead = wholly ? "no counts for" : "some chosen launches went uncounted in";
      remarks.push_back({fmt::format("{} {}: {}", lead, names, remark.text), remark.remedy});
    }
  }

  void add_remarks() {
    std::vector<Remark> remarks;
    remarks.reserve(summary_.notices.size());
    std::set<std::string_view> said;  // Ranks tend to have the same notices.
    for (const store::Notice& each : summary_.notices) {
      if (said.insert(each.text).second) remarks.push_back({each.text, each.remedy});
    }
    gather_skips(remarks, true);
    gather_skips(remarks, false);
    if (!remarks.empty()) page_.gap();
    for (const Remark& remark : first(remarks, limits_.remarks)) {
      page_.paragraph("Note: ", remark.text, Style::warning, limits_.remark_lines);
      page_.paragraph(" Try: ", remark.remedy, Style::faint, limits_.remark_lines);
    }
    page_.rest(remarks.size(), limits_.remarks, "note", "notes");
  }

  void add_footer() {
    if (!all_ || !summary_.caveats.empty()) page_.gap();
    for (const Caveat& caveat : summary_.caveats) page_.aside(caveat.text);
    if (all_) return;
    const std::string file =
        summary_.runs.size() == 1 ? base::quote_for_shell(summary_.runs[0].file) : "FILE...";
    std::vector<std::string> ways{"warpglass report " + file + " [--all", "| --kernel NAME",
                                  "| --timeline", "| --format json]"};
    for (const SliceKind kind : kept_slices(summary_)) {
      ways.insert(ways.end() - 2, "| --per " + std::string(name_of(kind)));
    }
    page_.phrases("More: ", ways, Style::faint);
  }

  const Summary& summary_;
  Limits limits_;
  bool all_;
  Page page_;
  ToolText tools_;
  std::vector<std::string> labels_;  // By kernel.
};

}  // namespace

void write_text(std::ostream& out, const Summary& summary, const Terminal& terminal, bool all,
                const Diagnosis* diagnosis, const Job* job) {
  // The diagnosis and the tools have room of their own.
  const auto fits = [&](const Limits& limits) {
    return TextReport(summary, nullptr, job, terminal, limits, false).page().lines().size() <=
           kScreenLines;
  };
  const Limits& limits =
      all ? kNoLimits : *std::find_if(kScreenLimits.begin(), kScreenLimits.end() - 1, fits);
  TextReport(summary, diagnosis, job, terminal, limits, true).page().write(out);
}

}  // namespace warpglass::report
