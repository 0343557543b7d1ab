// A captured launch is followed by the reads of its outputs, and whatever waits for the launch must
// wait for those too. So the program gets the event of a command behind them, which stands in for
// the launch's own and answers questions as that would.
#pragma once

#include <array>
#include <memory>
#include <mutex>

#include "agent/common/handle_table.h"
#include "agent/opencl/driver.h"

namespace warpglass::agent::opencl {

// What the launch's own event says. Threads may share it.
class LaunchEvent {
 public:
  // Takes over one reference.
  explicit LaunchEvent(cl_event event);

  // For an event that has ended: keeps its answers and lets it go, as it may hold its context.
  void settle();

  cl_command_type type() const { return type_; }
  cl_int state() const;
  cl_int answer_time(cl_profiling_info name, std::size_t room, void* value,
                     std::size_t* size) const;

 private:
  struct Time {
    cl_int status = CL_SUCCESS;
    cl_ulong ns = 0;
  };

  // Null once settled.
  std::shared_ptr<_cl_event> event() const;

  cl_command_type type_;
  mutable std::mutex mutex_;
  std::shared_ptr<_cl_event> event_;
  cl_int state_ = CL_COMPLETE;
  std::array<Time, CL_PROFILING_COMMAND_COMPLETE - CL_PROFILING_COMMAND_QUEUED + 1> times_;
};

using StandIns = HandleTable<cl_event, std::shared_ptr<LaunchEvent>>;

// Keeps a stand-in known for a callback, which may run after the program has released the event.
// For any other event it does nothing.
class StandInHold {
 public:
  explicit StandInHold(cl_event event);
  StandInHold(const StandInHold&) = delete;
  StandInHold& operator=(const StandInHold&) = delete;
  ~StandInHold();

 private:
  cl_event event_;
};

// Null unless `event` is a stand-in.
const LaunchEvent* launch_behind(cl_event event);
// Changes the driver's answer to clGetEventInfo, if `event` is a stand-in.
void amend_for_stand_in(cl_event event, cl_event_info name, void* value);

}  // namespace warpglass::agent::opencl
