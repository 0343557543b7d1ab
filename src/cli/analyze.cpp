#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <future>
#include <iostream>
#include <memory>
#include <set>
#include <thread>

#include "analysis/offline/recorded.h"
#include "base/names.h"
#include "base/text.h"
#include "cli/analyze_options.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/open_results.h"
#include "cli/output.h"
#include "report/offline/analysis.h"

namespace warpglass::cli {
namespace {

namespace fs = std::filesystem;
namespace offline = analysis::offline;

class Analyzer {
 public:
  Analyzer(const AnalyzeOptions& options, std::string file)
      : options_(options),
        file_(std::move(file)),
        request_(read_request(options)),
        results_(request_.results) {
    if (!request_.results.empty()) summary_ = analysis::summarize(results_.files());
  }

  // A target or a kernel that fails is reported, and costs only its own figures.
  int run() {
    studies_.clear();
    said_.clear();
    status_ = 0;
    const compile::Input input = read_input(file_, options_.source);
    const std::vector<std::optional<device::Device>> targets = targets_for(input);
    std::vector<std::future<compile::Built>> builds;
    builds.reserve(targets.size());
    for (const auto& target : targets) {
      builds.push_back(std::async(std::launch::async, compile::build_for, input,
                                  target ? target->family : nullptr,
                                  isa::Wanted([this](const std::string& name) {
                                    return may_be_named(name, options_.kernel);
                                  })));
    }
    for (std::size_t index = 0; index < targets.size(); ++index) {
      const auto& target = targets[index];
      attempt(target ? target->name() : file_, [&] { add(builds[index].get(), target); });
    }
    if (!studies_.empty()) write();
    check_trips();
    check_limits();
    return status_;
  }

  const report::Studies& studies() const { return studies_; }

 private:
  void attempt(const std::string& subject, const auto& action) {
    try {
      action();
    } catch (const base::Error& error) {
      print_error(base::Error(subject + ": " + error.what(), error.remedy()));
      status_ = kBadInput;
    }
  }

  std::vector<std::optional<device::Device>> targets_for(const compile::Input& input) const {
    if (!request_.targets.empty()) return {request_.targets.begin(), request_.targets.end()};
    if (input.is_compiled()) return {std::nullopt};
    std::vector<std::string> notes;
    return {local_device({}, nullptr,
                         "name GPUs with --target, as in sm_90,gfx1100,a770; `warpglass occupancy "
                         "--list` shows them",
                         notes)};
  }

  void add(compile::Built built, const std::optional<device::Device>& target) {
    if (!base::trim(built.messages).empty() && said_.insert(built.messages).second)
      print_quoted(built.messages);
    for (isa::MachineKernel& kernel : kernels_named(std::move(built.kernels), options_.kernel)) {
      const device::Device device = target ? *target : device::find_device(kernel.code.isa);
      if (device.family->name != kernel.code.isa)
        kernel.warnings.push_back("the code is for " + kernel.code.isa);
      attempt(base::demangled(kernel.code.name) + " on " + device.name(), [&] {
        const offline::Settings settings = settings_for(kernel);
        studies_.push_back(offline::study(std::move(kernel), device, settings));
      });
    }
  }

  offline::Settings settings_for(isa::MachineKernel& kernel) const {
    offline::Settings settings = request_.settings;
    if (!summary_ || kernel.operations.empty()) return settings;
    const auto recorded = offline::recorded_for(kernel.code, results_.files(), *summary_);
    if (!recorded) {
      kernel.warnings.emplace_back("the result in --trips has no counts for it");
      return settings;
    }
    if (settings.trips.by_line.empty()) settings.runs = recorded->runs;
    std::ranges::copy(recorded->trips, std::back_inserter(settings.trips.by_line));
    const auto [x, y, z] = recorded->shape.group;
    if (!settings.group && x != 0) settings.group = {x, y, z};
    if (!settings.lanes) settings.lanes = recorded->shape.lanes;
    return settings;
  }

  void write() const {
    std::vector<std::string> inputs = request_.results;
    inputs.push_back(file_);
    write_output(options_.output, inputs, [&](std::ostream& out, const report::Terminal& terminal) {
      if (request_.format == "text")
        report::write_analysis_text(out, studies_, options_.all, terminal);
      if (request_.format == "json") report::write_analysis_json(out, studies_);
      if (request_.format == "dot") report::write_flow_graphs(out, studies_);
      if (request_.format != "isa") return;
      for (const offline::Study& study : studies_) out << report::listing_of(study) << '\n';
    });
  }

  void check_trips() const {
    for (const auto& given : request_.settings.trips.by_line) {
      const auto is_there = [&](const offline::Loop& loop) {
        return loop.line && loop.line->line == given.line && loop.basis == offline::Basis::given;
      };
      if (studies_.empty() || std::ranges::any_of(studies_, [&](const auto& each) {
            return each.estimate && std::ranges::any_of(each.estimate->loops, is_there);
          }))
        continue;
      print_message(
          fmt::format("--trips names line {}, which has no loop of unknown length", given.line));
    }
  }

