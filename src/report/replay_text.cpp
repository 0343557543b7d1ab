#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "analysis/replays.h"
#include "base/text.h"
#include "report/page.h"
#include "report/replay.h"
#include "report/units.h"

namespace warpglass::report {
namespace {

using analysis::Match;
using collect::Difference;
using collect::ReplayedLaunch;
using collect::Trial;
using Fit = Column::Fit;

constexpr std::size_t kMostDetailed = 8;
constexpr std::size_t kMostPrintedLines = 20;
constexpr std::size_t kMostLogLines = 60;

std::string time_or_dash(std::optional<std::uint64_t> ns) {
  return ns ? format_time(static_cast<std::int64_t>(*ns)) : "-";
}

void add_origin(Page& page, const char* title, const NamedCapture& file) {
  page.heading(title + file.name, "  " + file.capture.started + "  " + file.capture.command);
}

std::string time_cell(const std::optional<Trial>& trial) {
  const std::optional<analysis::TimeSpread> spread = analysis::spread_of(trial);
  if (!spread) return trial && trial->failure ? "failed" : "-";
  if (trial->times_ns.size() == 1) return time_or_dash(spread->median_ns);
  const auto middle_half =
      static_cast<double>(spread->upper_quartile_ns - spread->lower_quartile_ns);
  return fmt::format("{} ~{:.0f}%", time_or_dash(spread->median_ns),
                     std::ceil(50 * middle_half / static_cast<double>(spread->median_ns)));
}

std::string change_cell(const ReplayedLaunch& launch) {
  const std::optional<analysis::TimeChange> change = analysis::change_of(launch.trials);
  if (!change) return "-";
  if (!change->is_clear) return "within noise";
  return change->speedup >= 1 ? fmt::format("{:.2f}x faster", change->speedup)
                              : fmt::format("{:.2f}x slower", 1 / change->speedup);
}

std::string match_cell(Match match) {
  constexpr std::array kWords{"match", "tolerated", "unchecked", "DIFFER", "FAILED"};
  return kWords.at(static_cast<std::size_t>(match));
}

std::string describe(const Difference& found) {
  const bool is_typed = found.type != "bytes";
  std::string text =
      found.argument ? fmt::format("argument {}", *found.argument) : "memory behind a pointer";
  const std::string label(base::trim((is_typed ? found.type : "") + " " + found.name));
  if (!label.empty()) text += " (" + label + ")";
  text += fmt::format(": {} of {} {} {}", format_exact(found.differing), format_exact(found.values),
                      is_typed ? "values" : "bytes", found.differing == 1 ? "differs" : "differ");
  if (found.beyond_tolerance != found.differing) {
    text +=
        fmt::format(", {} beyond the tolerance",
                    found.beyond_tolerance == 0 ? "none" : format_exact(found.beyond_tolerance));
  }
  text += fmt::format("; first at {}: {} instead of {}", found.first_place, found.actual,
                      found.expected);
  if (!is_typed) return text + (found.argument ? "; --type gives the bytes a type" : "");
  if (std::isinf(found.ulps)) return text + "; a NaN or an infinity came or went";
  const bool is_floating = collect::ElementType::named(found.type).is_floating();
  text += fmt::format("; largest error {:.3g}", found.absolute);
  if (is_floating) text += fmt::format(", relative {:.3g}, {:.0f} ulp", found.relative, found.ulps);
  return text;
}

bool may_be_rounding(const Trial& trial) {
  return std::any_of(trial.differences.begin(), trial.differences.end(), [](const auto& each) {
    return each.ulps == 1 || collect::ElementType::named(each.type).is_floating();
  });
}

class ReplayPage {
 public:
  ReplayPage(const NamedCapture& file, const collect::ReplayResult& result,
             const Terminal& terminal)
      : capture_(file.capture), result_(result), page_(terminal) {
    add_origin(page_, "Replay of ", file);
    add_setting();
    add_table();
    add_details();
    add_verdict();
  }

  const Page& page() const { return page_; }

 private:
  const wire::CapturedLaunch& captured(const ReplayedLaunch& launch) const {
    return capture_.launches[launch.index];
  }
  const collect::CapturedProgram& program(const ReplayedLaunch& launch) const {
    return capture_.programs[captured(launch).program];
  }
  bool has_moved(const ReplayedLaunch& launch) const {
    return launch.device.name != program(launch).device ||
           launch.device.platform != program(launch).platform;
  }

  void add_setting() {
    std::set<std::string> devices;
    for (const ReplayedLaunch& launch : result_.launches) {
      devices.insert(launch.device.name + " (" + launch.device.platform + ")" +
                     (has_moved(launch) ? "; captured on " + program(launch).device : ""));
    }
    for (const std::string& each : devices) page_.paragraph("Device  ", each, Style::faint, kEvery);
    for (const std::string& each : result_.edits)
      page_.paragraph("Edited  ", each, Style::faint, 3);
  }

