#pragma once

#include <vector>

#include "warpglass/kernel.h"

namespace warpglass::engine {

// A kernel's edges by block, and its loops.
struct ControlFlow {
  // Throws base::Error if they nest beyond isa::kLoopLimit.
  explicit ControlFlow(const Kernel& kernel);

  std::vector<std::vector<EdgeId>> leaving;   // By block.
  std::vector<std::vector<EdgeId>> entering;  // By block.
  std::vector<BlockId> order;                 // Only back edges point to an earlier block.
  std::vector<bool> is_back_edge;
  // By block: the first blocks of the loops that hold it, outermost first. Loops with several ways
  // in count too, so a block on any cycle has at least one.
  std::vector<std::vector<BlockId>> loops;
};

// By function: whether it can reach itself through calls.
std::vector<bool> recursive_functions(const Kernel& kernel);
// By function: whether a lane can end inside it or its callees, and so never return.
std::vector<bool> exiting_functions(const Kernel& kernel);

// Lanes may exit in such a call.
inline bool calls_unknown_code(const Block& block) {
  return block.calls_by_pointer || block.calls_outside;
}

}  // namespace warpglass::engine
