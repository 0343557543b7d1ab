#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "base/names.h"
#include "report/diff.h"
#include "report/kernel_text.h"
#include "report/names_text.h"
#include "report/page.h"
#include "report/units.h"

namespace warpglass::report {
namespace {

using namespace analysis;
using Fit = Column::Fit;

constexpr std::size_t kNameWidth = 40;
constexpr std::size_t kPlaceWidth = 20;

// How much of each list to show.
struct DiffLimits {
  std::size_t kernels;
  std::size_t detailed;
  std::size_t shapes;
  std::size_t lines;
  std::size_t remarks;
};
constexpr DiffLimits kUsualLimits{15, 3, 4, 8, 6};
constexpr DiffLimits kWholeDiff{kEvery, kEvery, kEvery, kEvery, kEvery};

// Only no change at all is "same".
std::string format_change(const Change* change) {
  const std::optional<double> percent = change != nullptr ? change->percent() : std::nullopt;
  if (!percent) return "-";
  if (*percent == 0) return "same";
  if (std::isinf(*percent)) return "from 0";
  if (std::abs(*percent) < 0.1) return fmt::format("{:+.1g}%", *percent);
  return fmt::format("{:+.{}f}%", *percent, *percent < 100 ? 1 : 0);
}

std::string format_instructions(const Mean& mean) {
  return mean.value() ? format_amount(std::llround(*mean.value())) : "-";
}

std::string format_size(const Mean& mean) {
  return mean.value() ? format_bytes(std::llround(*mean.value())) : "-";
}

std::string format_median(const Mean& mean) {
  return mean.sum ? format_time(*mean.sum) : "-";
}

std::string extent_of(const auto& sizes) {
  std::string text = std::to_string(sizes[0]);
  if (sizes[1] > 1 || sizes[2] > 1) text += fmt::format("x{}", sizes[1]);
  return sizes[2] > 1 ? text + fmt::format("x{}", sizes[2]) : text;
}

std::string format_shape(const LaunchShape& shape) {
  const std::string lanes = extent_of(shape.lanes) + " lanes";
  return shape.group[0] == 0 ? lanes : lanes + " in groups of " + extent_of(shape.group);
}

bool differs(const Change& change) {
  return change.percent().value_or(0) != 0;
}

bool counts_differ(const ShapeDiff& shape) {
  return differs(shape.lane_instructions) || differs(shape.bytes);
}

double size_of(const Change& change) {
  return std::abs(change.after.value().value_or(0) - change.before.value().value_or(0));
}

// The `most` with the greatest weight, in their own order.
template <typename T>
std::vector<const T*> weightiest(std::vector<const T*> items, std::size_t most,
                                 const auto& weight) {
  std::stable_sort(items.begin(), items.end(),
                   [&](const T* a, const T* b) { return weight(*a) > weight(*b); });
  items.resize(std::min(items.size(), most));
  std::sort(items.begin(), items.end());
  return items;
}

// Kernels that would look the same get numbers.
std::vector<std::string> labels_of(const Diff& diff) {
  std::vector<std::string> labels;
  std::map<std::string, std::pair<int, int>> uses;  // In all, and so far.
  for (const KernelDiff& each : diff.kernels) {
    labels.push_back(
        clip_end(printable(base::short_name(each.kernel().name, kNameWidth)), kNameWidth));
    ++uses[labels.back()].first;
  }
  for (std::string& label : labels) {
    auto& [all, so_far] = uses[label];
    if (all > 1) label += fmt::format(" #{}", ++so_far);
  }
  return labels;
}

class DiffText {
 public:
  DiffText(const Diff& diff, const std::optional<Gate>& gate, const Terminal& terminal, bool all)
      : diff_(diff),
        all_(all),
        limits_(all ? kWholeDiff : kUsualLimits),
        labels_(labels_of(diff)),
        page_(terminal) {
    add_run("Old: ", diff.before);
    add_run("New: ", diff.after);
    add_kernel_table();
    add_details();
    add_remarks();
    if (gate) add_gate(*gate);
  }

  const Page& page() const { return page_; }

 private:
  void add_run(const std::string& label, const DiffSide& side) {
    const RunSummary& run = side.summary->runs.at(0);
    page_.heading(label + run.file, "  " + run.run.command);
  }

