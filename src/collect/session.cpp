#include "collect/session.h"

#include <fmt/core.h>
#include <sys/utsname.h>

#include "base/cache.h"
#include "base/clock.h"
#include "base/cuda_parts.h"
#include "base/environment.h"
#include "base/privacy.h"
#include "base/text.h"
#include "collect/agents.h"
#include "collect/capture/packing.h"
#include "collect/filter.h"
#include "collect/host/sampler.h"
#include "collect/isa_dump.h"
#include "collect/manifest_file.h"
#include "collect/output_name.h"
#include "collect/program.h"
#include "collect/run_details.h"
#include "collect/sensor_log.h"
#include "collect/tool_choice.h"
#include "collect/twin_maker.h"
#include "collect/utc_time.h"
#include "collect/vendor_tools.h"
#include "monitor/monitor.h"
#include "wire/capture.h"
#include "wire/device_key.h"
#include "wire/driver_listing.h"
#include "wire/environment.h"
#include "wire/launch_selection.h"

namespace warpglass::collect {
namespace {

using std::chrono::milliseconds;

constexpr double kLongestSeconds = 1e6;
constexpr std::chrono::seconds kLastTwinsTime{5};
constexpr std::uint32_t kCudaWarpSize = 32;

milliseconds from_seconds(double seconds) {
  return milliseconds(static_cast<std::int64_t>(std::min(seconds, kLongestSeconds) * 1000));
}

// A worker goes on after its launch has stopped waiting, since the cache keeps its work.
milliseconds worker_timeout() {
  const std::string text = base::environment(wire::kTwinTimeoutVariable).value_or("0");
  char* end = nullptr;
  const double seconds = std::strtod(text.c_str(), &end);
  if (*end != '\0' || !(seconds >= 0)) {
    throw base::Error(fmt::format("{} is '{}'", wire::kTwinTimeoutVariable, text),
                      "set it to a number of seconds");
  }
  return from_seconds(std::max(seconds, 300.0));
}

void check(const Settings& settings, bool counting) {
  if (settings.command.empty()) {
    throw base::Error("no program was given", "write `warpglass run -- PROGRAM [ARGUMENTS...]`");
  }
  if (!wire::LaunchSelection::parse(settings.launches)) {
    throw base::Error("--launches does not take '" + settings.launches + "'",
                      "give sampled, all, a launch's number from 1, or a range such as 3-5");
  }
  if (settings.passes != 1 && settings.passes != 2) {
    throw base::Error(fmt::format("--passes does not take {}", settings.passes), "give 1 or 2");
  }
  if (settings.passes == 2 && !counting) {
    throw base::Error("a second pass is for counts, which -t trace does not take",
                      "leave out --passes, or choose another tool with -t");
  }
  if (settings.dump_isa && !counting) {
    throw base::Error("--dump-isa lists instrumented kernels, and -t trace instruments none",
                      "leave out --dump-isa, or choose another tool with -t");
  }
  if (!(settings.linger_seconds >= 0)) {
    throw base::Error("--linger takes no negative time", "give a number of seconds");
  }
  if (settings.sample_rate_hz < 0 || settings.sample_rate_hz > host::Sampler::kHighestRateHz) {
    throw base::Error(
        fmt::format("--sample-rate does not take {}", settings.sample_rate_hz),
        fmt::format("give 1 to {} samples a second, or 0 for none", host::Sampler::kHighestRateHz));
  }
  monitor::check_sysroot(settings.sysroot);
  settings.windows.check(settings.passes);
}

std::string tool_names(std::span<const FoundTool> found) {
  std::string names;
  for (const FoundTool& tool : found) names += (names.empty() ? "" : ",") + tool.description.name;
  return names;
}

store::Run describe_run(const Settings& settings, std::span<const FoundTool> found, bool counting) {
  std::string command;
  for (const std::string& word : settings.command) {
    command.append(command.empty() ? "" : " ").append(base::quote_for_shell(word));
  }
  utsname machine{};
  uname(&machine);
  std::error_code ignored;
  return {.version = WARPGLASS_VERSION,
          .command = command,
          .directory = std::filesystem::current_path(ignored),
          .host = machine.nodename,
          .started = utc_now(),
          .tools = tool_names(found),
          .launches = settings.launches,
          .counting = counting};
}

void make_part(const std::filesystem::path& folder) {
  if (!base::make_private_folder(folder)) {
    throw base::system_error("cannot write " + folder.parent_path().string());
  }
}

void warn_of_untrusted_cache(Progress& progress) {
  const std::string folder = base::Cache::for_user().folder();
  if (const std::optional<std::string> flaw = base::why_untrusted(folder)) {
    progress.say("the cache is not used, as " + folder + " " + *flaw +
                 "; set WARPGLASS_CACHE_DIR to a folder that only you can change");
  }
}

// Agents leave links to them beside their cubins.
void adopt_python_packages(const std::filesystem::path& cubin) {
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(cubin.parent_path(), ignored)) {
    if (entry.path().extension() != wire::kPackagesExtension) continue;
    base::add_python_packages(read_symlink(entry, ignored));
  }
}

// Runs in a worker.
wire::TwinReply answer(const wire::TwinRequest& request, const Settings& settings,
                       const Filter& filter, const Recording& recording) {
  wire::TwinReply refusal{.reason = kFilteredOut, .remedy = "widen --filter to include it"};
  KernelTraits kernel{request.kernel, kernel_hash(request.kernel, request.code_hash)};
  if (request.cuda) kernel.warp_size = kCudaWarpSize;
  if (!filter.passes(kernel)) return refusal;

  if (request.cuda) adopt_python_packages(request.cuda->cubin_path);
  const SpoolFolder& folder = recording.folder;
  wire::TwinReply reply = make_twin(request, recording.description.tools, settings.engine, folder,
                                    base::Cache::for_user());
  if (!reply.twin) return reply;
  if (!filter.decide(kernel)) {
    kernel.warp_size = kept_manifest(folder, reply.twin_id).kernel.warp_size.value_or(1);
    if (!filter.passes(kernel)) return refusal;
  }
  if (settings.dump_isa) keep_for_dump(request, reply, folder);
  return reply;
}

class Session {
 public:
  Session(const Settings& settings, const Signals& signals, Progress& progress,
          Recording& recording)
      : settings_(settings),
        signals_(signals),
        progress_(progress),
        folder_(recording.folder),
        description_(recording.description),
        reported_(recording.reported),
        variables_(agent_variables(settings.command.at(0), description_.notices)) {
    give_way_to_vendor_tool(settings.command.front(), variables_, description_.notices);
  }

