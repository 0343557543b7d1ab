#include "report/replay.h"

#include <unistd.h>

#include <algorithm>
#include <iostream>
#include <sstream>

#include "analysis/replays.h"
#include "base/spelling.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/output.h"
#include "cli/sizes.h"
#include "cli/tool_options.h"
#include "collect/capture/file.h"
#include "collect/drivers.h"
#include "collect/output_name.h"
#include "collect/replay/files.h"
#include "collect/replay/runs.h"
#include "collect/tool_choice.h"
#include "report/json.h"
#include "report/text.h"
#include "report/units.h"
#include "wire/archive.h"

namespace warpglass::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t kMostRepeats = 1'000'000;

struct ReplayOptions {
  std::string file;
  std::string format = "text";
  bool list = false;
  bool list_devices = false;
  std::optional<std::string> extract;
  std::string device;
  collect::LaunchChoice choice;
  collect::Edits edits;
  collect::Checks checks;
  collect::Settings tools;

  bool wants_json() const { return format == "json"; }
  // Any option of the tools asks for the default one.
  bool wants_tools() const {
    return !tools.tools.empty() || !tools.output.empty() || !tools.tool_options.empty() ||
           tools.profile_dir || tools.dump_isa ||
           wire::encode(tools.engine) != wire::encode(engine::Settings{});
  }
};

std::uint64_t read_number(const std::string& option, std::string_view text, std::uint64_t most) {
  const bool is_plain = text.find_first_not_of("0123456789") == std::string_view::npos;
  const std::optional<std::uint64_t> number = is_plain ? base::parse_amount(text) : std::nullopt;
  if (number && *number <= most) return *number;
  throw base::Error(option + " does not take '" + std::string(text) + "'",
                    "give a whole number up to " + report::format_exact(most));
}

collect::ArgumentType read_type(const std::string& text) {
  const std::vector<std::string_view> parts = base::split(text, '=');
  if (parts.size() == 2 && !parts[0].empty() &&
      collect::ElementType::named(parts[1]).scalar != nullptr) {
    return {std::string(parts[0]), std::string(parts[1])};
  }
  throw base::Error("--type does not take '" + text + "'",
                    "give an argument's name or index and an OpenCL C type, as in out=float4");
}

// A result stands for the capture beside it.
report::NamedCapture open_capture(const std::string& name) {
  if (name.empty()) {
    throw base::Error(
        "no capture was given",
        "make one with `warpglass run --capture`, then write `warpglass replay FILE`");
  }
  std::error_code ignored;
  fs::path path = collect::capture_path_for(name);
  if (fs::path(name).extension() == ".wgc" || !exists(path, ignored)) path = name;
  const fs::path spool = collect::SpoolFolder::path_for(fs::path(name).replace_extension(".wg"));
  if (!exists(path, ignored) && exists(spool, ignored)) {
    throw base::Error("the run that was to write " + name + " has not ended, or was killed",
                      "`warpglass report " + base::quote_for_shell(spool) + "` recovers it");
  }
  return {path, collect::read_capture(path)};
}

int list_devices(const ReplayOptions& options) {
  const base::TemporaryDirectory folder;
  const std::vector<collect::ReplayDevice> devices = collect::find_devices(folder.path());
  if (options.wants_json()) {
    report::write_devices_json(std::cout, devices);
  } else if (devices.empty()) {
    throw base::Error("there is no OpenCL device", collect::kInstallOpenCl);
  } else {
    report::write_devices_text(std::cout, devices, report::Terminal::of(STDOUT_FILENO));
  }
  return 0;
}

// The tools' report; empty if no launch could run.
std::string run_tools(const ReplayOptions& options, const std::string& capture,
                      const collect::Replay& replay, const collect::ReplayResult& result,
                      bool& failed) {
  collect::Settings settings = options.tools;
  settings.command = replay.command_for_tools(result);
  if (settings.command.empty()) return {};
  settings.launches = "all";
  settings.filters.clear();
  settings.name = fs::path(capture).stem().string() + "-replay";
  const collect::Signals signals;
  ConsoleProgress progress(false);
  collect::Recording recording = collect::record(settings, signals, progress);
  store::Run& run = recording.description.run;
  run.command = "warpglass replay " + base::quote_for_shell(capture);
  const collect::Saved saved = collect::save(recording.folder, recording.description);
  if (saved.stand_in) print_error(collect::unsaved(recording.folder, saved.obstacle));
  failed = run.exit_status != 0;
  if (failed) print_message(replay.explain(run.exit_status.value_or(0)));

  const store::Reader reader(saved.path);
  const analysis::Summary summary = analysis::summarize({{recording.folder.result(), &reader}});
  std::ostringstream out;
  options.wants_json()
      ? report::write_json(out, summary)
      : report::write_text(out, summary, report::Terminal::of(STDOUT_FILENO), false);
  return out.str();
}

