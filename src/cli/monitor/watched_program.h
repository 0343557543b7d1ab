#pragma once

#include "base/files.h"
#include "collect/live/program_tally.h"
#include "collect/signals.h"
#include "report/live/figures.h"

namespace warpglass::cli {

// The program of `monitor -- PROGRAM`, which runs under agents that only trace.
class WatchedProgram {
 public:
  // With `shares_no_terminal`, what it would write to the terminal is kept for `print_output`, and
  // it reads no keys. `hud` may be empty. Throws base::Error or collect::StartError.
  WatchedProgram(const std::vector<std::string>& command, report::MetricList hud,
                 bool shares_no_terminal, const collect::Signals& signals);

  pid_t pid() const { return pid_; }
  // Its exit status, or 128 + a signal, once it has ended.
  std::optional<int> status();
  // Keeps its spools small.
  void read_spools() { tally_.read(); }
  // Adds its figures, and shows the whole sample in its HUD.
  void complete(monitor::Sample& sample);

  std::vector<std::string> last_output_lines() const;
  void print_output() const;

 private:
  void write_hud(const monitor::Sample& sample) const;

  base::TemporaryDirectory folder_;
  collect::ProgramTally tally_;
  report::MetricList hud_;
  std::vector<monitor::Notice> notices_;
  base::Descriptor output_;
  pid_t pid_ = 0;
  std::optional<int> status_;
};

}  // namespace warpglass::cli
