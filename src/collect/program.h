// Starts the user's program, and serves it until it ends.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "collect/progress.h"
#include "collect/signals.h"
#include "collect/twin_server.h"
#include "collect/window_keeper.h"

namespace warpglass::collect {

// The program never ran. The status is a shell's: 127 if it was not found, else 126.
class StartError : public base::Error {
 public:
  StartError(const std::string& cause, std::string remedy, int status)
      : base::Error(cause, std::move(remedy)), status_(status) {}

  int status() const { return status_; }

 private:
  int status_;
};

// Variables to set for the program; an empty value removes one.
using Variables = std::map<std::string, std::string>;

struct Ending {
  int status = 0;  // 128 + the signal, if there was one.
  std::optional<int> signal;
  std::uint64_t time_ns = 0;
  bool interrupted = false;             // Somebody asked us to stop.
  std::vector<std::string> stragglers;  // Its descendants that we stopped waiting for.
};

// Throws StartError.
pid_t start_program(const std::vector<std::string>& command, const Variables& variables,
                    const Signals& signals);

class Program {
 public:
  // Throws StartError.
  Program(const std::vector<std::string>& command, const Variables& variables,
          const Signals& signals, WindowKeeper& windows);

  pid_t pid() const { return pid_; }
  // Returns once the program has ended, and its descendants have too or `linger` has passed.
  // `server` may be null.
  Ending follow(TwinServer* server, Progress& progress, std::chrono::milliseconds linger);

 private:
  using Deadline = std::optional<Worker::Clock::time_point>;

  void serve_once(TwinServer* server, Progress& progress, Deadline deadline);
  void reap_children(TwinServer* server);
  std::vector<std::string> stragglers(const TwinServer* server) const;

  const Signals& signals_;
  WindowKeeper& windows_;
  std::map<pid_t, std::string> earlier_children_;
  pid_t pid_ = 0;
  bool running_ = true;
  Ending ending_;
};

}  // namespace warpglass::collect