  void add_table() {
    const bool is_edited =
        std::any_of(result_.launches.begin(), result_.launches.end(),
                    [](const auto& each) { return each.form() == collect::kEdited; });
    std::vector<Column> columns{{"#"},        {"kernel", Fit::elastic},
                                {"launch"},   {"outputs", Fit::text},
                                {"captured"}, {is_edited ? "original" : "replayed"}};
    if (is_edited) columns.insert(columns.end(), {{"edited"}, {"change", Fit::text}});
    std::vector<Cells> rows;
    std::set<std::size_t> runs;
    for (const ReplayedLaunch& launch : result_.launches) {
      rows.push_back({std::to_string(launch.index + 1), captured(launch).kernel,
                      std::to_string(captured(launch).number),
                      match_cell(analysis::match_of(launch, capture_)),
                      time_or_dash(captured(launch).time_ns), time_cell(launch.trials.original),
                      time_cell(launch.trials.edited), change_cell(launch)});
      rows.back().resize(columns.size());
      for (const collect::Form form : collect::kForms) {
        if (launch.trials[form]) runs.insert(launch.trials[form]->times_ns.size());
      }
    }
    page_.gap();
    page_.table(columns, std::move(rows), false);
    runs.erase(0);
    if (runs.empty() || *runs.rbegin() == 1) return;
    const std::string fewest = runs.size() > 1 ? fmt::format("{} to ", *runs.begin()) : "";
    page_.aside(fmt::format("Medians of {}{} runs, half of which lie within ~. The captured time "
                            "is one run's, in the program.",
                            fewest, *runs.rbegin()),
                "  ");
  }

  // A failure that several launches share is told once.
  void add_details() {
    std::vector<const ReplayedLaunch*> wanting;
    std::vector<collect::ReplayFailure> told;
    for (const ReplayedLaunch& launch : result_.launches) {
      const std::optional<Trial>& trial = launch.trials[launch.form()];
      const std::optional<Trial>& original = launch.trials.original;
      if (!trial || !original) continue;
      if (trial->failure) {
        if (std::find(told.begin(), told.end(), *trial->failure) != told.end()) continue;
        told.push_back(*trial->failure);
      }
      if (analysis::match_of(launch, capture_) != Match::exact || trial->varies ||
          !trial->output.empty() || original->failure) {
        wanting.push_back(&launch);
      }
    }
    std::stable_sort(wanting.begin(), wanting.end(), [this](const auto* a, const auto* b) {
      return analysis::match_of(*a, capture_) > analysis::match_of(*b, capture_);
    });
    for (std::size_t i = 0; i < std::min(wanting.size(), kMostDetailed); ++i)
      add_detail(*wanting[i]);
    page_.rest(wanting.size(), kMostDetailed, "launch; see it with --index",
               "launches; see them with --index");
  }

  void add_detail(const ReplayedLaunch& launch) {
    const Trial none;
    const Trial trial = launch.trials[launch.form()].value_or(none);
    const Trial original = launch.trials.original.value_or(none);
    const bool is_edited = launch.form() == collect::kEdited;
    page_.gap();
    page_.heading(fmt::format("#{} {}, launch {}{}", launch.index + 1, captured(launch).kernel,
                              captured(launch).number, is_edited ? ", edited" : ""));
    if (trial.failure) add_failure(*trial.failure);
    for (const Difference& each : trial.differences) say(describe(each));
    if (trial.varies) say("its outputs vary from run to run: it has a race, or depends on order");
    if (!captured(launch).finished)
      say("it never ended in the program, so it has no outputs to match");
    if (is_edited && original.failure && original.failure != trial.failure) {
      say("as captured, " + original.failure->cause);
    }
    if (is_edited && (!original.differences.empty() || !captured(launch).finished)) {
      add_against_original(trial);
    }
    if (analysis::match_of(original, captured(launch)) >= Match::different) add_doubts(launch);
    if (!trial.failure || trial.failure->stage != collect::ReplayFailure::Stage::build ||
        trial.failure->build_log.empty()) {
      add_quote("it printed:", trial.output, kMostPrintedLines);
    }
  }

  void add_failure(const collect::ReplayFailure& failure) {
    say(failure.cause + (failure.remedy.empty() ? "" : "; " + failure.remedy));
    add_quote("build log:", failure.build_log, kMostLogLines);
  }

  // Parts what the edit did from what the device did.
  void add_against_original(const Trial& trial) {
    if (!trial.differences_from_original) return;
    if (trial.differences_from_original->empty()) {
      return say("the original gives the very same outputs on this device");
    }
    for (const Difference& each : *trial.differences_from_original) {
      say("against the original on this device, " + describe(each));
    }
  }

