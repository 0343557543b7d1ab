#include "cli/monitor/watch.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>

#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "cli/console.h"
#include "cli/monitor/screen.h"
#include "cli/monitor/watched_program.h"
#include "collect/process_table.h"
#include "collect/worker.h"
#include "report/live/samples.h"
#include "report/monitor_json.h"

namespace warpglass::cli {
namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

// Over less, rates are mostly noise.
constexpr Clock::duration kShortestSpan = 250ms;
constexpr Clock::duration kSpoolPeriod = 250ms;

// Writes each sample at once, so that a recording is whole however the monitor ends.
class Recorder {
 public:
  explicit Recorder(const WatchPlan& plan)
      : plan_(plan), name_(plan.output.value_or("the output")) {
    file_ = base::Descriptor(plan.output ? open(name_.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666)
                                         : fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3));
    if (!file_) throw base::system_error("cannot write " + name_);
  }

  // Not before the program has started, so that a slip in its name costs no earlier recording.
  void empty_file() const {
    if (plan_.output && ftruncate(file_.get(), 0) != 0 && errno != EINVAL)
      throw base::system_error("cannot write " + name_);
  }

  // False once nobody reads. Throws base::Error for any other failure.
  bool add(const monitor::Sample& sample) {
    const std::string text = render(sample);
    is_first_ = false;
    for (std::string_view rest = text; !rest.empty();) {
      const ssize_t size = TEMP_FAILURE_RETRY(write(file_.get(), rest.data(), rest.size()));
      if (size < 0 && errno == EPIPE) return false;
      if (size < 0) throw base::system_error("cannot write " + name_);
      rest.remove_prefix(static_cast<std::size_t>(size));
    }
    return true;
  }

 private:
  std::string render(const monitor::Sample& sample) const {
    if (plan_.format == SampleFormat::json) {
      return report::sample_json(sample, plan_.once && !plan_.output ? 2 : -1) + '\n';
    }
    if (plan_.format == SampleFormat::csv) {
      return (is_first_ ? report::sample_csv_heading(plan_.metrics) : "") +
             report::sample_csv(sample, plan_.metrics);
    }
    return (is_first_ ? "" : "\n") +
           report::sample_text(sample, plan_.metrics, report::Terminal::of(file_.get()));
  }

  const WatchPlan& plan_;
  std::string name_;
  base::Descriptor file_;
  bool is_first_ = true;
};

std::string title_of(const WatchPlan& plan) {
  std::string title = fmt::format("every {:g} s", plan.interval_seconds);
  if (plan.output) title += ", recording to " + *plan.output;
  if (!plan.command.empty()) title += ":";
  for (const std::string& word : plan.command) title += " " + base::quote_for_shell(word);
  return title;
}

class Watch {
 public:
  explicit Watch(const WatchPlan& plan)
      : plan_(plan), monitor_(plan.sources), dashboard_(title_of(plan), plan.metrics) {
    const monitor::Sample first = monitor_.sample();
    last_sample_ = Clock::now();
    if (plan.output) recorder_.emplace(plan);
    if (!plan.once && (plan.output || !plan.format)) screen_ = Screen::open();
    if (!plan.output && !screen_) recorder_.emplace(plan);
    if (!plan.command.empty())
      program_.emplace(plan.command, plan.hud, screen_ != nullptr, signals_);
    if (recorder_) recorder_->empty_file();
    if (screen_) show(first);
  }

  int run() {
    const auto interval = std::chrono::duration_cast<Clock::duration>(
        std::chrono::duration<double>(plan_.interval_seconds));
    Clock::time_point due = last_sample_ + interval;
    for (std::uint64_t taken = 0; !is_over_ && taken != plan_.samples;) {
      const bool has_ended = program_ && program_->status();
      if (has_ended) due = std::min(due, last_sample_ + kShortestSpan);
      if (Clock::now() < due) {
        wait(program_ ? std::min(due, Clock::now() + kSpoolPeriod) : due);
        continue;
      }
      take_sample();
      ++taken;
      is_over_ = is_over_ || has_ended;
      // After a delay, such as a suspend, the pace starts afresh.
      due = due + interval < last_sample_ + interval / 2 ? last_sample_ + interval : due + interval;
    }
    screen_.reset();
    if (!program_ && failure_) throw base::Error(*failure_);
    if (!program_) return 0;
    program_->print_output();
    if (!plan_.hud.empty() && !has_seen_frames_)
      print_message("--hud had no picture to draw over: the program presented no Vulkan frames");
    if (failure_) print_message(*failure_);
    return *program_->status();
  }

 private:
  void take_sample() {
    last_sample_ = Clock::now();
    monitor::Sample sample = monitor_.sample();
    if (program_) program_->complete(sample);
    if (program_ && sample.program->readings.value(monitor::Metric::frames))
      has_seen_frames_ = true;
    if (recorder_) record(sample);
    if (screen_) show(sample);
  }

  // The program must not suffer for a recording that fails.
  void record(const monitor::Sample& sample) {
    try {
      if (recorder_->add(sample)) return;
    } catch (const base::Error& error) {
      failure_ = error.what();
    }
    recorder_.reset();
    is_over_ = !program_;
  }

  void show(const monitor::Sample& sample) {
    dashboard_.add(sample);
    if (program_) dashboard_.set_program_output(program_->last_output_lines());
    screen_->draw(dashboard_);
  }

  void wait(Clock::time_point deadline) {
    std::array<pollfd, 2> waited{{{signals_.descriptor(), POLLIN},
                                  {screen_ && has_keyboard_ ? screen_->keyboard() : -1, POLLIN}}};
    const int events = poll(waited.data(), waited.size(), collect::milliseconds_until(deadline));
    while (const std::optional<int> signal = signals_.take()) {
      if (*signal == SIGCHLD) continue;
      if (!program_) is_over_ = true;
      if (program_ && !program_->status()) signals_.pass_on(*signal, program_->pid());
    }
    if (program_) program_->read_spools();
    if (!screen_ || events == 0) return;
    if ((waited[1].revents & (POLLHUP | POLLERR)) != 0) {
      has_keyboard_ = false;
      is_over_ = !program_;
    }
    if (has_keyboard_ && screen_->take_keys(dashboard_)) quit();
    screen_->draw(dashboard_);
  }

  void quit() {
    is_over_ = !program_;
    if (!program_ || program_->status()) return;
    // A script that ends leaves its children running, and they are what uses the GPU.
    const int signal = std::exchange(was_asked_to_end_, true) ? SIGKILL : SIGTERM;
    for (const pid_t pid : collect::family_of(program_->pid())) kill(pid, signal);
  }

  const WatchPlan& plan_;
  const collect::Signals signals_;  // Before drivers start threads, which would take signals.
  monitor::Monitor monitor_;
  report::Dashboard dashboard_;
  std::optional<Recorder> recorder_;
  std::unique_ptr<Screen> screen_;
  std::optional<WatchedProgram> program_;
  Clock::time_point last_sample_;
  std::optional<std::string> failure_;
  bool has_keyboard_ = true;
  bool has_seen_frames_ = false;
  bool is_over_ = false;
  bool was_asked_to_end_ = false;
};

}  // namespace

int watch(const WatchPlan& plan) {
  return Watch(plan).run();
}

}  // namespace warpglass::cli
