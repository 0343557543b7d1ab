#include "collect/replay/runs.h"

#include <fmt/core.h>

#include <algorithm>
#include <csignal>

#include "base/files.h"
#include "base/installation.h"
#include "base/process.h"
#include "base/text.h"
#include "collect/agents.h"
#include "collect/drivers.h"
#include "wire/archive.h"

namespace warpglass::collect {
namespace {

namespace fs = std::filesystem;
using Stage = ReplayFailure::Stage;

// The runner keeps its own time, step by step.
constexpr std::chrono::hours kNoTimeout{24 * 20};
constexpr int kNotStarted = 127;

int run_once(const Job& job, const fs::path& folder) {
  const base::CommandResult result =
      base::run({.arguments = command_for(job, folder), .timeout = kNoTimeout});
  if (exists(folder / kOutputFile)) return result.status;
  throw base::Error("cannot start replaying: " + std::string(base::trim(result.errors)),
                    result.status == kNotStarted ? kInstallOpenCl : "");
}

std::string printed(const fs::path& folder) {
  return base::try_read_file(folder / kOutputFile).value_or("");
}

std::string describe_end(int status) {
  return status > 128 ? "crashed with " + base::describe_signal(status - 128)
                      : fmt::format("ended the process with status {}", status);
}

std::vector<ReplayDevice> devices_of(const std::string& vendors, const fs::path& folder) {
  if (const int status = run_once({.vendors = vendors}, folder); status != 0) {
    throw base::Error("an OpenCL driver " + describe_end(status) + " while listing its devices",
                      "choose the drivers to load with OCL_ICD_VENDORS");
  }
  auto devices = wire::decode<std::vector<ReplayDevice>>(base::read_file(folder / kDevicesFile));
  for (ReplayDevice& device : devices) device.vendors = vendors;
  return devices;
}

// Packages do not register it with the loader, as programs would pick it up by accident.
std::optional<fs::path> find_emulator() {
  const std::optional<fs::path> program = base::find_program("oclgrind");
  if (!program) return std::nullopt;
  const fs::path prefix = canonical(*program).parent_path().parent_path();
  for (const char* folder : {"lib/oclgrind", "lib", "lib64"}) {
    fs::path library = prefix / folder / "liboclgrind-rt-icd.so";
    if (exists(library)) return library;
  }
  return std::nullopt;
}

// A program that does not build is not tried again for its other launches.
void record_failure(const Step& step, const std::string& output, Job& job,
                    std::vector<ByForm<Trial>>& outcomes) {
  const std::optional<Variant> failed = job.tasks.at(step.task).variants[step.form];
  if (!failed) throw base::Error("the replay broke off: " + step.failure.cause);
  for (std::size_t i = step.task; i < job.tasks.size(); ++i) {
    for (const Form form : kForms) {
      std::optional<Variant>& variant = job.tasks[i].variants[form];
      if (!variant || variant->program != failed->program) continue;
      if (step.failure.stage != Stage::build && (i != step.task || form != step.form)) continue;
      variant.reset();
      outcomes[i][form] = Trial{.failure = step.failure, .output = output};
    }
  }
}

// Returns whether any task is left.
bool take_outcomes(const fs::path& folder, Job& job, std::vector<ByForm<Trial>>& outcomes) {
  for (std::size_t i = 0; i < job.tasks.size(); ++i) {
    const std::optional<std::string> bytes = base::try_read_file(folder / outcome_file(i));
    if (!bytes) continue;
    auto trials = wire::decode<ByForm<Trial>>(*bytes);
    for (const Form form : kForms) {
      if (trials[form]) outcomes[i][form] = std::move(trials[form]);
    }
    job.tasks[i].variants = {};
    remove(folder / outcome_file(i));
  }
  return std::any_of(job.tasks.begin(), job.tasks.end(), std::mem_fn(&Task::is_open));
}

}  // namespace

std::vector<std::string> command_for(const Job& job, const fs::path& folder) {
  const fs::path runner = base::installed_part("warpglass-replay");
  if (!exists(runner)) throw base::Error(runner.string() + " is missing", kBuildAgents);
  for (const char* stale : {kStepFile, kOutputFile}) remove(folder / stale);
  base::write_file(folder / kJobFile, wire::encode(job));
  return {runner, folder};
}

std::vector<ReplayDevice> find_devices(const fs::path& folder) {
  std::vector<ReplayDevice> devices = devices_of("", folder);
  const std::optional<fs::path> emulator = find_emulator();
  const auto is_emulator = std::mem_fn(&ReplayDevice::is_emulator);
  if (!emulator || std::any_of(devices.begin(), devices.end(), is_emulator)) return devices;
  const fs::path vendors = folder / "vendors/";
  create_directories(vendors);
  base::write_file(vendors / "oclgrind.icd", emulator->string() + "\n");
  const std::vector<ReplayDevice> more = devices_of(vendors, folder);
  std::copy_if(more.begin(), more.end(), std::back_inserter(devices), is_emulator);
  return devices;
}

std::vector<ByForm<Trial>> run_job(Job job, const fs::path& folder) {
  std::vector<ByForm<Trial>> outcomes(job.tasks.size());
  while (take_outcomes(folder, job, outcomes)) {
    const int status = run_once(job, folder);
    if (!take_outcomes(folder, job, outcomes)) break;
    record_failure(last_step(folder, status, job.checks), printed(folder), job, outcomes);
  }
  return outcomes;
}

Step last_step(const fs::path& folder, int status, const Checks& checks) {
  const std::optional<std::string> bytes = base::try_read_file(folder / kStepFile);
  if (!bytes) throw base::Error("the OpenCL driver " + describe_end(status) + " at its start");
  auto step = wire::decode<Step>(*bytes);
  ReplayFailure& failure = step.failure;
  if (!failure.cause.empty()) return step;
  const std::string subject = failure.stage == Stage::build   ? "the compiler "
                              : failure.stage == Stage::setup ? "the driver "
                                                              : "it ";
  if (status == 128 + SIGALRM) {
    failure.cause = fmt::format("{}did not finish in {} s", subject, checks.timeout_seconds);
    failure.remedy = "raise --timeout, or turn it off with 0";
  } else {
    failure.cause = subject + describe_end(status);
    if (failure.stage == Stage::run) failure.remedy = kFindFault;
  }
  return step;
}

}  // namespace warpglass::collect
