#include <unistd.h>

#include <iostream>

#include "analysis/summary.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/run_report.h"
#include "cli/tool_options.h"
#include "collect/ceilings/device_list.h"
#include "collect/run_details.h"
#include "report/html/html.h"

namespace warpglass::cli {
namespace {

struct RunOptions {
  collect::Settings settings;
  bool quiet = false;
  std::optional<std::string> device;
  std::optional<std::string> ceilings;
  bool html = false;
  bool no_html = false;
};

// Enough records for saving them to take a second or more.
bool is_large(const collect::Recording& recording) {
  constexpr std::uintmax_t kLargeBytes = 50'000'000;
  std::uintmax_t bytes = 0;
  for (const std::filesystem::path& spool : recording.folder.spools(1)) {
    std::error_code gone;
    const std::uintmax_t size = file_size(spool, gone);
    bytes += gone ? 0 : size;
  }
  return bytes > kLargeBytes;
}

// Ranks share one terminal, where one report is enough.
bool is_further_rank() {
  const store::RunDetails place = collect::place_in_job();
  return place.ranks > 1U && place.rank > 0U;
}

bool wants_page(const RunOptions& options) {
  if (options.html && options.no_html) {
    throw base::Error("--html and --no-html contradict each other", "leave out one of them");
  }
  if (options.html) report::require_html();
  return options.html || (!options.no_html && !options.quiet && report::can_write_html());
}

void save_and_report(const collect::Recording& recording, const collect::CeilingPlan& ceilings,
                     bool quiet, bool with_page) {
  const std::string name = recording.folder.result();
  const collect::Saved saved = collect::save(recording.folder, recording.description, ceilings);
  const bool prints = !quiet && (saved.stand_in || !(recording.reported || is_further_rank()));
  if (!quiet && !prints) {
    print_message(recording.reported
                      ? "the program has ended; `warpglass report " + base::quote_for_shell(name) +
                            "` shows the report again"
                      : "saved " + name + "; give `warpglass report` the results of all ranks");
  }
  const bool writes_page = with_page && !saved.stand_in;
  if (!with_page && !saved.stand_in) remove_stale_page(name);
  if (prints || writes_page) {
    const store::Reader reader(saved.path);
    std::cerr << report_on_run({name, &reader}, {.text = prints, .page = writes_page});
  }
  if (saved.stand_in) print_error(collect::unsaved(recording.folder, saved.obstacle));
}

int run_and_report(const RunOptions& options) {
  const bool with_page = wants_page(options);
  const collect::Measuring measuring = collect::choose_measuring(options.ceilings);
  collect::Settings settings = options.settings;
  if (options.device) settings.device_key = collect::list_devices().key_of(*options.device);
  const collect::Signals signals;
  ConsoleProgress progress(options.quiet, with_page);
  const collect::Recording recording = collect::record(settings, signals, progress);
  // The program has run, so the status is its own, whatever becomes of the result.
  try {
    if (is_large(recording)) progress.say("writing " + recording.folder.result().string());
    collect::CeilingPlan ceilings = collect::plan_after(recording.description, measuring);
    ceilings.say = [&](const std::string& message) { progress.say(message); };
    save_and_report(recording, ceilings, options.quiet, with_page);
  } catch (const base::Error& error) {
    print_error(error);
  } catch (const std::exception& error) {
    print_message(error.what());
  }
  return recording.description.run.exit_status.value_or(0);
}

}  // namespace

Command run_command() {
  const auto options = std::make_shared<RunOptions>();
  collect::Settings& settings = options->settings;
  Command command{"run", "Run a program, save a result and print its report"};
  command.arguments = {
      {"--launches",
       "WHICH",
       &settings.launches,
       "Which launches of each kernel to instrument: all, N, N-M, or sampled\n"
       "(the default: 1, 4, 16... and the first of each new shape)",
       "Options",
       {"sampled", "all"}},
      {"--capture", "", &settings.capture,
       "Save those OpenCL launches beside the result, for `warpglass replay`\n"
       "(the default tool is then trace)"},
      {"--passes", "1|2", &settings.passes,
       "2 runs the program twice, for times and then for counts"},
      {"--linger", "SECONDS", &settings.linger_seconds,
       "How long to follow children that outlive the program (default: 5)"},
      {"--sample-rate", "HZ", &settings.sample_rate_hz,
       "How often to sample the host's call stacks (default: 100; 0: never)"},
      {"--no-sensors", "", &settings.no_sensors, "Do not sample power, clocks and activity"},
      {"--sysroot", "DIR", &settings.sysroot, "Take those samples from DIR/sys"},
      {"--delay", "SECONDS", &settings.windows.delay_seconds, "Start recording after this long"},
      {"--duration", "SECONDS", &settings.windows.duration_seconds,
       "Stop recording after this long and report; the program goes on"},
      {"--paused", "", &settings.windows.paused,
       "Record only between cudaProfilerStart and cudaProfilerStop,\n"
       "or between `warpglass start` and `warpglass stop`"},
      {"--device", "DEVICE", &options->device,
       "Record only this device: its number in `warpglass devices`,\n"
       "or part of its name"},
      {"--ceilings",
       "WHEN",
       &options->ceilings,
       "When to measure a device for the roofline, after the program:\n"
       "once (the default), again or skip",
       "Options",
       {"once", "again", "skip"}},
      {"-q,--quiet", "", &options->quiet, "Print no progress, and make no report"},
      {"--no-html", "", &options->no_html, "Write no HTML report beside the result"},
      {"--html", "", &options->html, "Write the HTML report even with --quiet"},
  };
  add_tool_options(command, settings);
  command.footer = "The report goes to stderr, and the exit status is the program's.";
  command.program = &settings.command;
  command.action = [options] { return run_and_report(*options); };
  return command;
}

}  // namespace warpglass::cli