  void add_kernel_table() {
    page_.gap();
    if (diff_.kernels.empty()) return page_.line("Neither result holds a launch.");
    const auto launches = [](const KernelSide& side) {
      return side.kernels.empty() ? "-" : format_exact(side.launches);
    };
    bool is_marked = false;
    std::vector<Cells> rows;
    for (std::size_t i = 0; i < std::min(labels_.size(), limits_.kernels); ++i) {
      const KernelDiff& each = diff_.kernels[i];
      rows.push_back({labels_[i], format_change(each.worst(&ShapeDiff::lane_instructions)),
                      format_change(each.worst(&ShapeDiff::bytes)),
                      marked_time(each.before.time_ns, each.before.time_basis),
                      marked_time(each.after.time_ns, each.after.time_basis),
                      launches(each.before) + " to " + launches(each.after)});
      is_marked |=
          std::max(each.before.time_basis, each.after.time_basis) == TimeBasis::instrumented;
    }
    page_.table({{"Kernels", Fit::elastic},
                 {"instructions"},
                 {"bytes"},
                 {"old time"},
                 {"new time"},
                 {"launches"}},
                std::move(rows), true);
    page_.rest(labels_.size(), limits_.kernels, "kernel; see --all", "kernels; see --all");
    page_.aside("Instructions and bytes are for one launch, in the shape where they grew most.",
                "  ");
    if (is_marked) page_.aside("* includes counted launches, which are slower.", "  ");
  }

  void add_details() {
    std::size_t worth_showing = 0;
    for (std::size_t i = 0; i < labels_.size(); ++i) {
      const KernelDiff& kernel = diff_.kernels[i];
      const bool has_news =
          std::any_of(kernel.shapes.begin(), kernel.shapes.end(), counts_differ) ||
          (kernel.obstacle && kernel.obstacle->code == "no_like_launches");
      if ((!all_ && !has_news) || worth_showing++ >= limits_.detailed) continue;
      page_.gap();
      page_.heading(labels_[i], "  for one launch");
      add_shapes(kernel);
      add_lines(kernel);
    }
    if (worth_showing > limits_.detailed) page_.gap();
    page_.rest(worth_showing, limits_.detailed, "kernel differs; see --all",
               "kernels differ; see --all");
  }

  void add_shapes(const KernelDiff& kernel) {
    std::vector<const ShapeDiff*> shapes;
    shapes.reserve(kernel.shapes.size());
    for (const ShapeDiff& shape : kernel.shapes) shapes.push_back(&shape);
    const auto weight = [](const ShapeDiff& shape) {
      return std::tuple(counts_differ(shape),
                        std::max(shape.lane_instructions.percent(), shape.bytes.percent()),
                        size_of(shape.lane_instructions));
    };
    std::vector<Cells> rows;
    for (const ShapeDiff* shape : weightiest(shapes, limits_.shapes, weight)) {
      rows.push_back({format_shape(shape->shape), "launches", format_exact(shape->old_launches),
                      format_exact(shape->new_launches), ""});
      const auto add = [&](const char* name, const Change& change, const auto& format) {
        if (!change.before.value() && !change.after.value()) return;
        rows.push_back(
            {"", name, format(change.before), format(change.after), format_change(&change)});
      };
      add("instructions", shape->lane_instructions, format_instructions);
      add("warp instructions", shape->warp_instructions, format_instructions);
      add("bytes", shape->bytes, format_size);
      add("median time", shape->time_ns, format_median);
    }
    page_.table({{"shape", Fit::elastic}, {"", Fit::text}, {"old"}, {"new"}, {"change"}},
                std::move(rows), false);
    page_.rest(shapes.size(), limits_.shapes, "shape", "shapes");
  }

  static Cells cells_of(const LineDiff& line) {
    const auto& [before, after] = line.lines;
    const HotLine& shown = after ? *after : *before;
    const Change& change = line.lane_instructions;
    std::string history(line.lines.status());
    if (history == "same") history.clear();
    if (before && after && before->line != after->line) {
      history += fmt::format("{} {}", history == "moved" ? " from" : ", was", before->line);
    }
    return {format_place(shown.file, shown.line, kPlaceWidth),
            before ? format_instructions(change.before) : "-",
            after ? format_instructions(change.after) : "-",
            before && after ? format_change(&change) : "",
            history,
            shown.text.value_or("")};
  }