  void add_doubts(const ReplayedLaunch& launch) {
    const collect::CapturedProgram& code = program(launch);
    for (const std::string& doubt : code.doubts) say("when it was captured, " + doubt);
    if (captured(launch).may_use_other_memory) {
      say("it may follow stored pointers to memory that the capture lacks");
    }
    if (captured(launch).was_instrumented) {
      say("it was captured under a tool, whose twin may round differently");
    }
    if (!has_moved(launch)) return;
    if (code.units.at(0).format == collect::CapturedUnit::Format::binary) {
      say("the capture has only its binary for " + code.device + "; give its source with --source");
    } else if (launch.trials.original && may_be_rounding(*launch.trials.original)) {
      say("devices may round differently; --tolerance allows for that");
    }
  }

  void say(const std::string& text) { page_.paragraph("  ", text, Style::plain, kEvery); }

  void add_quote(const std::string& title, std::string_view text, std::size_t most) {
    if (base::trim(text).empty()) return;
    say(title);
    const std::vector<std::string_view> lines = base::split(base::trim(text), '\n');
    for (std::size_t i = 0; i < std::min(lines.size(), most); ++i) {
      std::string line(lines[i]);
      std::replace(line.begin(), line.end(), '\t', ' ');
      // Wrapping would part a compiler's caret from its place.
      if (line.size() + 4 <= page_.width()) {
        page_.line("    " + line);
      } else {
        page_.paragraph("    ", line, Style::plain, 4);
      }
    }
    page_.rest(lines.size(), most, "line in --format json", "lines in --format json");
  }

  void add_verdict() {
    std::array<std::size_t, 5> counts{};
    for (const ReplayedLaunch& launch : result_.launches) {
      ++counts.at(static_cast<std::size_t>(analysis::match_of(launch, capture_)));
    }
    constexpr std::array kPhrases{"matched exactly", "matched within the tolerance",
                                  "had no outputs to match", "differed", "failed"};
    std::string text;
    for (std::size_t i = 0; i < counts.size(); ++i) {
      if (counts.at(i) == 0) continue;
      text += text.empty() ? format_count(counts.at(i), "launch", "launches")
                           : ", " + format_exact(counts.at(i));
      text.append(" ").append(kPhrases.at(i));
    }
    page_.gap();
    const bool is_bad = analysis::worst_match(result_, capture_) >= Match::different;
    page_.line(text + ".", is_bad ? Style::bad : Style::good);
  }

  const collect::Capture& capture_;
  const collect::ReplayResult& result_;
  Page page_;
};

}  // namespace

void write_devices_text(std::ostream& out, const std::vector<collect::ReplayDevice>& devices,
                        const Terminal& terminal) {
  Page page(terminal);
  std::vector<Cells> rows;
  rows.reserve(devices.size());
  for (const collect::ReplayDevice& device : devices) {
    rows.push_back({std::to_string(rows.size() + 1), device.name, device.platform, device.driver});
  }
  page.table({{"#"}, {"device", Fit::elastic}, {"platform", Fit::text}, {"driver", Fit::text}},
             std::move(rows), false);
  page.write(out);
}

void write_capture_text(std::ostream& out, const NamedCapture& file,
                        const std::vector<std::size_t>& launches, const Terminal& terminal) {
  Page page(terminal);
  add_origin(page, "", file);
  std::set<std::string> devices;
  std::vector<Cells> rows;
  for (const std::size_t index : launches) {
    const wire::CapturedLaunch& launch = file.capture.launches[index];
    const collect::CapturedProgram& program = file.capture.programs[launch.program];
    devices.insert(program.device + " (" + program.platform + ")");
    std::uint64_t bytes = 0;
    for (const wire::CapturedMemory& memory : launch.memory) bytes += memory.bytes;
    const std::size_t more = program.units.size() - 1;
    rows.push_back({std::to_string(index + 1), launch.kernel, std::to_string(launch.number),
                    collect::shape_text(launch.lanes),
                    launch.group.empty() ? "-" : collect::shape_text(launch.group),
                    format_bytes(bytes),
                    launch.finished ? time_or_dash(launch.time_ns) : "never ended",
                    program.units[0].name + (more == 0 ? "" : fmt::format(" +{}", more))});
  }
  for (const std::string& each : devices) page.paragraph("Device  ", each, Style::faint, kEvery);
  page.gap();
  page.table({{"#"},
              {"kernel", Fit::elastic},
              {"launch"},
              {"lanes"},
              {"group"},
              {"memory"},
              {"time"},
              {"code", Fit::text}},
             std::move(rows), false);
  page.write(out);
}

void write_replay_text(std::ostream& out, const NamedCapture& file,
                       const collect::ReplayResult& result, const Terminal& terminal) {
  ReplayPage(file, result, terminal).page().write(out);
}

}  // namespace warpglass::report
