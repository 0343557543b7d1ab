#include "agent/opencl/capture/stand_ins.h"

#include <algorithm>

#include "agent/opencl/objects.h"
#include "agent/opencl/settings.h"

namespace warpglass::agent::opencl {

LaunchEvent::LaunchEvent(cl_event event)
    : type_(query<cl_command_type>(driver.clGetEventInfo, event, CL_EVENT_COMMAND_TYPE)
                .value_or(CL_COMMAND_NDRANGE_KERNEL)),
      event_(event, driver.clReleaseEvent) {}

std::shared_ptr<_cl_event> LaunchEvent::event() const {
  const std::lock_guard lock(mutex_);
  return event_;
}

void LaunchEvent::settle() {
  const std::shared_ptr<_cl_event> last = event();  // Released outside the lock.
  state_ = state();
  cl_profiling_info name = CL_PROFILING_COMMAND_QUEUED;
  for (Time& time : times_) time.status = answer_time(name++, sizeof time.ns, &time.ns, nullptr);
  const std::lock_guard lock(mutex_);
  event_.reset();
}

cl_int LaunchEvent::state() const {
  const std::shared_ptr<_cl_event> live = event();
  return live ? execution_status(live.get()).value_or(CL_QUEUED) : state_;
}

cl_int LaunchEvent::answer_time(cl_profiling_info name, std::size_t room, void* value,
                                std::size_t* size) const {
  if (const std::shared_ptr<_cl_event> live = event()) {
    return driver.clGetEventProfilingInfo(live.get(), name, room, value, size);
  }
  if (name - CL_PROFILING_COMMAND_QUEUED >= times_.size()) return CL_INVALID_VALUE;
  const Time& time = times_[name - CL_PROFILING_COMMAND_QUEUED];
  if (time.status != CL_SUCCESS) return time.status;
  return answer(&time.ns, sizeof time.ns, room, value, size);
}

StandInHold::StandInHold(cl_event event) : event_(launch_behind(event) ? event : nullptr) {
  if (event_ == nullptr) return;
  driver.clRetainEvent(event_);  // Some drivers drop a callback, and would then reuse the handle.
  StandIns::retain(event_);
}

StandInHold::~StandInHold() {
  if (event_ == nullptr) return;
  StandIns::release(event_);
  driver.clReleaseEvent(event_);
}

const LaunchEvent* launch_behind(cl_event event) {
  const auto* entry = settings().capturing() ? StandIns::find(event) : nullptr;
  return entry == nullptr ? nullptr : entry->get();
}

void amend_for_stand_in(cl_event event, cl_event_info name, void* value) {
  const LaunchEvent* launch = value == nullptr ? nullptr : launch_behind(event);
  if (launch == nullptr) return;
  if (name == CL_EVENT_COMMAND_TYPE) {
    amend<cl_command_type>(value, [launch](cl_command_type) { return launch->type(); });
  } else if (name == CL_EVENT_COMMAND_EXECUTION_STATUS) {
    // The launch seems to run until its outputs are read.
    amend<cl_int>(value, [state = launch->state()](cl_int own) {
      if (own > CL_COMPLETE) return std::max(state, CL_RUNNING);
      return state < CL_COMPLETE ? state : own;
    });
  }
}

}  // namespace warpglass::agent::opencl
