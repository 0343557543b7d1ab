#include "collect/tool_runner.h"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <set>

#include "base/files.h"
#include "collect/launch_notes.h"
#include "collect/manifest_file.h"
#include "collect/tool_job.h"
#include "collect/toolset.h"
#include "collect/twin_rows.h"

namespace warpglass::collect {
namespace {

// One tool's process for one twin, or why it has none.
struct Task {
  std::shared_ptr<TwinRows> twin;
  const tools::Choice& tool;
  bool is_last = false;  // Of its twin.
  std::filesystem::path slices;
  std::unique_ptr<ToolProcess> process;
  std::optional<engine::ToolFailure> failure;
};

class Runner {
 public:
  Runner(const SpoolFolder& folder, const store::TraceHome& traces, store::Writer& writer,
         Catalog& catalog)
      : folder_(folder), traces_(traces), writer_(writer), catalog_(catalog) {}

  void add_twin(std::span<const tools::Choice> chosen, const CountedLaunches::value_type& entry) {
    const auto& [kernel, twin_id] = entry.first;
    engine::TwinManifest manifest;
    try {
      manifest = kept_manifest(folder_, twin_id);
    } catch (const base::Error& error) {
      catalog_.skip(kernel, std::string("the description of its counters is lost: ") + error.what(),
                    "check the result's disk, and repeat the run");
      return;
    }
    settings_ = manifest.settings;
    const auto twin =
        std::make_shared<TwinRows>(kernel, std::move(manifest), entry.second, writer_, catalog_);
    for (const tools::Choice& tool : chosen) {
      while (tasks_.size() >= most_tasks_) finish_task();
      start(tasks_.emplace_back(Task{twin, tool, &tool == &chosen.back()}));
    }
  }

  void finish() {
    while (!tasks_.empty()) finish_task();
    if (const std::optional<store::Notice> cut = losses_.cut(settings_)) catalog_.notice(*cut);
    for (const auto& [what, kernels] : failures_) {
      const auto& [tool, reason, remedy] = what;
      std::string where = catalog_.kernel_name(*kernels.begin());
      if (kernels.size() > 1) where = fmt::format("{} kernels, such as {}", kernels.size(), where);
      catalog_.notice(
          {"tool_failed",
           fmt::format("the tool {} was switched off for {}, because {}", tool, where, reason),
           remedy, kernels.size()});
    }
  }

 private:
  void start(Task& task) {
    const engine::TwinManifest& manifest = task.twin->manifest();
    if (const auto hung = hangs_.find(task.tool.name); hung != hangs_.end()) {
      task.failure = hung->second;
    }
    for (const engine::AskedTool& asked : manifest.tools) {
      if (asked.name == task.tool.name && asked.failure) task.failure = asked.failure;
    }
    if (task.failure) return;
    task.slices = file_for_slices();
    const ToolJob job{task.tool, manifest, task.twin->launches(), traces_, task.slices};
    try {
      task.process = std::make_unique<ToolProcess>(
          [&](ToolWatch& watch) { return wire::encode(run_job(job, watch)); });
    } catch (const base::Error& error) {
      task.failure = {error.what(),
                      "raise the limits on processes and open files (`ulimit -u -n`)"};
    }
  }

  std::filesystem::path file_for_slices() try {
    if (!settings_.per_launch && !settings_.per_core && !settings_.per_warp) return {};
    if (!scratch_) scratch_.emplace();
    return scratch_->path() / std::to_string(++slice_files_);
  } catch (const base::Error&) {
    return {};  // The job says that it could not keep them.
  }

  void finish_task() {
    Task& task = tasks_.front();
    std::optional<ToolOutcome> outcome;
    try {
      if (task.process) outcome = wire::decode<ToolOutcome>(task.process->finish());
    } catch (const ToolHang& hang) {
      task.failure = hangs_[task.tool.name] = {hang.what(), hang.remedy()};
    } catch (const base::Error& error) {
      task.failure = {error.what(), error.remedy()};
    }
    if (task.failure) {
      failures_[{task.tool.name, task.failure->reason, task.failure->remedy}].insert(
          task.twin->kernel());
      task.twin->add_failure(task.tool.name, *task.failure);
    } else {
      task.twin->add_outcome(task.tool.name, std::move(outcome).value(), task.slices);
    }
    if (task.is_last) task.twin->finish(losses_);
    tasks_.pop_front();
  }

  const SpoolFolder& folder_;
  const store::TraceHome& traces_;
  store::Writer& writer_;
  Catalog& catalog_;
  const std::size_t most_tasks_ = static_cast<std::size_t>(most_workers());
  engine::Settings settings_;  // All twins of a run have the same.
  std::optional<base::TemporaryDirectory> scratch_;
  std::size_t slice_files_ = 0;
  std::deque<Task> tasks_;
  // Such a tool stays off, since each kernel could take as long.
  std::map<std::string, engine::ToolFailure> hangs_;
  std::map<std::tuple<std::string, std::string, std::string>, std::set<store::Id>> failures_;
  LossTotals losses_;
};

}  // namespace

void run_tools(std::span<const tools::Choice> chosen, const CountedLaunches& launches,
               const SpoolFolder& folder, const store::TraceHome& traces, store::Writer& writer,
               Catalog& catalog) {
  Runner runner(folder, traces, writer, catalog);
  for (const auto& entry : launches) runner.add_twin(chosen, entry);
  runner.finish();
}

}  // namespace warpglass::collect
