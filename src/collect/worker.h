#pragma once

#include <sys/types.h>

#include <chrono>
#include <functional>
#include <string>

#include "base/descriptor.h"

namespace warpglass::collect {

inline constexpr int kKeptDescriptor = 3;
// Leaves a forked process with `kept` as kKeptDescriptor, and /dev/null as its standard streams.
void keep_only_descriptor(int kept);

// Runs a function in a forked process, so that a crash or a hang costs only its answer. The calling
// process must have a single thread.
class Worker {
 public:
  using Clock = std::chrono::steady_clock;

  // `subject` starts the message of a failure: "instrumenting it". Throws base::Error.
  Worker(std::string subject, std::chrono::milliseconds timeout,
         const std::function<std::string()>& work);
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker();

  pid_t pid() const { return pid_; }
  int descriptor() const { return pipe_.get(); }
  Clock::time_point deadline() const { return deadline_; }

  // Takes what has arrived, without waiting. True once `finish` would not wait either.
  bool poll_answer();
  // Waits for the answer. Throws the function's own base::Error, or one that says how it ended.
  std::string finish();

 private:
  int stop();

  std::string subject_;
  std::chrono::milliseconds timeout_;
  Clock::time_point deadline_;
  pid_t pid_ = 0;
  base::Descriptor pipe_;
  std::string received_;
  bool at_end_ = false;
};

// How many are worth running at once on this machine.
int most_workers();
// Appends what a non-blocking descriptor has. True at the end of its stream, or on an error.
bool read_available(int descriptor, std::string& bytes);
// For poll(): never negative.
int milliseconds_until(Worker::Clock::time_point time);

}  // namespace warpglass::collect
