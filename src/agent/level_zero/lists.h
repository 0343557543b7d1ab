// Command lists. An immediate one submits each command. A regular one remembers them, so that a run
// that is counted, or that overlaps the one before, can be given a copy of the list.
#pragma once

#include <functional>

#include "agent/level_zero/kernels.h"
#include "agent/level_zero/tracer.h"
#include "wire/copy_ends.h"

namespace warpglass::agent::level_zero {

// The arguments of an append that differ in a copy.
struct Target {
  ze_command_list_handle_t list;
  ze_kernel_handle_t kernel;
  ze_event_handle_t signal;
  std::uint32_t wait_count;
  ze_event_handle_t* waits;
};

// One command of a list.
struct Step {
  std::function<ze_result_t(const Target&)> append;
  // Copies what the arguments point to, which is safe only once the driver has accepted them.
  std::function<void()> keep_arguments;
  wire::CommandRecord command{.kind = wire::CommandKind::other};  // Only work is recorded.
  wire::CopyEnds ends;
  std::shared_ptr<const Setup> setup;  // Of a launch.
  const char* why_uncounted = nullptr;
  ze_event_handle_t reset = nullptr;  // The event that it resets.

  ze_event_handle_t signal = nullptr;  // The program's.
  OwnEvent own_signal;                 // For work in a regular list that has none.
  std::vector<ze_event_handle_t> waits;

  bool is_work() const { return command.kind != wire::CommandKind::other; }
};

// The program's arguments, of which the first two may be replaced.
struct Slots {
  ze_kernel_handle_t* kernel = nullptr;
  ze_event_handle_t* signal = nullptr;
  std::span<ze_event_handle_t> waits;
};

// Null for a list that we did not see made.
const Context* context_of(ze_command_list_handle_t list);
std::unique_ptr<Sequel> append(Call& call, ze_command_list_handle_t list, Step step, Slots slots);

}  // namespace warpglass::agent::level_zero