  void check_limits() {
    for (const offline::Study& study : studies_) {
      const isa::Allocation& own = study.kernel.allocation;
      const auto fail_if = [&](bool fails, const std::string& fault) {
        if (!fails) return;
        print_message(fmt::format("{} on {} {}", base::demangled(study.kernel.code.name),
                                  study.device.name(), fault));
        status_ = std::max(status_, kCheckFailed);
      };
      const std::uint64_t most = request_.max_registers.value_or(own.registers);
      fail_if(own.registers > most,
              fmt::format("takes {} registers, and --max-registers is {}", own.registers, most));
      fail_if(options_.no_spills && own.spill_bytes > 0,
              fmt::format("spills {} bytes", own.spill_bytes.value_or(0)));
      fail_if(
          options_.no_spills && !own.spill_bytes,
          fmt::format(
              "has {} bytes of scratch, and only its source can tell whether that is for spills",
              own.scratch_bytes));
    }
  }

  const AnalyzeOptions& options_;
  std::string file_;
  AnalyzeRequest request_;
  OpenResults results_;
  std::optional<analysis::Summary> summary_;
  report::Studies studies_;
  std::set<std::string> said_;
  int status_ = 0;
};

// Editors that save by renaming leave a moment without the file.
using Stamps = std::map<std::string, fs::file_time_type>;

void restamp(Stamps& stamps) {
  for (auto& [path, stamp] : stamps) {
    std::error_code error;
    const fs::file_time_type now = fs::last_write_time(path, error);
    if (!error) stamp = now;
  }
}

[[noreturn]] void watch(Analyzer& analyzer, const std::string& file) {
  constexpr std::chrono::milliseconds kPeriod{100};
  Stamps stamps{{file, {}}};
  restamp(stamps);
  for (report::Studies before;;) {
    try {
      analyzer.run();
    } catch (const base::Error& error) {
      print_error(error);
    }
    std::cout.flush();
    const report::Studies& now = analyzer.studies();
    if (!now.empty() && !before.empty())
      report::write_analysis_changes(std::cerr, before, now, report::Terminal::of(STDERR_FILENO));
    if (!now.empty()) before = now;
    Stamps headers;
    for (const offline::Study& study : now) {
      for (const SourceFile& source : study.kernel.code.files) headers[source.path];
    }
    restamp(headers);
    stamps.merge(headers);
    print_message("waiting for a change; Ctrl-C ends this");
    for (const Stamps seen = stamps; stamps == seen; restamp(stamps))
      std::this_thread::sleep_for(kPeriod);
    // The editor may not be done.
    std::this_thread::sleep_for(kPeriod);
    restamp(stamps);
  }
}

}  // namespace

Command analyze_command() {
  const auto options = std::make_shared<AnalyzeOptions>();
  constexpr const char* kEstimate = "The estimate";
  constexpr const char* kChecks = "Checks, which exit with 1";
  Command command{"analyze",
                  "Compile kernels for GPUs that you need not have, and say what limits them"};
  command.arguments = {
      {"FILE", "", &options->file, "OpenCL C, CUDA, GLSL, HLSL, SPIR-V, PTX or compiled code"},
      {"-t,--target", "GPU,...", &options->targets,
       "Products or families (default: this machine's card)"},
      {"-k,--kernel", "NAME", &options->kernel, "Only kernels of this name"},
      {"--all", "", &options->all, "Add each unit's cycles, and each line's registers"},
      format_argument(options->format, {"text", "isa", "dot", "json"}),
      output_argument(options->output),
      {"--watch", "", &options->watch, "Run again on each save, and show what changed"},
      {"--group", "SIZE", &options->group, "Lanes in a group (default: the kernel's own, or 256)",
       kEstimate},
      {"--global", "SIZE", &options->global, "Lanes in all, for the time of a launch", kEstimate},
      {"--dynamic-shared", "BYTES", &options->shared_mem, "Shared memory that the launch adds",
       kEstimate},
      {"--trips", "N|LINE=N|RESULT", &options->trips, "Of loops whose length is no constant",
       kEstimate},
      {"--filtering", "NAME", &options->filtering,
       "point, bilinear (the default), trilinear, 2x to 16x", kEstimate},
      {"--cache-hits", "PERCENT", &options->cache_hits, "Of the traffic to L2 (default: 0)",
       kEstimate},
      {"--max-registers", "N", &options->max_registers, "Fail if a kernel takes more", kChecks},
      {"--no-spills", "", &options->no_spills, "Fail if a kernel spills", kChecks},
  };
  add_source_arguments(options->source, command);
  command.footer = "Example: warpglass analyze kernels.cl --target h100,gfx1100,a770";
  command.action = [options] {
    const std::optional<std::string>& file = options->file;
    if (!file)
      throw base::Error("no file was given",
                        "add one, as in `warpglass analyze kernels.cl --target sm_90`");
    Analyzer analyzer(*options, *file);
    if (options->watch) watch(analyzer, *file);
    return analyzer.run();
  };
  return command;
}

}  // namespace warpglass::cli
