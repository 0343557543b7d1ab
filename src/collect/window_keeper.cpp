#include "collect/window_keeper.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/clock.h"
#include "collect/assemble.h"
#include "collect/process_table.h"
#include "wire/records.h"

namespace warpglass::collect {
namespace {

using namespace std::chrono_literals;

constexpr std::uint64_t kSecond = 1'000'000'000;
// Others switch recording without telling us.
constexpr std::chrono::nanoseconds kIdlePeriod = 100ms;
constexpr std::chrono::nanoseconds kBusyPeriod = 10ms;
// A program that opens a window in each step of a loop is not worth a result for each.
constexpr std::uint64_t kQuietBeforeSavingNs = kSecond;
constexpr std::uint64_t kPatienceWithAgentsNs = 5 * kSecond;
constexpr std::chrono::hours kLongestSave{1};

std::uint64_t to_nanoseconds(double seconds) {
  constexpr double kLongestWindow = 1e9;
  return static_cast<std::uint64_t>(std::min(seconds, kLongestWindow) * kSecond);
}

std::optional<wire::SpoolHeader> read_header(const std::filesystem::path& spool) {
  const base::Descriptor file(open(spool.c_str(), O_RDONLY | O_CLOEXEC));
  wire::SpoolHeader header{};
  const bool whole = read(file.get(), &header, sizeof header) == sizeof header;
  return whole && header.magic == wire::kSpoolMagic ? std::optional(header) : std::nullopt;
}

bool has_followed(const wire::SpoolHeader& header, std::uint64_t time_ns, bool opened) {
  if (header.closed_ns != 0 || !is_alive(static_cast<pid_t>(header.pid))) return true;
  // The OpenCL agent looks at the switch in each call, and a CUDA agent that never flushed has
  // failed to start.
  if (header.api == wire::Api::cuda && header.flushed_ns != 0 && header.flushed_ns <= time_ns) {
    return false;
  }
  return opened || header.awaits_device == 0;
}

}  // namespace

bool agents_have_followed(const std::filesystem::path& pass_folder, std::uint64_t time_ns,
                          bool opened) {
  const std::vector<std::filesystem::path> spools = SpoolFolder::spools_in(pass_folder);
  return std::all_of(spools.begin(), spools.end(), [&](const std::filesystem::path& spool) {
    const std::optional<wire::SpoolHeader> header = read_header(spool);
    return !header || has_followed(*header, time_ns, opened);
  });
}

void WindowPlan::check(int passes) const {
  if (delay_seconds && !(std::isfinite(*delay_seconds) && *delay_seconds >= 0)) {
    throw base::Error(fmt::format("--delay does not take {:g}", *delay_seconds),
                      "give a number of seconds, 0 or more");
  }
  if (duration_seconds && !(std::isfinite(*duration_seconds) && *duration_seconds > 0)) {
    throw base::Error(fmt::format("--duration does not take {:g}", *duration_seconds),
                      "give a number of seconds above 0");
  }
  if (delay_seconds && paused) {
    throw base::Error("--delay and --paused each say when recording starts", "leave one out");
  }
  if (passes == 2 && (delay_seconds || duration_seconds)) {
    throw base::Error("the same seconds of two passes would not hold the same launches",
                      "leave out --passes, or mark the span with cudaProfilerStart and --paused");
  }
}

WindowKeeper::WindowKeeper(const WindowPlan& plan, const SpoolFolder& folder, int pass, int passes,
                           const RunDescription& description, Progress& progress)
    : plan_(plan),
      folder_(folder),
      description_(description),
      progress_(progress),
      saves_(passes == 1),
      file_(folder.pass_folder(pass)),
      turn_ns_(description.start_ns) {
  wire::WindowFile::Shared& shared = file_.shared();
  shared.obeys_program = plan.paused ? 1 : 0;
  shared.is_one_of_two_passes = saves_ ? 0 : 1;
  if (!plan.paused && plan.delay_seconds.value_or(0) == 0) file_.advance(turn_++, turn_ns_);
  shared.collector = static_cast<std::uint32_t>(getpid());
  if (plan.paused && saves_) {
    progress.say(fmt::format("not recording until `warpglass start {}` or cudaProfilerStart",
                             shared.collector));
  }
}

std::optional<std::uint64_t> WindowKeeper::due_ns() const {
  const std::optional<double> seconds = wire::is_open(turn_) ? plan_.duration_seconds
                                        : turn_ == 0         ? plan_.delay_seconds
                                                             : std::nullopt;
  return seconds ? std::optional(turn_ns_ + to_nanoseconds(*seconds)) : std::nullopt;
}

Worker::Clock::time_point WindowKeeper::watch(std::vector<pollfd>& descriptors) const {
  if (saver_) descriptors.push_back({saver_->descriptor(), POLLIN});
  std::chrono::nanoseconds rest = !saver_ && wants_result() ? kBusyPeriod : kIdlePeriod;
  if (const std::optional<std::uint64_t> due = due_ns()) {
    const std::uint64_t left = *due - std::min(*due, base::now_ns());
    rest = std::min(rest, std::chrono::nanoseconds(left));
  }
  return Worker::Clock::now() + rest;
}

void WindowKeeper::follow_turn() {
  const wire::Turn turn = file_.turn();
  if (turn == turn_) return;
  turn_ = turn;
  turn_ns_ = file_.time_of(turn).value_or(base::now_ns());
  // The program knows of its own windows, which may be many.
  if (wire::is_open(turn) && file_.shared().holders == 0) progress_.say("recording");
}

bool WindowKeeper::wants_result() const {
  const wire::WindowFile::Shared& shared = file_.shared();
  if (!saves_ || turn_ <= shared.saved) return false;
  return shared.awaited > shared.saved ||
         (!wire::is_open(turn_) && base::now_ns() >= turn_ns_ + kQuietBeforeSavingNs);
}

void WindowKeeper::advance() {
  follow_turn();
  if (const std::optional<std::uint64_t> due = due_ns(); due && base::now_ns() >= *due) {
    const bool closes = wire::is_open(turn_);
    if (file_.advance(turn_, base::now_ns()) && closes) file_.shared().awaited = turn_ + 1;
    follow_turn();
  }
  if (saver_ && saver_->poll_answer()) finish_saving();
  if (saver_ || !wants_result()) return;
  const bool done = agents_have_followed(folder_.pass_folder(1), turn_ns_, wire::is_open(turn_));
  if (done || base::now_ns() >= turn_ns_ + kPatienceWithAgentsNs) start_saving(done);
}

// In a worker, since the program's signals and twins cannot wait.
void WindowKeeper::start_saving(bool agents_are_done) {
  RunDescription so_far = description_;
  so_far.run.wall_ns = static_cast<store::Nanoseconds>(base::now_ns() - so_far.start_ns);
  if (!agents_are_done) {
    so_far.notices.push_back({"late_commands",
                              "some of the window's commands had not ended when this was saved",
                              "the result is saved again when the program ends"});
  }
  saving_ = turn_;
  saving_all_ = agents_are_done && !wire::is_open(turn_);
  try {
    saver_ = std::make_unique<Worker>("saving the result", kLongestSave, [&] {
      assemble(folder_, so_far, so_far.tools, folder_.result());
      return progress_.render(folder_.result());
    });
  } catch (const base::Error& error) {
    give_up_saving(error.what());
  }
}

void WindowKeeper::finish_saving() {
  const std::unique_ptr<Worker> saver = std::move(saver_);
  try {
    progress_.show(saver->finish());
    progress_.say("the program goes on; the result so far is in " + folder_.result().string());
    if (saving_all_) shown_ = saving_;
    file_.shared().saved = saving_;
  } catch (const base::Error& error) {
    give_up_saving(error.what());
  }
}

void WindowKeeper::give_up_saving(const std::string& obstacle) {
  progress_.say(obstacle + "; the records are kept, and will be saved when the program ends");
  file_.shared().failed = saving_;
  file_.shared().saved = saving_;
}

void WindowKeeper::conclude(RunDescription& description) {
  saver_.reset();
  const wire::Turn turn = file_.turn();
  if (!wire::is_open(turn)) description.paused_ns = file_.time_of(turn).value_or(turn_ns_);
  if (turn != 0 || description.run.passes != 1) return;
  description.notices.push_back(
      plan_.paused
          ? store::Notice{"never_recorded", "nothing was recorded: the run stayed paused",
                          "run `warpglass start` meanwhile, or call cudaProfilerStart"}
          : store::Notice{"never_recorded",
                          fmt::format("nothing was recorded: the program ended within --delay {:g}",
                                      plan_.delay_seconds.value_or(0)),
                          "give a shorter delay"});
}

}  // namespace warpglass::collect
