// The program's own events. A command has only one, so these must give us its times too.
#pragma once

#include "agent/level_zero/queue.h"

namespace warpglass::agent::level_zero {

// Before the driver gets a command that signals the event. False if that cannot give its times.
bool await_programs_event(Queue& queue, ze_event_handle_t handle, std::uint64_t command);
// Before the driver gets a command that resets the event.
void note_reset_on_device(ze_event_handle_t handle);

}  // namespace warpglass::agent::level_zero