  void run_passes(TwinServer* server) {
    for (int pass = 1; pass <= settings_.passes; ++pass) {
      make_part(folder_.pass_folder(pass));
      wire::WindowFile::create(folder_.pass_folder(pass));
    }
    description_.start_ns = base::now_ns();
    keep_details(folder_, description_.start_ns, settings_.engine.scope);
    folder_.describe(description_);

    const off_t input_start = lseek(STDIN_FILENO, 0, SEEK_CUR);
    const Ending first = run_pass(1, settings_.passes == 1 ? server : nullptr);
    description_.run.wall_ns = first.time_ns - description_.start_ns;
    description_.run.exit_status = first.status;
    description_.run.signal = first.signal;
    if (settings_.passes == 2) run_second_pass(server, first, input_start);
    description_.end_ns = base::now_ns();
    try_to_describe();
    if (server != nullptr && !first.interrupted) server->finish_orders(kLastTwinsTime);
  }

 private:
  Ending run_pass(int pass, TwinServer* server) {
    variables_[wire::kSpoolDirVariable] = folder_.pass_folder(pass);
    const std::string socket = server != nullptr ? server->socket_path() : "";
    variables_[wire::kSocketVariable] = description_.run.counting ? socket : "";
    variables_[wire::kCaptureSocketVariable] = settings_.capture ? socket : "";
    variables_[wire::kCaptureDirVariable] = settings_.capture ? capture_folder(folder_) : "";
    variables_[wire::kLaunchesVariable] = server != nullptr ? settings_.launches : "";
    variables_[wire::kListingsVariable] = settings_.dump_isa ? folder_.path().string() : "";
    variables_[wire::kDeviceVariable] = settings_.device_key;
    WindowKeeper windows(settings_.windows, folder_, pass, settings_.passes, description_,
                         progress_);
    std::optional<SensorSampler> sensors;
    if (pass == 1 && !settings_.no_sensors) {
      sensors.emplace(settings_.sysroot, folder_.pass_folder(pass), description_.start_ns);
    }
    Program program(settings_.command, variables_, signals_, windows);
    description_.pid = static_cast<std::uint32_t>(program.pid());
    description_.run.passes = pass;
    try_to_describe();
    const host::Sampler sampler(program.pid(), folder_.pass_folder(pass), description_.start_ns,
                                pass == 1 ? settings_.sample_rate_hz : 0);
    Ending ending = program.follow(server, progress_, from_seconds(settings_.linger_seconds));
    windows.conclude(description_);
    reported_ = windows.has_shown_all() && ending.status == 0;
    for (const std::string& name : ending.stragglers) {
      description_.notices.push_back(
          {"still_running", name + " outlived the program; its later work is not in the result",
           "make the program wait for it, or raise --linger"});
    }
    return ending;
  }

