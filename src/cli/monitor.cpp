#include <fmt/core.h>
#include <unistd.h>

#include <cmath>
#include <iostream>

#include "base/error.h"
#include "cli/commands.h"
#include "cli/monitor/watch.h"
#include "cli/output.h"
#include "report/live/samples.h"
#include "report/monitor_json.h"

namespace warpglass::cli {
namespace {

constexpr const char* kUsualHud = "frame_time,frames,busy,memory_used,power,cpu";
constexpr double kShortestInterval = 0.1;
constexpr double kLongestInterval = 86400;
constexpr double kIntervalOfOnce = 0.25;

struct MonitorOptions {
  bool once = false;
  bool list = false;
  std::string format;
  std::optional<std::string> output;
  std::optional<std::string> metrics;
  std::optional<std::string> hud;
  std::optional<double> interval;
  std::optional<double> count;
  std::string sysroot = "/";
  std::vector<std::string> command;
};

std::optional<SampleFormat> format_of(const MonitorOptions& options) {
  if (options.format == "text") return SampleFormat::text;
  if (options.format == "csv") return SampleFormat::csv;
  if (!options.format.empty()) return SampleFormat::json;
  if (!options.output) return std::nullopt;
  return options.output->ends_with(".csv") ? SampleFormat::csv : SampleFormat::json;
}

report::MetricList hud_of(const MonitorOptions& options) {
  if (!options.hud) return {};
  if (options.command.empty()) {
    throw base::Error("--hud draws over a program's picture, and no program was given",
                      "write `warpglass monitor --hud -- PROGRAM`");
  }
  report::MetricList metrics =
      report::parse_metrics(options.hud == "default" ? kUsualHud : *options.hud);
  if (metrics.size() > report::kMostHudLines) {
    throw base::Error(fmt::format("--hud was given {} metrics", metrics.size()),
                      fmt::format("give at most {}", report::kMostHudLines));
  }
  return metrics;
}

void check_pace(const MonitorOptions& options) {
  if (options.interval &&
      !(options.interval >= kShortestInterval && options.interval <= kLongestInterval)) {
    throw base::Error(fmt::format("--interval does not take {}", *options.interval),
                      fmt::format("give {} to {} seconds", kShortestInterval, kLongestInterval));
  }
  if (const auto count = options.count;
      count && !(count >= 1 && count < 1e15 && count == std::floor(*count))) {
    throw base::Error(fmt::format("--count does not take {}", *count),
                      "give a whole number from 1");
  }
  if (options.once && options.count) {
    throw base::Error("--once and --count contradict each other", "leave out one of them");
  }
  if ((options.once || options.count) && !options.command.empty()) {
    throw base::Error("the monitor follows " + options.command[0] + " until it ends",
                      "leave out --once and --count, or the program");
  }
}

int run_monitor(const MonitorOptions& options) {
  const std::optional<SampleFormat> format = format_of(options);
  if (options.list) {
    if (format == SampleFormat::csv) throw base::Error("--list has no CSV", "give text or json");
    std::cout << (format == SampleFormat::json
                      ? report::metrics_json(2) + '\n'
                      : report::metrics_text(report::Terminal::of(STDOUT_FILENO)));
    return 0;
  }
  check_pace(options);
  WatchPlan plan{.sources = {.sysroot = options.sysroot},
                 .interval_seconds = options.interval.value_or(options.once ? kIntervalOfOnce : 1),
                 .once = options.once,
                 .format = format,
                 .output = options.output,
                 .hud = hud_of(options),
                 .command = options.command};
  if (options.once || options.count) plan.samples = std::llround(options.count.value_or(1));
  if (options.metrics) plan.metrics = report::parse_metrics(*options.metrics);
  return watch(plan);
}

}  // namespace

Command monitor_command() {
  const auto options = std::make_shared<MonitorOptions>();
  Command command{"monitor", "Watch this machine's GPUs and CPU, and a program if one is given"};
  command.arguments = {
      {"--once", "", &options->once, "Print one sample and end"},
      {"--count", "N", &options->count, "End after this many samples"},
      {"--interval", "SECONDS", &options->interval, "Time between samples (default: 1)"},
      {"--metrics", "LIST", &options->metrics, "What to chart or print, with commas between"},
      {"--list", "", &options->list, "Name and explain every metric"},
      format_argument(options->format, {"text", "json", "csv", "jsonl"},
                      "Print text, json (a line a sample) or csv in place of the dashboard"),
      {"-o,--output", "FILE", &options->output,
       "Record to this file: CSV if it ends in .csv, otherwise JSON Lines"},
      {"--hud", "[LIST]", &options->hud, "Draw up to 8 metrics over a Vulkan program's picture"},
      {"--sysroot", "DIR", &options->sysroot,
       "Read DIR/sys and DIR/proc in place of this machine's"},
  };
  command.footer = "The program is optional. With one, the exit status is the program's.";
  command.program = &options->command;
  command.action = [options] { return run_monitor(*options); };
  return command;
}

}  // namespace warpglass::cli