  void add_lines(const KernelDiff& kernel) {
    std::vector<const LineDiff*> lines;
    for (const LineDiff& line : kernel.lines) {
      if (all_ || differs(line.lane_instructions)) lines.push_back(&line);
    }
    if (lines.empty()) return;
    const auto weight = [](const LineDiff& line) { return size_of(line.lane_instructions); };
    std::vector<Cells> rows;
    for (const LineDiff* line : weightiest(lines, limits_.lines, weight)) {
      rows.push_back(cells_of(*line));
    }
    page_.gap();
    page_.table({{"instructions by line", Fit::text},
                 {"old"},
                 {"new"},
                 {"change"},
                 {"", Fit::text, Style::faint},
                 {"source", Fit::elastic}},
                std::move(rows), false);
    page_.rest(lines.size(), limits_.lines, "line that differs", "lines that differ");
  }

  void add_remarks() {
    // Kernels with the same remark share it. What was not compared comes first.
    std::map<std::tuple<bool, std::string, std::string>, std::vector<std::size_t>> kernels;
    for (std::size_t i = 0; i < labels_.size(); ++i) {
      if (const auto& obstacle = diff_.kernels[i].obstacle) {
        kernels[{false, obstacle->remark.text, obstacle->remark.remedy}].push_back(i);
      }
      for (const std::string& note : diff_.kernels[i].notes) kernels[{true, note, ""}].push_back(i);
    }
    page_.gap();
    for (const std::string& note : diff_.notes)
      page_.paragraph("Note: ", note, Style::warning, kEvery);
    std::size_t shown = 0;
    for (const auto& [remark, indexes] : kernels) {
      if (shown++ == limits_.remarks) break;
      const auto& [was_compared, text, remedy] = remark;
      page_.paragraph("Note: ",
                      fmt::format("{}{}: {}", was_compared ? "" : "counts are not compared for ",
                                  names_of(indexes), text),
                      Style::warning, kEvery);
      page_.paragraph(" Try: ", remedy, Style::faint, kEvery);
    }
    page_.rest(kernels.size(), limits_.remarks, "note", "notes");
    if (kernels.empty() && diff_.notes.empty() && !diff_.kernels.empty()) {
      page_.aside("Every kernel's counts were compared.");
    }
  }

  std::string names_of(const std::vector<std::size_t>& indexes) const {
    const std::size_t most = std::min(indexes.size(), limits_.detailed);
    std::string names;
    for (std::size_t i = 0; i < most; ++i) names += (i > 0 ? ", " : "") + labels_[indexes[i]];
    return most < indexes.size() ? names + fmt::format(" and {} more", indexes.size() - most)
                                 : names;
  }

  void add_gate(const Gate& gate) {
    const bool passed = gate.outcome == Gate::Outcome::passed;
    page_.gap();
    page_.paragraph(passed ? "Passed: " : "Failed: ", describe_gate(diff_, gate),
                    passed ? Style::good : Style::bad, kEvery);
    for (const Excess& each : gate.excesses) {
      page_.paragraph("  ",
                      fmt::format("{}: {} {}, with {}", labels_[each.kernel],
                                  each.figure == "bytes" ? "bytes" : "instructions",
                                  format_change(&each.change), format_shape(each.shape)),
                      Style::plain, kEvery);
    }
  }

  const Diff& diff_;
  bool all_;
  DiffLimits limits_;
  std::vector<std::string> labels_;  // By kernel.
  Page page_;
};

}  // namespace

std::string describe_gate(const Diff& diff, const Gate& gate) {
  if (gate.outcome == Gate::Outcome::nothing_compared)
    return "no kernel's counts could be compared";
  std::set<std::size_t> grown;
  for (const Excess& each : gate.excesses) grown.insert(each.kernel);
  return fmt::format("{} grew by more than {}% ({} of {} compared)",
                     grown.empty() ? "no kernel" : format_count(grown.size(), "kernel", "kernels"),
                     gate.limit_percent, format_exact(diff.compared_kernels()),
                     format_exact(diff.kernels.size()));
}

void write_diff_text(std::ostream& out, const Diff& diff, const std::optional<Gate>& gate,
                     const Terminal& terminal, bool all) {
  DiffText(diff, gate, terminal, all).page().write(out);
}

}  // namespace warpglass::report
