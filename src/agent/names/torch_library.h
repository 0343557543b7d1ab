// PyTorch's RecordFunction callbacks, reached through the symbols of the program's own libtorch.
#pragma once

#include <cstdint>
#include <optional>

namespace warpglass::agent::names {

// An at::RecordFunction: one run of an operator or of a backward function.
struct TorchCall;

// A node of autograd's graph.
struct GraphNode {
  std::uint64_t thread = 0;  // PyTorch's own number for the thread that made it.
  std::uint64_t sequence = 0;
};

// None of these may throw.
struct TorchObserver {
  void (*enter)(const TorchCall&);
  void (*enter_backward)(const TorchCall&);
  void (*leave)(const TorchCall&);
};

enum class TorchState { absent, observed, unknown };

// Has PyTorch call `observer` on every thread from now on, if the process has loaded it. A PyTorch
// that does not behave as we expect is left alone, with a notice. Call it again while the answer is
// `absent`, but not from two threads at once.
TorchState observe_torch(const TorchObserver& observer);

// These need an observed PyTorch.
const char* name_of(const TorchCall& call);
// Stops or resumes calling the observer for operators that start from now on.
void watch_operators(bool watches);
// The node that a backward function runs.
std::optional<GraphNode> node_of(const TorchCall& call);
// Of the next node that this thread will make.
std::uint64_t next_sequence_number();
std::uint64_t torch_thread();

}  // namespace warpglass::agent::names