int replay_launches(const ReplayOptions& options, const report::NamedCapture& file,
                    const std::vector<std::size_t>& launches) {
  // A slip in the tools' options should not cost a whole replay.
  collect::check_spares_inputs(options.tools.output, {file.name});
  collect::check_spares_inputs(options.tools.output, options.edits.sources);
  if (!options.tools.tools.empty()) {
    collect::choose_tools(collect::find_tools(options.tools.tools), options.tools.tool_options);
  }
  const collect::Replay replay(file.name, file.capture, launches, options.edits, options.device,
                               options.checks);
  const collect::ReplayResult result = replay.run();
  if (!options.wants_json()) {
    report::write_replay_text(std::cout, file, result, report::Terminal::of(STDOUT_FILENO));
    std::cout.flush();
  }
  bool tools_failed = false;
  const std::string tools_report =
      options.wants_tools() ? run_tools(options, file.name, replay, result, tools_failed) : "";
  if (options.wants_json()) {
    report::write_replay_json(std::cout, file, result, tools_report);
  } else if (!tools_report.empty()) {
    std::cout << '\n' << tools_report;
  }
  const analysis::Match worst = analysis::worst_match(result, file.capture);
  if (worst == analysis::Match::failed || tools_failed) return kBadInput;
  return worst == analysis::Match::different ? kCheckFailed : 0;
}

int replay(ReplayOptions& options) {
  if (options.list_devices) return list_devices(options);
  const report::NamedCapture file = open_capture(options.file);
  options.choice.filters = options.tools.filters;
  const std::vector<std::size_t> launches = collect::choose_launches(file.capture, options.choice);
  if (options.extract) {
    const std::size_t count = collect::extract(file.name, file.capture, launches, *options.extract);
    print_message("wrote " + report::format_count(count, "file", "files") + " to " +
                  *options.extract + "; edit the code there, then replay with --source " +
                  base::quote_for_shell(*options.extract));
  } else if (!options.list) {
    return replay_launches(options, file, launches);
  }
  options.wants_json()
      ? report::write_capture_json(std::cout, file, launches)
      : report::write_capture_text(std::cout, file, launches, report::Terminal::of(STDOUT_FILENO));
  return 0;
}

std::vector<Argument> edit_arguments(collect::Edits& edits) {
  const std::string heading = "Edits";
  return {
      {"--source", "FILE|DIR", &edits.sources,
       "An edited source or header, or the folder that --extract wrote", heading},
      {"--build-options", "OPTIONS", &edits.options, "In place of the captured ones", heading},
      {"--add-build-options", "OPTIONS", &edits.added_options, "After the captured ones", heading},
      {"--global", "XxYxZ",
       [&edits](const std::string& text) { edits.lanes = sizes_of("--global", text); },
       "Another global size", heading},
      {"--group", "XxYxZ",
       [&edits](const std::string& text) { edits.group = sizes_of("--group", text); },
       "Another work-group size", heading},
  };
}

std::vector<Argument> check_arguments(collect::Checks& checks) {
  const std::string heading = "Checks";
  return {
      {"--tolerance", "[TYPE=]LIMIT,...",
       [&checks](const std::string& text) {
         for (const std::string_view limit : base::split(text, ',')) {
           checks.tolerances.push_back(collect::Tolerance::parse(limit));
         }
       },
       "1e-5 (relative), 1e-6abs or 4ulp; without a type, for all floating-\n"
       "point values (default: outputs must match bit for bit)",
       heading},
      {"--type", "ARGUMENT=TYPE",
       [&checks](const std::string& text) { checks.types.push_back(read_type(text)); },
       "Compare this argument's memory as that type: out=float4, or 0=float4", heading},
      {"--runs", "N",
       [&checks](const std::string& text) {
         checks.timed_runs = read_number("--runs", text, kMostRepeats);
       },
       "Timed runs of each launch (default: 15; fewer if slow; 0 on Oclgrind)", heading},
      {"--timeout", "SECONDS",
       [&checks](const std::string& text) {
         checks.timeout_seconds = read_number("--timeout", text, kMostRepeats);
       },
       "For each build and run; 0 for none (default: 300)", heading},
  };
}

// Their help is written for `run`.
void reword_tool_options(Command& command) {
  for (Argument& argument : command.arguments) {
    if (argument.names == "-t,--tool") {
      argument.help = "Also run each launch once under these tools; see `warpglass tools`";
    } else if (argument.names == "-o,--output") {
      argument.help = "The tools' result (default: NAME-replay.wg, numbered if that exists)";
    } else if (argument.names == "--filter") {
      argument.help = "The kernels to replay, in the forms that `run` takes";
      argument.heading = "Options";
    }
  }
}

}  // namespace

Command replay_command() {
  const auto options = std::make_shared<ReplayOptions>();
  Command command{"replay",
                  "Run captured OpenCL launches again, and check their outputs and times"};
  command.arguments = {
      {"FILE", "", &options->file, "What `warpglass run --capture` wrote"},
      {"--device", "DEVICE", &options->device,
       "A number from --list-devices, a part of a name, or oclgrind\n"
       "(default: the one most like the captured one)"},
      format_argument(options->format, {"text", "json"}),
      {"--list", "", &options->list, "List the captured launches, and run nothing"},
      {"--list-devices", "", &options->list_devices, "List the devices to replay on"},
      {"--extract", "DIR", &options->extract, "Write the code and memory there, and run nothing"},
      {"--launches", "N|N-M", &options->choice.launches,
       "Of each kernel, by their numbers in the program"},
      {"--index", "N|N-M", &options->choice.indices, "By their places in --list"},
  };
  for (const auto& more : {edit_arguments(options->edits), check_arguments(options->checks)}) {
    command.arguments.insert(command.arguments.end(), more.begin(), more.end());
  }
  add_tool_options(command, options->tools);
  reword_tool_options(command);
  command.footer =
      "Tools run only if one of their options is given. The exit status is 0 if the outputs\n"
      "match, 1 if some differ, and 2 if a launch failed or the input is bad.";
  command.action = [options] { return replay(*options); };
  return command;
}

}  // namespace warpglass::cli