  void run_second_pass(TwinServer* server, const Ending& first, off_t input_start) {
    const auto complain = [this](const std::string& text) {
      description_.notices.push_back({"second_pass", text, "use a single pass"});
    };
    if (first.signal || first.interrupted) {
      return complain("the pass that counts was not run, because a signal ended the first");
    }
    // Else pyopencl would load the binaries that the first pass cached, which cannot be counted.
    variables_["PYOPENCL_NO_CACHE"] = "1";
    // This pass's times are not used, so no kernel need go uncounted to save them.
    variables_[wire::kWaitBudgetVariable] = "inf";
    progress_.say("running the program again, for counts");
    if (input_start >= 0) lseek(STDIN_FILENO, input_start, SEEK_SET);
    try {
      const Ending second = run_pass(2, server);
      if (second.status == first.status) return;
      complain(fmt::format("the first pass ended with status {}, but the second with {}",
                           first.status, second.status));
      if (first.status != 0) return;
      description_.run.exit_status = second.status;
      description_.run.signal = second.signal;
    } catch (const StartError& error) {
      complain(std::string("the pass that counts did not start: ") + error.what());
    }
  }

  // With the disk full, the copy in memory still serves unless we are killed as well.
  void try_to_describe() const try { folder_.describe(description_); } catch (const base::Error&) {
    return;
  }

  const Settings& settings_;
  const Signals& signals_;
  Progress& progress_;
  const SpoolFolder& folder_;
  RunDescription& description_;
  bool& reported_;
  Variables variables_;
};

}  // namespace

Recording record(const Settings& settings, const Signals& signals, Progress& progress) {
  // A capture is to hold the times and outputs of unmodified launches.
  const std::vector<std::string> usual{settings.capture ? "trace" : tools::kDefaultTool};
  const std::vector<FoundTool> found = find_tools(settings.tools.empty() ? usual : settings.tools);
  RunDescription description{.tools = choose_tools(found, settings.tool_options),
                             .filters = settings.filters,
                             .dump_isa = settings.dump_isa};
  const bool counting = !description.tools.empty();
  const Filter filter(settings.filters);
  check(settings, counting);
  const milliseconds timeout = worker_timeout();
  if (counting) warn_of_untrusted_cache(progress);
  description.run = describe_run(settings, found, counting);

  const std::filesystem::path home =
      settings.profile_dir ? make_profile_dir(*settings.profile_dir) : "";
  if (!home.empty() && !settings.output.empty()) description.profile_dir = absolute(home);
  const std::string& name = settings.name.empty() ? settings.command.front() : settings.name;
  check_spares_inputs(settings.output, settings.command);
  Recording recording{claim_output(settings.output, name, home), description};
  try {
    keep_libraries(recording.description.tools, recording.folder.path());
    std::optional<TwinServer> server;
    const auto make = [&](const wire::TwinRequest& request) {
      if (request.capture) return save_program(request, filter, recording.folder);
      return answer(request, settings, filter, recording);
    };
    if (settings.capture) make_part(capture_folder(recording.folder));
    if (counting || settings.capture) server.emplace(recording.folder.path(), make, timeout);
    Session(settings, signals, progress, recording).run_passes(server ? &*server : nullptr);
  } catch (const base::Error&) {
    if (recording.description.pid == 0) recording.folder.remove();
    throw;
  }
  return recording;
}

}  // namespace warpglass::collect
